/* Looks after one table for the service: opens it, gives it jobs when they are due, runs its hook,
 * and keeps its report. Confined to the consuming thread. */
#ifndef CONSUMER_SERVICE_STEWARD_H
#define CONSUMER_SERVICE_STEWARD_H

#include "base/backoff.h"
#include "base/pool.h"
#include "consumer/cluster/member.h"
#include "consumer/service/closing.h"
#include "consumer/table/hook.h"
#include "sink/store/claim.h"

/* What all the stewards of a service use. */
typedef struct {
    consumer_site site;
    consumer_routes *routes;
    consumer_client *client;
    base_pool *workers;
    const consumer_member *member; /* NULL for a single instance */
    size_t hooks_running;
    base_date until; /* the last date to publish; BASE_DATE_NEVER for the endless service */
    bool assume_complete;
} consumer_estate;

typedef struct {
    consumer_estate *estate;
    char *name;
    bool open, lent;
    bool abandoned; /* it has failed, and will say so when it is next tended */
    base_error failure;
    int64_t closed_ms; /* only a survey from after this may open it */
    char *error;       /* why it was last dropped, until it has caught up again; or NULL */
    base_backoff retry;
    consumer_table table;
    consumer_feeds feeds;
    base_task task;
    size_t job_bytes; /* of the batch that a worker has */

    /* In a cluster, a worker takes the table over each time before it is opened. */
    bool taking_over, taken_over;
    sink_claim claim, new_claim; /* the second is the worker's */

    /* Published dates are looked at again once every feed is current to `review_ms`, if it is set,
     * and the steady clock has passed `rested_ms`. */
    int64_t review_ms, rested_ms, job_began_ms, saved_ms;
    int64_t checked_ms; /* when the output was last searched for missing dates */

    char *store_trouble; /* why publication is put off, or NULL */
    base_backoff store_retry;

    consumer_hook hook;
    bool hook_done, hook_unsaved; /* its mark is still to be cleared; to be committed */

    /* As of the last time it was tended. */
    consumer_hold hold;
    consumer_closing closing;
    base_date next;
    bool at_rest;   /* it can do no more with what has been read */
    json_t *report; /* NULL from when it is opened until it is tended */
} consumer_steward;

typedef BASE_ARRAY(consumer_steward *) consumer_stewards;

/* Copies the name. */
consumer_steward *consumer_steward_new(consumer_estate *estate, const char *name);
/* Its job must have been collected. */
void consumer_steward_free(consumer_steward *steward);

/* Whether the table is this instance's to look after. */
bool consumer_steward_is_owner(const consumer_steward *steward);
/* Has a worker take the closed table over. If that fails, the steward is abandoned. */
void consumer_steward_take_over(consumer_steward *steward);

/* Whether a worker has its task. */
static inline bool consumer_steward_is_busy(const consumer_steward *steward)
{
    return steward->taking_over || steward->table.busy;
}

/* After a failure of any of these, call consumer_steward_fail. */
BASE_MUST_USE bool consumer_steward_open(consumer_steward *steward, base_error *err);
BASE_MUST_USE bool consumer_steward_tend(consumer_steward *steward, base_error *err);
/* On this thread. The table must not be busy. */
BASE_MUST_USE bool consumer_steward_save(consumer_steward *steward, base_error *err);

/* Call when its task has been collected. */
void consumer_steward_collect(consumer_steward *steward);
/* Fails the table at a time when its partitions cannot be stopped. */
void consumer_steward_abandon(consumer_steward *steward, const base_error *err);

/* Has a worker save the batch. The table must be open and not busy. */
void consumer_steward_spill(consumer_steward *steward);

/* Closes the table without saving. */
void consumer_steward_drop(consumer_steward *steward);
/* Drops the table, reports why, and puts off its opening. */
void consumer_steward_fail(consumer_steward *steward, const char *error);

#endif
