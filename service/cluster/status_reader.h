/* Reads the latest status message of each instance from the cluster's coordination topic. A status
 * message is a JSON object:
 *
 *     instance, at_ms, running, outage
 *     tables     each table that the instance knows of: null, or if it owns the table, the report
 *                (table/report.h) with `lag`, `lent`, `instance` and `claim`
 *     sources    its witnesses (service/cluster/witness.h)
 *
 * Each message is a full status and not a delta, so a lost one does no harm. Confined to one
 * thread. */
#ifndef SERVICE_CLUSTER_STATUS_READER_H
#define SERVICE_CLUSTER_STATUS_READER_H

#include "config/options.h"

enum {
    SERVICE_STATUS_EVERY_MS = 2000
};

typedef struct service_status_reader service_status_reader;

/* Sends no request. The caller owns *out, also after a failure. */
BASE_MUST_USE bool service_status_reader_open(const config_options *options,
                                              service_status_reader **out, base_error *err);
/* Accepts NULL. */
void service_status_reader_close(service_status_reader *status_reader);

/* Reads the messages that have arrived. Until it has first reached the topic's end, it waits for
 * Kafka, and may fail with BASE_UNAVAILABLE. */
BASE_MUST_USE bool service_status_reader_read(service_status_reader *status_reader,
                                              base_error *err);

/* The JSON that these return is borrowed until the next read. */

/* The status messages, as an object keyed by instance name. */
json_t *service_status_reader_instances(const service_status_reader *status_reader);
/* The report of the table's latest owner, or NULL. */
json_t *service_status_reader_report(const service_status_reader *status_reader, const char *table);
/* Appends the tables that the newest status message knows of. */
void service_status_reader_tables(const service_status_reader *status_reader, base_strings *tables);

/* False if its instance has stopped, or has been silent for half a minute. */
bool service_status_is_live(const json_t *status);

#endif
