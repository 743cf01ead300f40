/* Adapts a stored row after its table renamed columns, or dropped a column and added it again. Such
 * a row gets a header (state/chain/row_header.h), so that it reads the same from then on, while the
 * version that it closes keeps its own values. Pure. */
#ifndef STATE_CHAIN_MIGRATE_H
#define STATE_CHAIN_MIGRATE_H

#include "state/chain/output_schema.h"
#include "state/chain/row_header.h"

static inline const state_mapping *state_row_mapping(const state_output_schema *output_schema,
                                                     state_row row)
{
    return state_output_schema_remapping(output_schema, row.substream,
                                         state_row_split(row.row).naming);
}

/* The row of the change at `stamp` as it reads at the end of the rules' date, allocated in `memory`
 * if it differs. A row with a header has been migrated for all earlier dates. */
state_row state_row_migrate(const state_output_schema *output_schema, const state_date_rules *rules,
                            uint32_t origin, base_bytes stamp, state_row row, base_arena *memory);

/* Whether the row's header has a value for the re-added column `name`. */
bool state_row_resets(base_bytes row, const char *name);

#endif
