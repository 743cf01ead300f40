/* One open table: what reads its records, its state, and what publishes its dates. It belongs to
 * the consuming thread, but while `busy` the state and the publisher belong to a worker. */
#ifndef TABLE_TABLE_H
#define TABLE_TABLE_H

#include "state/chain/timeline.h"
#include "table/ingest.h"
#include "table/publisher.h"
#include "table/runtime.h"

typedef struct {
    consumer_site *site;
    consumer_table_options options;
    sink_options output;

    state_ledger ledger;
    consumer_intake intake;
    consumer_publisher *publisher;
    consumer_job_result last_job; /* or what opening found */
    atomic_bool cancelled;
    bool busy;

    state_hold barrier; /* found on opening; while it stands, nothing is stored */
} consumer_table;

/* Borrows the site and the name. Close the table also after a failure. */
BASE_MUST_USE bool consumer_table_open(consumer_table *table, consumer_site *site, const char *name,
                                       base_error *err);
/* Opens it on a new database in another entry of its folder, which knows nothing but the facts
 * that are published, if there are any. */
BASE_MUST_USE bool consumer_table_open_anew(consumer_table *table, consumer_site *site,
                                            const char *name, const char *entry, base_error *err);
/* Accepts a zeroed table, and leaves one. Changes that no job has saved are read from Kafka again.
 */
void consumer_table_close(consumer_table *table);

/* Moves the batch into a request, for consumer_publisher_run on any thread. Without `publishes` it
 * only saves. */
consumer_job_request consumer_table_begin_job(consumer_table *table, bool publishes,
                                              base_date until);
/* After a failure, close the table. */
BASE_MUST_USE bool consumer_table_end_job(consumer_table *table, consumer_job_result result,
                                          base_error *err);
/* Runs a job that only saves, on this thread. */
BASE_MUST_USE bool consumer_table_save(consumer_table *table, base_error *err);

/* The rest need a table that is not busy. */

/* Reads the roster, having noted which snapshots a streamed change has followed. Sets *moved if
 * that may change a published date. Free the timeline before the next record is taken. */
void consumer_table_timeline(consumer_table *table, state_timeline *timeline, bool *moved);

/* The first date in doubt because an excluded column may have been renamed, or BASE_DATE_NEVER. */
base_date consumer_table_suspect_from(const consumer_table *table);

/* The hold with the earliest date in doubt. */
void consumer_table_hold(const consumer_table *table, const state_timeline *timeline,
                         state_hold *hold);

/* The same, without a timeline at hand. */
void consumer_table_find_hold(consumer_table *table, state_hold *hold);

#endif
