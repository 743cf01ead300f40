/* Checks the column names of a new source schema. Raises the hold `rename` if a name collides, does
 * not suit Hive or looks like a rename without DDL, or if a key column is gone. Pure. */
#ifndef STATE_CHAIN_RENAME_CHECK_H
#define STATE_CHAIN_RENAME_CHECK_H

#include "state/chain/date_rules.h"

/* Sets `taken` for each column that is left out because its name collides. `previous` is the
 * origin's naming before this one, or NULL. */
BASE_MUST_USE bool state_check_names(const state_date_rules *rules, const state_naming *naming,
                                     const state_naming *previous, bool *taken, base_error *err);

#endif
