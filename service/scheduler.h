/* All the table tasks of a service, and what is decided for all of them together: whose job has
 * ended, who must save, who may open, and what a failure means. Confined to the consuming
 * thread. */
#ifndef SERVICE_SCHEDULER_H
#define SERVICE_SCHEDULER_H

#include "service/outage.h"
#include "service/table_task.h"

typedef struct {
    service_context shared;
    service_table_tasks tasks;
    service_outage outage;

    consumer_poll_time polled; /* that of the records at hand */
    bool needs_budget_check; /* records have come, or a job has ended, since the budget was checked
                              */
    bool paused;             /* memory was full then */
    bool needs_tick;         /* something happened that a table task should look at */
    bool wants_listing;      /* a table is free, and an offset listing would open it */
    bool failed;
    base_error failure;
} service_scheduler;

static inline bool service_is_batch(const service_scheduler *scheduler)
{
    return scheduler->shared.until != BASE_DATE_NEVER;
}

/* Ends the service. The first failure is the one that it reports. */
void service_scheduler_fail(service_scheduler *scheduler, const base_error *err);

/* The table's task, which is added if need be. Opens the table if it is closed, is free, and may be
 * opened on an offset listing of this time. In a cluster, it first has the table taken over. */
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
/* Then frees the table tasks. */
void service_scheduler_free(service_scheduler *scheduler);

#endif
