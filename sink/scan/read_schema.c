#include "sink/scan/read_schema.h"

#include "base/json.h"
#include "schema/text.h"

static bool read_default(sink_shape *shape, size_t number)
{
    base_bytes text = sink_manifest_default(shape->edition.manifest, SINK_DATE_COLUMNS + number);
    schema_type type = shape->columns[number].type;
    if (!text.data || type.id != SCHEMA_TYPE_BINARY) {
        return !text.data || schema_parse(text, type, &shape->defaults[number]);
    }
    base_buffer binary = {0};
    bool ok = base_hex_parse((const char *)text.data, &binary);
    shape->defaults[number] =
        schema_bytes(SCHEMA_BYTES, base_arena_copy(&shape->memory, base_buffer_bytes(&binary)));
    base_buffer_free(&binary);
    return ok;
}

static bool read_key(sink_shape *shape)
{
    const base_strings *names = &shape->key.names;
    bool ok = sink_manifest_key(shape->edition.manifest, &shape->key) && names->count > 0;
    for (size_t i = 0; ok && i < names->count; i++) {
        ok = sink_shape_find(shape, names->items[i], &shape->key_columns[i]);
    }
    return ok;
}

/* An origin column is there from the first date, so it alone is no sign of rows. */
static bool has_source_columns(const sink_edition *edition)
{
    size_t count = edition->columns.count - SINK_DATE_COLUMNS;
    return count > 0 && count >= json_array_size(json_object_get(edition->manifest, "key"));
}

bool sink_shape_read(sink_shape *shape, const char *folder, base_date date, base_error *err)
{
    *shape = (sink_shape){0};
    const sink_edition *edition = &shape->edition;
    if (!sink_edition_read(&shape->edition, folder, date, err)) {
        return false;
    }
    shape->columns = edition->columns.items + SINK_DATE_COLUMNS;
    shape->count = has_source_columns(edition) ? edition->columns.count - SINK_DATE_COLUMNS : 0;
    shape->defaults = base_alloc(shape->count, sizeof *shape->defaults);
    bool ok = true;
    for (size_t i = 0; ok && i < shape->count; i++) {
        base_map_put(&shape->numbers, base_bytes_of(shape->columns[i].name), i);
        ok = read_default(shape, i);
    }
    return (ok && (shape->count == 0 || read_key(shape))) ||
           BASE_FAIL(err, BASE_FAILED, "the manifest of %s has a malformed key or default",
                     edition->path);
}

void sink_shape_free(sink_shape *shape)
{
    sink_edition_free(&shape->edition);
    free(shape->defaults);
    base_strings_free(&shape->key.names);
    base_map_free(&shape->numbers);
    base_arena_free(&shape->memory);
    *shape = (sink_shape){0};
}

bool sink_shape_find(const sink_shape *shape, const char *name, size_t *number)
{
    return base_map_get(&shape->numbers, base_bytes_of(name), number);
}

void sink_key_encode(const schema_key *key, const schema_value *row, const size_t *places,
                     base_buffer *out)
{
    schema_value values[SCHEMA_KEY_COLUMNS_MAX];
    for (size_t i = 0; i < key->names.count; i++) {
        values[i] = places[i] == SIZE_MAX ? (schema_value){SCHEMA_NULL} : row[places[i]];
    }
    schema_key_encode(key, values, out);
}
