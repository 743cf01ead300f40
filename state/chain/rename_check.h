/* Raises the hold `rename` wherever the name of a layout's column is in doubt. Pure. */
#ifndef STATE_CHAIN_RENAME_CHECK_H
#define STATE_CHAIN_RENAME_CHECK_H

#include "state/chain/date_rules.h"

/* Sets `taken` for each column that it was decided to leave out. `previous` is the origin's naming
 * before this one, or NULL. */
BASE_MUST_USE bool state_check_names(const state_date_rules *rules, const state_naming *naming,
                                     const state_naming *previous, bool *taken, base_error *err);

#endif
