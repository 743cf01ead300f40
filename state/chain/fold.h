/* Applies one date's changes to one key, which is called folding: from the key's head and its
 * changes come its next head and the SCD 2 rows that close and open. Pure: it reaches other keys,
 * and hands out rows, only through its callbacks. */
#ifndef STATE_CHAIN_FOLD_H
#define STATE_CHAIN_FOLD_H

#include "state/chain/fold_context.h"
#include "state/chain/output_schema.h"
#include "state/chain/sequence.h"

/* Fails with the holds `partial`, `diverged`, `resnapshot`, `overlap` and `type`. */
BASE_MUST_USE bool state_fold_key(state_fold *fold, const state_key_changes *key, base_error *err);

#endif
