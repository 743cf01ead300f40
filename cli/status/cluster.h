/* What `status` and `wait` know of the tables: from the cluster's board if there is one, and else
 * from the state. For the main thread. */
#ifndef CLI_STATUS_CLUSTER_H
#define CLI_STATUS_CLUSTER_H

#include "service/cluster/status_reader.h"

/* The caller owns *board, also after a failure. It is NULL for a single instance. */
BASE_MUST_USE bool cli_open_board(const consumer_options *options, consumer_board **board,
                                  base_error *err);
/* Reads any board, and appends the tables that it knows of. */
BASE_MUST_USE bool cli_read_board(consumer_board *board, base_strings *tables, base_error *err);

/* The caller owns each of these. */
json_t *cli_report(const consumer_options *options, const consumer_board *board, const char *table);
/* An array of the instances that were heard of in the last day. */
json_t *cli_instances(const consumer_board *board);

#endif
