/* Brings a row up to date with its origin's columns. A row that needs it gets a header, so that it
 * reads the same from then on, while the version that it closes keeps its own values. Pure.
 *
 *   0xff, which starts no value
 *   the number of its lane's naming, as a varint
 *   sized: for each column that came again, its name and a row of one value, each sized
 *   the row
 */
#ifndef STATE_CHAIN_MIGRATE_H
#define STATE_CHAIN_MIGRATE_H

#include "state/chain/catalog.h"

enum {
    STATE_ROW_HEADER = 0xff
};

/* A stored row, taken apart. */
typedef struct {
    uint64_t naming;
    base_bytes resets, values;
} state_row_parts;

static inline state_row_parts state_row_split(base_bytes row)
{
    state_row_parts parts = {.values = row};
    if (row.size && row.data[0] == STATE_ROW_HEADER) {
        base_reader reader = base_reader_of(row);
        base_read_byte(&reader);
        parts.naming = base_read_varint(&reader);
        parts.resets = base_read_sized(&reader);
        parts.values = base_read_bytes(&reader, base_reader_left(&reader));
    }
    return parts;
}

static inline const state_mapping *state_row_mapping(const state_catalog *catalog, state_row row)
{
    return state_catalog_remapping(catalog, row.lane, state_row_split(row.row).naming);
}

/* The row of an origin's change as it stands at the end of the day, in `memory` if it differs. A
 * row with a header has been through this on every earlier date that needed it. */
state_row state_row_migrate(const state_catalog *catalog, const state_day *day, uint32_t origin,
                            base_bytes stamp, state_row row, base_arena *memory);

/* Puts what a row's resets give into the values that were spread over the catalog's columns. */
BASE_MUST_USE bool state_row_apply_resets(const state_catalog *catalog, base_bytes resets,
                                          schema_value *values);
bool state_row_resets(base_bytes row, const char *name);

#endif
