/* Watches for the end of an outage of the output store, on a thread of its own, so that no worker
 * waits for a store that is down. Confined to the consuming thread. */
#ifndef SERVICE_STORE_MONITOR_H
#define SERVICE_STORE_MONITOR_H

#include <stdint.h>

#include "base/async_task.h"

/* Does nothing while it is zeroed. */
typedef struct {
    bool started;
    base_aide aide;
    int64_t due_ms; /* on the steady clock */
} consumer_sentry;

/* Fails only on bad settings. The sentry must not move afterwards. */
BASE_MUST_USE bool consumer_sentry_start(consumer_sentry *sentry, base_error *err);
void consumer_sentry_tend(consumer_sentry *sentry);
/* Waits for its probe. */
void consumer_sentry_stop(consumer_sentry *sentry);

#endif
