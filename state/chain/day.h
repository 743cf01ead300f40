/* The rules of one date that reach every key: truncates, and later snapshots. Pure. */
#ifndef STATE_CHAIN_DAY_H
#define STATE_CHAIN_DAY_H

#include "state/chain/evolution.h"
#include "state/chain/hold.h"

typedef struct {
    const state_timeline *timeline;
    const state_decisions *decisions;
    base_date date;
    base_date tagged_since; /* the first date with the origin column */

    uint32_t sole_origin;  /* the only one that has streamed so far, or STATE_NO_ORIGIN */
    base_bytes *truncated; /* by origin: the stamp of its last truncate so far, or empty */
    /* The date's snapshots that find rows there, unless it was decided to keep what they left
     * unread. */
    BASE_ARRAY(const state_snapshot *) resnapshots;
    state_evolution evolution;
    bool sweeps; /* keys without changes can be affected */
    bool incomplete;
    /* A date whose shape is as before differs only in keys that have new changes. */
    uint64_t shape;
} state_day;

/* Borrows the timeline and the decisions. */
void state_day_init(state_day *day, const state_timeline *timeline,
                    const state_decisions *decisions, base_date tagged_since, base_date date);
void state_day_free(state_day *day);

/* Whether a change counts on this date, given the date that the journal files it under. */
static inline bool state_day_takes(const state_day *day, uint32_t lane, base_date filed)
{
    return BASE_MAX(filed, day->timeline->floors[lane]) == day->date;
}

/* Whether a truncate or a snapshot by one origin reaches the rows of another. A full import is a
 * truncate by the ownerless origin. */
static inline bool state_day_covers(const state_day *day, uint32_t cutter, uint32_t origin)
{
    uint32_t ownerless = day->timeline->roster->ownerless;
    return cutter == origin || cutter == ownerless ||
           (origin == ownerless && cutter == day->sole_origin);
}

/* Whether a key's last change came before the snapshot, which therefore did not read the key. */
bool state_snapshot_missed(const state_snapshot *snapshot, base_bytes stamp);

#endif
