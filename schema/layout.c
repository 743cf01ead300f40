#include "schema/layout.h"

#include "base/json.h"

json_t *schema_layout_save(const schema_layout *layout)
{
    json_t *saved = json_array();
    BASE_EACH (column, layout) {
        json_array_append_new(
            saved, json_pack("[ssos*]", column->name, schema_type_format(column->type).text,
                             base_json_of_hex(base_buffer_bytes(&column->default_value)),
                             column->json ? "json" : NULL));
    }
    return saved;
}

bool schema_layout_load(const json_t *saved, schema_layout *layout)
{
    for (size_t i = 0; i < json_array_size(saved); i++) {
        const char *name, *type, *default_value;
        if (json_unpack(json_array_get(saved, i), "[sss]", &name, &type, &default_value) != 0) {
            return false;
        }
        schema_layout_column *column =
            BASE_PUSH(layout, {.name = base_strdup(name),
                               .json = json_array_size(json_array_get(saved, i)) > 3});
        if (!schema_type_parse(type, &column->type) ||
            !base_hex_parse(default_value, &column->default_value)) {
            return false;
        }
    }
    return true;
}

bool schema_layout_equal(const schema_layout *a, const schema_layout *b)
{
    for (size_t i = 0; i < a->count && a->count == b->count; i++) {
        const schema_layout_column *left = &a->items[i], *right = &b->items[i];
        if (strcmp(left->name, right->name) != 0 || !schema_type_equal(left->type, right->type) ||
            left->json != right->json ||
            !base_bytes_equal(base_buffer_bytes(&left->default_value),
                              base_buffer_bytes(&right->default_value))) {
            return false;
        }
    }
    return a->count == b->count;
}

void schema_layout_copy(const schema_layout *from, schema_layout *to)
{
    *to = (schema_layout){0};
    BASE_EACH (column, from) {
        schema_layout_column *copy = BASE_PUSH(
            to, {.name = base_strdup(column->name), .type = column->type, .json = column->json});
        base_buffer_set(&copy->default_value, base_buffer_bytes(&column->default_value));
    }
}

void schema_layout_free(schema_layout *layout)
{
    BASE_EACH (column, layout) {
        free(column->name);
        base_buffer_free(&column->default_value);
    }
    free(layout->items);
    *layout = (schema_layout){0};
}
