/* Runs on_publish for a table's pending publications, oldest first and one at a time, without
 * waiting for it. Confined to one thread. */
#ifndef TABLE_HOOK_H
#define TABLE_HOOK_H

#include <sys/types.h>

#include "base/backoff.h"
#include "table/table.h"

/* Idle when zeroed. */
typedef struct {
    pid_t process;
    int64_t deadline_ms, failing_since_ms; /* on the steady clock */
    base_backoff retry;
    char *error;    /* of the last run, or NULL */
    bool succeeded; /* its publication is still pending, because a job has the table */
} consumer_hook;

/* Collects a run that has ended or is over its time, and with `may_start` starts the next. True if
 * a publication is no longer pending, which the caller must commit. */
bool consumer_hook_tend(consumer_hook *hook, consumer_table *table, bool may_start);
/* Ends any run. It will be repeated, since its publication stays pending. */
void consumer_hook_free(consumer_hook *hook);

#endif
