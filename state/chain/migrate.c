#include "state/chain/migrate.h"

#include "schema/row.h"
#include "state/chain/order.h"

state_row state_row_migrate(const state_output_schema *output_schema, const state_date_rules *rules,
                            uint32_t origin, base_bytes stamp, state_row row, base_arena *memory)
{
    state_row_parts parts = state_row_split(row.row);
    bool has_header = parts.values.size != row.row.size;
    uint64_t naming =
        has_header ? parts.naming : state_output_schema_naming(output_schema, row.substream, stamp);
    const bool *has = state_output_schema_remapping(output_schema, row.substream, naming)->has;
    base_buffer resets = {0};
    BASE_EACH (reset, &output_schema->resets) {
        if ((!has_header || reset->date == rules->date) &&
            state_rules_covers(rules, reset->origin, origin) &&
            state_catalog_compare(output_schema->catalog, reset->origin, stamp,
                                  has[reset->column] ? reset->stale : reset->back) <= 0) {
            const char *name = output_schema->columns.items[reset->column].column.name;
            base_buffer_entry(&resets, base_bytes_of(name), reset->value);
        }
    }
    if (resets.size || naming != parts.naming) {
        base_buffer migrated = {0};
        base_buffer_put(&migrated, STATE_ROW_HEADER);
        base_buffer_varint(&migrated, naming);
        base_buffer_varint(&migrated, parts.resets.size + resets.size);
        base_buffer_append(&migrated, parts.resets.data, parts.resets.size);
        base_buffer_append(&migrated, resets.data, resets.size);
        base_buffer_append(&migrated, parts.values.data, parts.values.size);
        row.row = base_arena_copy(memory, base_buffer_bytes(&migrated));
        base_buffer_free(&migrated);
    }
    base_buffer_free(&resets);
    return row;
}

bool state_row_resets(base_bytes row, const char *name)
{
    for (base_reader rest = base_reader_of(state_row_split(row).resets); base_reader_left(&rest);
         base_read_sized(&rest)) {
        if (base_bytes_is(base_read_sized(&rest), name)) {
            return true;
        }
    }
    return false;
}
