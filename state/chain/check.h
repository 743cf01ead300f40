/* Checks that change events fit the rows known so far: an update of a key that does not exist, for
 * one, suggests that events were lost. A mismatch raises the hold `partial` or `diverged`. It does
 * not if a later snapshot, import or truncate repairs it, or if the operator skips it: then the
 * dates in doubt are published as incomplete. A part of the fold. */
#ifndef STATE_CHAIN_CHECK_H
#define STATE_CHAIN_CHECK_H

#include "state/chain/fold_context.h"
#include "state/chain/sequence.h"

/* Checks for DDL of this date that added or removed rows without events, such as DROP PARTITION. */
BASE_MUST_USE bool state_check_statements(state_fold *fold, base_error *err);

/* Checks that each change fits its key's state: see state/chain/contradiction.h. */
BASE_MUST_USE bool state_check_key(state_fold *fold, const state_key_changes *key, base_error *err);

/* Call for a change with a placeholder for which no earlier value was found. */
BASE_MUST_USE bool state_check_unavailable(state_fold *fold, const state_key_changes *key,
                                           const state_change *change, base_error *err);

/* Checks that a full import without an as-of time agrees with the changes of its date. The date's
 * streamed changes must have been applied to the fold's `after`. */
BASE_MUST_USE bool state_check_import(state_fold *fold, const state_key_changes *key,
                                      base_error *err);

#endif
