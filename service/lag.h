/* Tells how far the tables have read: to `status` through STATE/lag.json, which is written only
 * when it changes, and to lag monitors through the consumer group. Confined to the consuming
 * thread. */
#ifndef SERVICE_LAG_H
#define SERVICE_LAG_H

#include "consumer/group.h"
#include "service/table_task.h"

typedef struct {
    const consumer_options *options;
    consumer_group *group; /* or NULL */
    json_t *stored;
    int64_t store_due_ms, commit_due_ms;
} consumer_lag;

/* Close it also after a failure. */
BASE_MUST_USE bool consumer_lag_open(consumer_lag *lag, const consumer_options *options,
                                     base_error *err);
/* Accepts a zeroed one. */
void consumer_lag_close(consumer_lag *lag);

/* Does what is due, and never waits for Kafka. */
void consumer_lag_tell(consumer_lag *lag, const consumer_stewards *stewards);
/* Starts a last commit, which closing waits for. */
void consumer_lag_tell_last(consumer_lag *lag, const consumer_stewards *stewards);

/* Its report with `lag` and `lent`, or NULL if it has none. The caller owns it. */
json_t *consumer_overview_of(const consumer_steward *steward);
/* Each table's lag by name, as a service last stored it; or NULL. The caller owns it. */
json_t *consumer_lag_load(const consumer_options *options);

#endif
