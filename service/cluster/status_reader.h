/* The last status message of each instance, as read from the coordination topic. A status message
 * is an object:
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
    SERVICE_STATUS_EVERY_MS = 2000
};

typedef struct service_status_reader service_status_reader;

/* Sends no request. The caller owns *out, also after a failure. */
BASE_MUST_USE bool service_status_reader_open(const config_options *options,
                                              service_status_reader **out, base_error *err);
/* Accepts NULL. */
void service_status_reader_close(service_status_reader *status_reader);

/* Takes in what has arrived. Until it has once reached the topic's end, it waits for Kafka, and may
 * fail with BASE_UNAVAILABLE. */
BASE_MUST_USE bool service_status_reader_read(service_status_reader *status_reader,
                                              base_error *err);

/* What these give is borrowed until the next reading. */

/* By the names of their instances. */
json_t *service_status_reader_instances(const service_status_reader *status_reader);
/* The report of the table's latest owner, or NULL. */
json_t *service_status_reader_report(const service_status_reader *status_reader, const char *table);
/* Appends the tables that the newest status message knows of. */
void service_status_reader_tables(const service_status_reader *status_reader, base_strings *tables);

/* False if its instance has stopped, or has been silent for half a minute. */
bool service_status_is_live(const json_t *status);

#endif
