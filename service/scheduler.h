/* Coordinates all the tables of a service: collects finished jobs, decides which table must save or
 * may open, and handles failures. Confined to the consuming thread. */
#ifndef SERVICE_SCHEDULER_H
#define SERVICE_SCHEDULER_H

#include "service/outage.h"
#include "service/table_task.h"

typedef struct {
    service_context shared;
    service_table_tasks tasks;
    service_outage outage;

    consumer_poll_time polled; /* when the records at hand were polled */
    bool needs_budget_check; /* records have come, or a job has ended, since the budget was checked
                              */
    bool paused;             /* memory was full at that check */
    bool needs_tick;         /* something happened that a table task should look at */
    bool wants_listing;      /* a listing is needed soon, as to open a table */
    bool failed;
    base_error failure;
} service_scheduler;

static inline bool service_is_batch(const service_scheduler *scheduler)
{
    return scheduler->shared.until != BASE_DATE_NEVER;
}

/* Ends the service. The first failure is the one that it reports. */
void service_scheduler_fail(service_scheduler *scheduler, const base_error *err);

/* The table's task, which is added if need be. Opens the table if it is closed and not locked, and
 * the listing that began at `listing_ms` is recent enough. In a cluster, it starts a takeover
 * first. */
service_table_task *service_scheduler_task(service_scheduler *scheduler, const char *table,
                                           int64_t listing_ms);

/* Collects the jobs that have ended, and starts more if memory is short. False while no records
 * may be taken. */
bool service_scheduler_keep_to_budget(service_scheduler *scheduler);
/* Ticks each open table. True if a partition or the output store is in trouble. */
bool service_scheduler_tick(service_scheduler *scheduler);

void service_scheduler_release(service_scheduler *scheduler, const char *table);
/* True if a command has unlocked a table, so that an offset listing can open it. */
bool service_scheduler_reclaim(service_scheduler *scheduler);

/* Saves and closes every table. */
void service_scheduler_close_all(service_scheduler *scheduler);
/* Frees the table tasks. Call after service_scheduler_close_all. */
void service_scheduler_free(service_scheduler *scheduler);

#endif
