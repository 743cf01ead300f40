#include "admin/inspect/heads.h"

/* Changes that are still to be restated may have given the catalog other columns than the files. */
static void place_columns(consumer_heads *heads)
{
    const sink_shape *shape = heads->shape;
    for (size_t i = 0; i < shape->count; i++) {
        heads->places[i] = SIZE_MAX;
    }
    for (size_t place = 0, number; place < heads->catalog.columns.count; place++) {
        const schema_column *column = &heads->catalog.columns.items[place].column;
        if (sink_shape_find(shape, column->name, &number)) {
            heads->places[number] = place;
            heads->comparable[number] =
                schema_type_equal(column->type, shape->columns[number].type);
        }
    }
}

bool consumer_heads_open(consumer_heads *heads, const state_ledger *ledger,
                         const state_options *options, const sink_shape *shape, base_error *err)
{
    *heads = (consumer_heads){.comparable = base_alloc(shape->count, sizeof *heads->comparable),
                              .shape = shape,
                              .places = base_alloc(shape->count, sizeof *heads->places),
                              .values = base_alloc(shape->count, sizeof *heads->values)};
    state_timeline_init(&heads->timeline, &ledger->roster, options);
    state_day_init(&heads->day, &heads->timeline, &ledger->decisions, ledger->tagged_since,
                   ledger->last);
    if (!state_catalog_init(&heads->catalog, &heads->day, err)) {
        return false;
    }
    state_fold_init(&heads->fold, &heads->day, &heads->catalog, (state_fold_calls){0});
    heads->stored = base_alloc(BASE_MAX(heads->catalog.columns.count, heads->catalog.widest_layout),
                               sizeof *heads->stored);
    place_columns(heads);
    return state_ledger_read_heads(ledger, 0, ledger->heads.count, UINT64_MAX, &heads->merge, err);
}

static bool next_head(consumer_heads *heads, bool *found, base_error *err)
{
    if (!state_merge_pass(&heads->merge, err)) {
        return false;
    }
    const base_bytes *key = state_merge_peek(&heads->merge);
    *found = key != NULL;
    heads->head.count = heads->next_slot = 0;
    if (!key) {
        return true;
    }
    base_buffer_set(&heads->stored_key, *key);
    return state_merge_find(&heads->merge, base_buffer_bytes(&heads->stored_key), err) &&
           (state_head_decode(state_merge_first_hit(&heads->merge), &heads->head) ||
            BASE_FAIL(err, BASE_FAILED, "a stored head is damaged"));
}

static bool take_version(consumer_heads *heads, const state_version *version, base_error *err)
{
    const sink_shape *shape = heads->shape;
    if (heads->catalog.caster.texts.blocks) {
        base_arena_clear(&heads->catalog.caster.texts);
    }
    if (!state_fold_read(&heads->fold, version, heads->stored, err)) {
        return false;
    }
    for (size_t i = 0; i < shape->count; i++) {
        size_t place = heads->places[i];
        heads->values[i] = place == SIZE_MAX ? (schema_value){SCHEMA_NULL} : heads->stored[place];
    }
    heads->key.size = 0;
    sink_key_encode(&shape->key, heads->values, shape->key_columns, &heads->key);
    heads->version = (sink_version){base_buffer_bytes(&heads->key), version->start, version->start,
                                    heads->values};
    return true;
}

bool consumer_heads_next(consumer_heads *heads, base_error *err)
{
    for (heads->valid = true; heads->valid;) {
        while (heads->next_slot < heads->head.count) {
            const state_slot *slot = &heads->head.items[heads->next_slot++];
            if (slot->open) {
                return take_version(heads, &slot->version, err);
            }
        }
        if (!next_head(heads, &heads->valid, err)) {
            return false;
        }
    }
    return true;
}

void consumer_heads_free(consumer_heads *heads)
{
    state_merge_free(&heads->merge);
    state_fold_free(&heads->fold);
    state_catalog_free(&heads->catalog);
    state_day_free(&heads->day);
    state_timeline_free(&heads->timeline);
    base_buffer_free(&heads->stored_key);
    base_buffer_free(&heads->key);
    free(heads->head.items);
    free(heads->comparable);
    free(heads->places);
    free(heads->stored);
    free(heads->values);
}
