/* What a worker is asked to do with a table, and what came of it. Both are values. */
#ifndef TABLE_JOB_H
#define TABLE_JOB_H

#include "base/progress.h"
#include "state/batch.h"
#include "state/chain/hold.h"
#include "table/partition.h"

/* Commit the batch and the state. If it `publishes`, then restate, and close the dates up to
 * `until`. A job may stop early, to let its owner look. */
typedef struct {
    bool publishes;
    base_date until;
    base_date only; /* any other date is folded without files; BASE_DATE_NEVER for none such */
    base_progress *progress; /* counts the rows that are written; or NULL */

    /* The job frees these. */
    state_batch batch;
    table_offsets offsets; /* after the batch */
} table_job_request;

/* A hold is no failure, and is found in the state. */
typedef struct {
    bool ok;
    /* The store was down, and `err` says how. The job still succeeds. Jobs that only save then
     * leave the store alone, until one that publishes has got through. */
    bool store_failed;
    base_error err;
    state_hold missing; /* a published date has gone from the output, so none is closed */
} table_job_result;

#endif
