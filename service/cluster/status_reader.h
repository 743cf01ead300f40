/* The last bulletin of each instance, as read from the coordination topic. A bulletin is an object:
 *
 *     instance, at_ms, running, outage
 *     tables     each table that it knows of: null, or if it is its own, the report
 *                (table/report.h) with `lag`, `lent`, `instance` and `claim`
 *     sources    its witnesses (service/cluster/witness.h)
 *
 * Each says all that its instance has to say, so a lost one does no harm. Confined to one thread.
 */
#ifndef SERVICE_CLUSTER_STATUS_READER_H
#define SERVICE_CLUSTER_STATUS_READER_H

#include "config/options.h"

enum {
    CONSUMER_BULLETIN_EVERY_MS = 2000
};

typedef struct consumer_board consumer_board;

/* Sends no request. The caller owns *out, also after a failure. */
BASE_MUST_USE bool consumer_board_open(const consumer_options *options, consumer_board **out,
                                       base_error *err);
/* Accepts NULL. */
void consumer_board_close(consumer_board *board);

/* Takes in what has arrived. Until it has once reached the topic's end, it waits for Kafka, and may
 * fail with BASE_UNAVAILABLE. */
BASE_MUST_USE bool consumer_board_read(consumer_board *board, base_error *err);

/* What these give is borrowed until the next reading. */

/* By the names of their instances. */
json_t *consumer_board_bulletins(const consumer_board *board);
/* The report of the table's latest owner, or NULL. */
json_t *consumer_board_report(const consumer_board *board, const char *table);
/* Appends the tables that the newest bulletin knows of. */
void consumer_board_tables(const consumer_board *board, base_strings *tables);

/* False if its instance has stopped, or has been silent for half a minute. */
bool consumer_bulletin_is_live(const json_t *bulletin);

#endif
