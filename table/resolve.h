/* Implements `zipchain resolve`, by which an operator lets a stopped (held) table go on. The caller
 * has locked the table. Confined to the runtime's thread. */
#ifndef TABLE_RESOLVE_H
#define TABLE_RESOLVE_H

#include "table/table.h"

/* Applies the choice to the table's hold, if it has one, and commits. Returns the holds before and
 * after; a further hold that only a fold can find appears when the table next runs. A choice that
 * does not apply to the hold is BASE_USAGE. */
BASE_MUST_USE bool table_resolve(table_runtime *runtime, const char *table, state_choice choice,
                                 state_hold *before, state_hold *after, base_error *err);

/* The last step of any command that changes a table: saves it, finds the hold that remains, and
 * stores the report that `status` shows. */
BASE_MUST_USE bool table_finish_command(table_handle *table, state_hold *hold, base_error *err);

#endif
