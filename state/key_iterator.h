/* The state as one date's fold sees it: key by key, the head before the date and the changes on it.
 *
 * For a published date, the head before it is the first that is found of:
 *   1. the carry, which has the keys whose history the restatement has changed so far;
 *   2. the undo runs of that date, then of each later one;
 *   3. the stored heads.
 *
 * For the thread that has the ledger. */
#ifndef STATE_KEY_ITERATOR_H
#define STATE_KEY_ITERATOR_H

#include "state/chain/fold.h"
#include "state/lookahead.h"
#include "state/table.h"

/* An undo entry is this, then the head before the date. */
typedef struct {
    uint64_t after; /* a hash of the head after the date */
    uint64_t rows;  /* the fold's digest of the rows that closed and opened */
} state_outcome;

typedef struct {
    state_merge merge;
    BASE_ARRAY(base_date) filed; /* for each run */
} state_view_runs;

typedef struct {
    /* The current key. It lasts until the view moves. */
    base_buffer key;
    state_key_day day;
    base_bytes before;      /* its head, encoded */
    bool carried, recorded; /* it is in the carry; the date's undo runs have it */
    bool absorbing;         /* it is in a layer that is being absorbed */
    state_outcome outcome;  /* if recorded */

    const state_day *rules;
    const state_ledger *ledger;
    state_db *db;
    bool whole, has_later, looks_ahead;
    state_view_runs leading, following, later_dates;
    state_changes later_changes;
    state_merge carry, undo, later, absorbed, heads;
    state_lookahead ahead; /* in place of `heads` */
} state_view;

/* A `whole` view visits every key that the date can affect. Otherwise it visits those of the carry
 * and of fresh runs. It also visits every key of the `absorbed` newest layers of heads. Free it
 * also after a failure. */
BASE_MUST_USE bool state_view_open(state_view *view, const state_ledger *ledger,
                                   const state_day *rules, state_run carry, bool whole,
                                   size_t absorbed, base_error *err);
BASE_MUST_USE bool state_view_next(state_view *view, bool *found, base_error *err);
/* Goes to any key. Do not mix it with state_view_next. */
BASE_MUST_USE bool state_view_jump(state_view *view, base_bytes key, base_error *err);
/* The current key's changes that count on later dates. Only after state_view_next. */
BASE_MUST_USE bool state_view_look_ahead(state_view *view, state_changes **found, base_error *err);
void state_view_free(state_view *view);

#endif
