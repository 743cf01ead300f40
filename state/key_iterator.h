/* Iterates in key order over the input for one date: each key's stored state (its head) before the
 * date, and its changes on the date.
 *
 * For a published date, the head before it is the first that is found of:
 *   1. the changed heads, which have the keys whose history the restatement has changed so far;
 *   2. the undo runs of that date, then of each later one;
 *   3. the stored heads.
 *
 * For the thread that has the table state. */
#ifndef STATE_KEY_ITERATOR_H
#define STATE_KEY_ITERATOR_H

#include "state/chain/fold.h"
#include "state/lookahead.h"
#include "state/table.h"

/* An undo entry is this struct, followed by the key's head before the date. */
typedef struct {
    uint64_t after; /* a hash of the head after the date */
    uint64_t rows;  /* the fold's digest of the rows that closed and opened */
} state_outcome;

typedef struct {
    state_merge merge;
    BASE_ARRAY(base_date) filed; /* for each run */
} state_iterator_runs;

typedef struct {
    /* The current key. It lasts until the iterator moves. */
    base_buffer key;
    state_key_changes key_changes;
    base_bytes before;           /* its head, encoded */
    bool head_changed, recorded; /* it is in the changed heads; the date's undo runs have it */
    bool absorbing;              /* it is in a layer that is being merged into the new one */
    state_outcome outcome;       /* if recorded */

    const state_date_rules *rules;
    const state_table *state;
    state_db *db;
    bool whole, has_later, looks_ahead;
    state_iterator_runs leading, following, later_dates;
    state_changes later_changes;
    state_merge changed_heads, undo, later, absorbed, heads;
    state_lookahead ahead; /* in place of `heads` */
} state_key_iterator;

/* A `whole` iterator visits every key that the date can affect. Otherwise it visits those of the
 * changed heads and of fresh runs. It also visits every key of the `absorbed` newest layers of
 * heads. Free it also after a failure. */
BASE_MUST_USE bool state_iterator_open(state_key_iterator *iterator, const state_table *state,
                                       const state_date_rules *rules, state_run changed_heads,
                                       bool whole, size_t absorbed, base_error *err);
BASE_MUST_USE bool state_iterator_next(state_key_iterator *iterator, bool *found, base_error *err);
/* Goes to any key. Do not mix it with state_iterator_next. */
BASE_MUST_USE bool state_iterator_jump(state_key_iterator *iterator, base_bytes key,
                                       base_error *err);
/* The current key's changes that count on later dates. Only after state_iterator_next. */
BASE_MUST_USE bool state_iterator_look_ahead(state_key_iterator *iterator, state_changes **found,
                                             base_error *err);
void state_iterator_free(state_key_iterator *iterator);

#endif
