/* All the stewards of a service, and what is decided for all of them together: whose job has ended,
 * who must save, who may open, and what a failure means. Confined to the consuming thread. */
#ifndef SERVICE_SCHEDULER_H
#define SERVICE_SCHEDULER_H

#include "service/outage.h"
#include "service/table_task.h"

typedef struct {
    consumer_estate estate;
    consumer_stewards stewards;
    consumer_outage outage;

    consumer_moment polled; /* that of the records at hand */
    bool unweighed;    /* records have come, or a job has ended, since the budget was checked */
    bool paused;       /* memory was full then */
    bool stirred;      /* something happened that a steward should look at */
    bool wants_survey; /* a table is free, and a survey would open it */
    bool failed;
    base_error failure;
} consumer_staff;

static inline bool consumer_is_batch(const consumer_staff *staff)
{
    return staff->estate.until != BASE_DATE_NEVER;
}

/* Ends the service. The first failure is the one that it reports. */
void consumer_staff_fail(consumer_staff *staff, const base_error *err);

/* The table's steward, who is added if need be. Opens the table if it is closed, is free, and may
 * be opened on a survey of this time. In a cluster, it first has the table taken over. */
consumer_steward *consumer_staff_call(consumer_staff *staff, const char *table, int64_t survey_ms);

/* Collects the jobs that have ended, and starts more if memory is short. False while no records
 * may be taken. */
bool consumer_staff_keep_to_budget(consumer_staff *staff);
/* Tends each open table. True if a partition or the output store is in trouble. */
bool consumer_staff_tend(consumer_staff *staff);

void consumer_staff_lend(consumer_staff *staff, const char *table);
/* True if a loan has ended, so that a survey can open its table. */
bool consumer_staff_take_back(consumer_staff *staff);

/* Saves and closes every table. */
void consumer_staff_stand_down(consumer_staff *staff);
/* Then frees the stewards. */
void consumer_staff_dismiss(consumer_staff *staff);

#endif
