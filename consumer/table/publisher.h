/* The writing half of a table, and the one publisher. A worker runs it, with the ledger to itself.
 *
 * A date is published in five steps:
 *   1. fold it, only reading the state, into synced hidden files;
 *   2. commit the heads, the undo run and a pending mark together;
 *   3. put the files in place;
 *   4. run on_publish (consumer/table/hook.h);
 *   5. clear the mark.
 * Every job starts by repeating step 3 for the marks that are left, so a crash anywhere is safe.
 * While the ledger rehearses, dates get only as far as their marks. That is also how several dates
 * come to share step 2.
 *
 * In a cluster the checkpoint follows the two commits, of step 2 and of step 5. */
#ifndef CONSUMER_TABLE_PUBLISHER_H
#define CONSUMER_TABLE_PUBLISHER_H

#include <stdatomic.h>

#include "base/progress.h"
#include "consumer/options.h"
#include "consumer/table/checkpoint.h"
#include "sink/stage.h"
#include "state/batch.h"
#include "state/chain/timeline.h"
#include "state/ledger.h"

enum {
    /* A start further back comes from a bad time, and would publish thousands of empty dates. */
    CONSUMER_BACKFILL_DAYS_MAX = 20 * 366
};

typedef struct {
    state_ledger *ledger;
    const state_options *chain_options;
    const sink_options *output;
    const atomic_bool *cancelled;
    bool keeps_pending; /* step 4 is to come, so the owner clears the marks */
    base_date only;     /* any other date is folded without files; BASE_DATE_NEVER for none such */
    base_progress *progress;         /* counts the rows that are written; or NULL */
    bool bears_outages;              /* of the output store */
    bool unchecked;                  /* the output may have dates that the ledger lacks */
    bool claimed;                    /* this job has made sure of the table's claim */
    const consumer_options *options; /* or NULL for an output that needs no claim */
    bool checkpoints;                /* only a cluster has them */
    bool checkpoint_is_behind;       /* it lacks changes, a hold, or that a mark was cleared */

    /* The job: commit the batch and the ledger; if `publishes`, restate, then close dates up to
     * `until`. It may stop early to let the owner look. */
    state_batch batch;
    bool publishes;
    base_date until;

    /* Its outcome. A hold is no failure: it is in the ledger. */
    bool ok;
    base_error err;
    /* Nor is an outage that it bears, which stays in `err`. From then on jobs that only save leave
     * the store alone, until one that publishes has got through. */
    bool put_off;
    /* Each job that may write looks for missing dates, and closes none while this hold stands. */
    state_hold missing;
} consumer_job;

/* Its argument is the job. It frees the batch. */
void consumer_job_run(void *context);
/* After a job: stores a checkpoint, unless one that the job stored will do. */
void consumer_job_leave_checkpoint(consumer_job *job);

/* Closes the next date by the rules of any timeline, outside a job. A hold is a failure. */
BASE_MUST_USE bool consumer_job_close(consumer_job *job, const state_timeline *timeline,
                                      base_error *err);

#endif
