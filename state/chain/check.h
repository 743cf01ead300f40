/* Checks the events against the chain, which raises the holds `partial` and `diverged`. A doubt
 * that a later snapshot, import or truncate ends is no hold, and nor is one that was skipped: it
 * leaves the dates until then incomplete. A part of the fold. */
#ifndef STATE_CHAIN_CHECK_H
#define STATE_CHAIN_CHECK_H

#include "state/chain/fold_context.h"
#include "state/chain/sequence.h"

/* Whether the date has a statement that moved rows without events. */
BASE_MUST_USE bool state_check_statements(state_fold *fold, base_error *err);

/* Whether each change finds its key as it says it did. */
BASE_MUST_USE bool state_check_key(state_fold *fold, const state_key_changes *key, base_error *err);

/* For a change with a placeholder that no value was found for. */
BASE_MUST_USE bool state_check_unavailable(state_fold *fold, const state_key_changes *key,
                                           const state_change *change, base_error *err);

/* Whether a full import that did not say when it was read agrees with its date's changes, which
 * the fold's `after` must have taken. */
BASE_MUST_USE bool state_check_import(state_fold *fold, const state_key_changes *key,
                                      base_error *err);

#endif
