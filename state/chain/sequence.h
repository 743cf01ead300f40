/* Puts a key's changes of one date in the order in which they take effect. Pure. */
#ifndef STATE_CHAIN_SEQUENCE_H
#define STATE_CHAIN_SEQUENCE_H

#include "state/chain/date_rules.h"
#include "state/chain/head.h"

/* A key's head before a date, and its changes on the date. */
typedef struct {
    state_head head;
    state_changes changes;
} state_key_changes;

/* Gives each change the origin of its slot, and sorts them by that and then by the log. */
void state_changes_order(const state_date_rules *rules, state_changes *changes);

/* Orders the changes and drops the copies among them. Where a transaction inserts under a live key
 * and then deletes that key, the delete is of the earlier row, so it moves ahead of the insert. */
void state_key_changes_order(const state_date_rules *rules, state_key_changes *key);

/* Whether two changes of a key are deliveries of one. Both count as being in order if partitions
 * were added in between. */
bool state_is_same_change(const state_change *a, const state_change *b);

/* Whether a change, or one that it hides, may come before another of its origin. */
bool state_change_reaches(const state_date_rules *rules, const state_change *change,
                          const state_change *other);

/* Whether a truncate or a full import of any date, or a snapshot of this one, closes the row that
 * `prior` left before a change comes. */
bool state_is_swept_before(const state_date_rules *rules, base_bytes prior,
                           const state_change *change);

/* Among ordered changes, the last before a stamp from an import that names no origin; or NULL. */
const state_change *state_ownerless_before(const state_date_rules *rules,
                                           const state_changes *changes, base_bytes stamp);

#endif
