/* Runs on_publish for one table, one publication at a time, without waiting for it. Confined to
 * one thread. */
#ifndef CONSUMER_TABLE_HOOK_H
#define CONSUMER_TABLE_HOOK_H

#include <sys/types.h>

#include "base/backoff.h"
#include "consumer/options.h"

/* Idle when zeroed. */
typedef struct {
    pid_t process;
    int64_t deadline_ms, failing_since_ms; /* on the steady clock */
    base_backoff retry;
    char *error; /* of the last run, or NULL */
} consumer_hook;

bool consumer_hook_may_start(const consumer_hook *hook);
void consumer_hook_start(consumer_hook *hook, const consumer_options *options,
                         const sink_options *output, base_date date, uint32_t revision);
/* True, once, when a run has succeeded. Ends a run that is over its time. */
bool consumer_hook_succeeded(consumer_hook *hook, const consumer_options *options,
                             const char *table);
/* Ends any run. It will be repeated, since its mark stays. */
void consumer_hook_free(consumer_hook *hook);

#endif
