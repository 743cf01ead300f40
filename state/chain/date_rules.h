/* The rules of one date that reach every key: truncates, and later snapshots. Pure. */
#ifndef STATE_CHAIN_DATE_RULES_H
#define STATE_CHAIN_DATE_RULES_H

#include "state/chain/evolution.h"
#include "state/chain/hold.h"
#include "state/chain/order.h"

typedef struct {
    const state_timeline *timeline;
    const state_decisions *decisions;
    base_date date;
    base_date tagged_since; /* the first date with the origin column */

    uint32_t sole_origin; /* the only one that has streamed so far, or STATE_NO_ORIGIN */
    /* By the origin of a slot: its last truncate so far, or NULL. */
    const state_truncate **truncates;
    const state_truncate *full_import; /* likewise */
    /* The date's snapshots that find rows there, unless it was decided to keep what they left
     * unread. */
    BASE_ARRAY(const state_snapshot *) resnapshots;
    state_evolution evolution;
    bool sweeps; /* keys without changes can be affected */
    bool incomplete;
    /* A date whose rules hash is as before differs only in keys that have new changes. */
    uint64_t rules_hash;
} state_date_rules;

/* Borrows the timeline and the decisions. */
void state_rules_init(state_date_rules *rules, const state_timeline *timeline,
                      const state_decisions *decisions, base_date tagged_since, base_date date);
void state_rules_free(state_date_rules *rules);
/* For after the date's doubts have been noted among the decisions. */
void state_rules_update_incomplete(state_date_rules *rules);

static inline int state_rules_compare(const state_date_rules *rules, uint32_t origin, base_bytes a,
                                      base_bytes b)
{
    return state_catalog_compare(rules->timeline->catalog, origin, a, b);
}

/* Whether a truncate, which may be NULL, closes the row that a change left. */
static inline bool state_rules_closes(const state_date_rules *rules, const state_truncate *truncate,
                                      base_bytes stamp)
{
    return truncate && state_rules_compare(rules, truncate->origin, stamp,
                                           state_stamp_bytes(&truncate->stamp)) <= 0;
}

/* Whether the origin's truncate or a full import does. */
static inline bool state_rules_cuts(const state_date_rules *rules, uint32_t origin,
                                    base_bytes stamp)
{
    return state_rules_closes(rules, rules->truncates[origin], stamp) ||
           state_rules_closes(rules, rules->full_import, stamp);
}

/* Whether a change counts on this date, given the date that the journal files it under. */
static inline bool state_rules_takes(const state_date_rules *rules, uint32_t substream,
                                     base_date filed)
{
    return BASE_MAX(filed, rules->timeline->floors[substream]) == rules->date;
}

/* Whether it counts on a later date. */
static inline bool state_rules_precedes(const state_date_rules *rules, uint32_t substream,
                                        base_date filed)
{
    base_date counted = BASE_MAX(filed, rules->timeline->floors[substream]);
    return counted > rules->date && counted != BASE_DATE_NEVER;
}

/* Whether a truncate or a snapshot by one origin reaches the rows of another. A full import is a
 * truncate by the ownerless origin. */
static inline bool state_rules_covers(const state_date_rules *rules, uint32_t cutter,
                                      uint32_t origin)
{
    uint32_t ownerless = rules->timeline->catalog->ownerless;
    return cutter == origin || cutter == ownerless ||
           (origin == ownerless && cutter == rules->sole_origin);
}

/* Whether a truncate, a full import or one of the date's snapshots has closed the row that a change
 * left, unless the key has a later one. */
bool state_rules_has_closed(const state_date_rules *rules, uint32_t origin, base_bytes stamp);

/* Whether a key's last change came before the snapshot, which therefore did not read the key. */
bool state_snapshot_missed(const state_snapshot *snapshot, base_bytes stamp);

#endif
