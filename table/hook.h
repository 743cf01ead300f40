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
    int64_t deadline_ms, failing_since_ms; /* on the monotonic clock */
    base_backoff retry;
    char *error;    /* of the last run, or NULL */
    bool succeeded; /* its publication is still pending, because a job has the table */
} table_hook;

/* Collects a run that has ended or is over its time, and with `may_start` starts the next. True if
 * a publication is no longer pending, which the caller must commit. */
bool table_hook_tick(table_hook *hook, table_handle *table, bool may_start);
/* Ends any run. It will be repeated, since its publication stays pending. */
void table_hook_free(table_hook *hook);

#endif
