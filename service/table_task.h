/* Looks after one table for the service: opens it, gives it jobs when they are due, runs its hook,
 * and keeps its report. Confined to the consuming thread. */
#ifndef SERVICE_TABLE_TASK_H
#define SERVICE_TABLE_TASK_H

#include "base/backoff.h"
#include "base/pool.h"
#include "service/close_status.h"
#include "service/cluster/member.h"
#include "service/plan.h"
#include "storage/claim.h"
#include "table/hook.h"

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
    consumer_schedule schedule;
    consumer_table table;
    consumer_feeds feeds;
    consumer_hook hook;
    base_task task;
    consumer_job_request request;
    consumer_job_result result;
    size_t job_bytes; /* of the batch that a worker has */

    base_error failure; /* while it is failing or has failed */
    char *error;        /* why it was last dropped, until it has caught up again; or NULL */
    base_backoff retry;

    char *store_trouble; /* why publication is put off, or NULL */
    base_backoff store_retry;

    sink_claim claim;
    struct {
        bool ok;
        sink_claim claim;
        base_error err;
    } takeover; /* a worker's result */

    /* As of the last time it was tended. */
    state_hold hold;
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

static inline bool consumer_steward_is_open(const consumer_steward *steward)
{
    return steward->table.site != NULL;
}

/* Opens a closed table, or has it taken over, if end offsets that were requested at this time on
 * the steady clock allow it. After a failure of any of these three, call consumer_steward_fail. */
BASE_MUST_USE bool consumer_steward_offer(consumer_steward *steward, int64_t offsets_ms,
                                          base_error *err);
/* Brings the report up to date, and does what is due. */
BASE_MUST_USE bool consumer_steward_tend(consumer_steward *steward, base_error *err);
/* On this thread. The table must be open and not busy. */
BASE_MUST_USE bool consumer_steward_save(consumer_steward *steward, base_error *err);

/* Call when its task has been collected. */
void consumer_steward_collect(consumer_steward *steward);
/* Stops taking records. The failure is returned when the table is next tended without a job. */
void consumer_steward_abandon(consumer_steward *steward, const base_error *err);

/* Has a worker save the batch. The table must be idle. */
void consumer_steward_spill(consumer_steward *steward);

/* Closes the table without saving. */
void consumer_steward_drop(consumer_steward *steward);
/* Drops the table, reports why, and puts off its opening. */
void consumer_steward_fail(consumer_steward *steward, const char *error);
/* Leaves the closed table to a command. */
void consumer_steward_lock(consumer_steward *steward);

#endif
