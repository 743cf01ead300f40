/* One open table: what reads its records, its RocksDB state, and what publishes its dates. It
 * belongs to the consuming thread, but while `busy` the state and the publisher belong to a
 * worker. */
#ifndef TABLE_TABLE_H
#define TABLE_TABLE_H

#include "state/chain/timeline.h"
#include "table/ingest.h"
#include "table/publisher.h"
#include "table/runtime.h"

typedef struct {
    table_runtime *runtime;
    config_table_options options;
    sink_options output;

    state_table state;
    table_ingest ingest;
    table_publisher *publisher;
    table_job_result last_job; /* before the first job, the result of the check on opening */
    atomic_bool cancelled;
    bool busy;

    state_hold startup_hold; /* found on opening; while it stands, nothing is stored */
} table_handle;

/* Borrows the runtime and the name. Close the table also after a failure. */
BASE_MUST_USE bool table_open(table_handle *table, table_runtime *runtime, const char *name,
                              base_error *err);
/* Opens the table on a new database named `entry` in its state folder. That starts with only the
 * output's facts, if there are any. */
BASE_MUST_USE bool table_open_anew(table_handle *table, table_runtime *runtime, const char *name,
                                   const char *entry, base_error *err);
/* Accepts a zeroed table, and zeroes it. Changes that no job has saved are read from Kafka
 * again. */
void table_close(table_handle *table);

/* Moves the batch into a request, for table_publisher_run on any thread. Without `publishes` it
 * only saves. */
table_job_request table_begin_job(table_handle *table, bool publishes, base_date until);
/* After a failure, close the table. */
BASE_MUST_USE bool table_end_job(table_handle *table, table_job_result result, base_error *err);
/* Runs a job that only saves, on this thread. */
BASE_MUST_USE bool table_save(table_handle *table, base_error *err);

/* The remaining functions need a table that is not busy. */

/* Builds the timeline from the source catalog, after noting which snapshots a streamed change has
 * followed. Sets *moved if that may change a published date. Free the timeline before the next
 * record is taken. */
void table_timeline(table_handle *table, state_timeline *timeline, bool *moved);

/* The first date that cannot close because an excluded column may have been renamed, or
 * BASE_DATE_NEVER. */
base_date table_suspect_from(const table_handle *table);

/* Of the table's holds, the one that blocks the earliest date. */
void table_earliest_hold(const table_handle *table, const state_timeline *timeline,
                         state_hold *hold);

/* The same, without a timeline at hand. */
void table_find_hold(table_handle *table, state_hold *hold);

#endif
