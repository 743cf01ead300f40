/* Runs the on_publish command for a table's published dates, oldest first and one at a time,
 * without waiting for it. Confined to one thread. */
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
    bool succeeded; /* the last run did, but its pending entry stays while a job has the table */
} table_hook;

/* Reaps a run that has ended, kills one that has timed out, and with `may_start` starts the next.
 * True if a pending entry was cleared, which the caller must commit. */
bool table_hook_tick(table_hook *hook, table_handle *table, bool may_start);
/* Kills any run. It will be repeated, since its pending entry stays. */
void table_hook_free(table_hook *hook);

#endif
