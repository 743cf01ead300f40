#include "schema/plain_key.h"

#include "schema/text.h"

static bool parse_part(base_bytes text, schema_type type, schema_value *value)
{
    return schema_parse(text, schema_type_of_key_text(type), value);
}

static bool parse_json_part(const json_t *json, schema_type type, schema_value *value)
{
    if (json_is_integer(json)) {
        *value = schema_integer(SCHEMA_INTEGER, json_integer_value(json));
        return type.id != SCHEMA_TYPE_TIMESTAMP;
    }
    /* JSON converters write bytes and decimals in base64, which is not their text. */
    return json_is_string(json) && type.id != SCHEMA_TYPE_BINARY &&
           type.id != SCHEMA_TYPE_DECIMAL &&
           parse_part(
               (base_bytes){(const uint8_t *)json_string_value(json), json_string_length(json)},
               type, value);
}

static const json_t *json_member(const schema_column_settings *renames, json_t *object,
                                 const char *column)
{
    char *wanted = schema_output_name(renames, column);
    const json_t *found = NULL;
    const char *name;
    json_t *member;
    json_object_foreach (object, name, member) {
        char *output = schema_output_name(renames, name);
        found = strcmp(output, wanted) == 0 ? member : found;
        free(output);
    }
    free(wanted);
    return found;
}

/* The output of Connect's Struct.toString(), such as Struct{a=1,b=x}, which quotes nothing. */
static json_t *parse_struct(base_reader fields, size_t count)
{
    json_t *object = json_object();
    for (const uint8_t *equals; (equals = memchr(fields.at, '=', base_reader_left(&fields)));) {
        const char *name = (const char *)fields.at, *value = (const char *)equals + 1;
        const char *end = --count ? memchr(value, ',', (size_t)(fields.end - equals - 1)) : NULL;
        fields.at = end ? (const uint8_t *)end + 1 : fields.end;
        json_object_setn_new(
            object, name, (size_t)(value - 1 - name),
            json_stringn(value, (size_t)((end ? end : (const char *)fields.end) - value)));
    }
    return object;
}

/* NULL unless the text is an object of columns. */
static json_t *parse_object(base_bytes text, size_t count)
{
    const size_t opening = strlen("Struct{");
    if (text.size > opening && memcmp(text.data, "Struct{", opening) == 0 &&
        text.data[text.size - 1] == '}') {
        return parse_struct((base_reader){text.data + opening, text.data + text.size - 1}, count);
    }
    return text.size && text.data[0] == '{'
               ? json_loadb((const char *)text.data, text.size, JSON_ALLOW_NUL, NULL)
               : NULL;
}

bool schema_plain_key_parse(base_bytes text, const schema_key *key,
                            const schema_column_settings *renames, schema_value *values,
                            json_t **holder)
{
    json_t *object = *holder = parse_object(text, key->names.count);
    if (!object) {
        return key->names.count == 1 && parse_part(text, key->types[0], values);
    }
    if (json_object_get(object, "schema") && json_object_get(object, "payload")) {
        object = json_object_get(object, "payload");
    }
    bool ok = true;
    for (size_t i = 0; ok && i < key->names.count; i++) {
        ok = parse_json_part(json_member(renames, object, key->names.items[i]), key->types[i],
                             &values[i]);
    }
    return ok;
}
