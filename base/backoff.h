/* When to try again something that keeps failing: after a second, and then after twice as long each
 * time, up to a minute. */
#ifndef BASE_BACKOFF_H
#define BASE_BACKOFF_H

#include "base/date.h"

/* Zero it at first, and after a success. */
typedef struct {
    int64_t pause_ms, due_ms;
} base_backoff;

static inline void base_backoff_fail(base_backoff *backoff)
{
    backoff->pause_ms = backoff->pause_ms ? BASE_MIN(2 * backoff->pause_ms, 60000) : 1000;
    backoff->due_ms = base_monotonic_ms() + backoff->pause_ms;
}

static inline bool base_backoff_is_due(const base_backoff *backoff)
{
    return base_monotonic_ms() >= backoff->due_ms;
}

#endif
