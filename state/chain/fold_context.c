#include "state/chain/fold_context.h"

#include "schema/json.h"
#include "state/chain/migrate.h"

void state_fold_init(state_fold *fold, const state_date_rules *rules,
                     state_output_schema *output_schema, state_fold_calls calls)
{
    size_t width = BASE_MAX(output_schema->columns.count, output_schema->widest_layout);
    *fold = (state_fold){rules,
                         output_schema,
                         calls,
                         .uncertain_dates = {.date = rules->date, .until = BASE_DATE_ALWAYS},
                         .old_values = base_alloc(width, sizeof(schema_value)),
                         .new_values = base_alloc(width, sizeof(schema_value)),
                         .scratch = base_alloc(width, sizeof(schema_value))};
}

void state_fold_free(state_fold *fold)
{
    free(fold->after.items);
    free(fold->merged.items);
    free(fold->old_values);
    free(fold->new_values);
    free(fold->scratch);
    base_arena_free(&fold->memory);
    base_buffer_free(&fold->row);
}

bool state_fold_read(state_fold *fold, const state_version *version, schema_value *values,
                     base_error *err)
{
    state_output_schema *output_schema = fold->output_schema;
    if (!state_output_schema_spread(output_schema, version->values, version->start, fold->scratch,
                                    values)) {
        return BASE_FAIL(err, BASE_FAILED, "a stored row is damaged");
    }
    for (size_t i = 0; i < output_schema->columns.count; i++) {
        const schema_column *column = &output_schema->columns.items[i].column;
        if (values[i].kind != output_schema->columns.items[i].fitting &&
            !schema_cast(&output_schema->caster, &values[i], column->type)) {
            if (values[i].kind == SCHEMA_MISSING) {
                return state_hold_computed(fold->rules, column->name, err);
            }
            return STATE_HOLD(err, STATE_HOLD_TYPE,
                              "on %s a value of column %s does not fit %s. Give it a type that "
                              "takes them all, such as `type.%s = string` in [table %s]",
                              base_date_format(fold->rules->date).text, column->name,
                              schema_type_format(column->type).text, column->name,
                              fold->rules->timeline->options->table);
        }
    }
    if (version->tagged) {
        values[output_schema->origin_column] = schema_bytes(
            SCHEMA_TEXT,
            base_bytes_of(fold->rules->timeline->catalog->origins.items[version->origin].name));
    }
    return true;
}

bool state_fold_values_differ(const state_fold *fold, state_row a, state_row b)
{
    const state_output_schema *output_schema = fold->output_schema;
    const state_mapping *left = state_row_mapping(output_schema, a),
                        *right = state_row_mapping(output_schema, b);
    for (size_t i = 0; i < output_schema->columns.count; i++) {
        const state_column *column = &output_schema->columns.items[i];
        const schema_value *old = &fold->old_values[i], *new = &fold->new_values[i];
        if (!column->ignored && !schema_value_equal(old, new) &&
            (left->has[i] || state_row_resets(a.row, column->column.name)) &&
            (right->has[i] || state_row_resets(b.row, column->column.name)) &&
            !(right->json[i] && schema_json_equal(old, new))) {
            return true;
        }
    }
    return false;
}

bool state_fold_compare(state_fold *fold, state_row a, state_row b, bool *differ, base_error *err)
{
    base_date date = fold->rules->date;
    bool ok = state_fold_read(fold, &(state_version){date, false, a}, fold->old_values, err) &&
              state_fold_read(fold, &(state_version){date, false, b}, fold->new_values, err);
    *differ = ok && state_fold_values_differ(fold, a, b);
    return ok;
}
