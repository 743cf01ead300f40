/* Brings a row up to date with its origin's columns. A row that needs it gets a header, so that it
 * reads the same from then on, while the version that it closes keeps its own values. Pure. */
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

/* The row of an origin's change as it stands at the end of the day, in `memory` if it differs. A
 * row with a header has been through this on every earlier date that needed it. */
state_row state_row_migrate(const state_output_schema *output_schema, const state_date_rules *rules,
                            uint32_t origin, base_bytes stamp, state_row row, base_arena *memory);

bool state_row_resets(base_bytes row, const char *name);

#endif
