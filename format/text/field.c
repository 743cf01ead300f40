#include "format/text/field.h"

#include "base/base64.h"
#include "schema/text.h"

void format_field_write(const schema_value *value, base_buffer *out)
{
    switch (value->kind) {
    case SCHEMA_NULL:
        base_buffer_append(out, "\\N", 2);
        break;
    case SCHEMA_TEXT:
        format_escape(value->bytes, out);
        break;
    case SCHEMA_BYTES:
        base_base64_encode(value->bytes, out);
        break;
    default:
        schema_format(value, out);
    }
}

bool format_field_read(uint8_t *field, size_t size, bool escaped, schema_type type,
                       schema_value *value)
{
    if (escaped && base_bytes_is((base_bytes){field, size}, "\\N")) {
        *value = (schema_value){.kind = SCHEMA_NULL};
        return true;
    }
    schema_kind kind = schema_types[type.id].kind;
    const uint8_t *end =
        escaped ? format_unescape((base_bytes){field, size}, FORMAT_HIVE_DELIMITER, field)
                : field + size;
    if (end && kind == SCHEMA_BYTES) {
        end = base_base64_decode((base_bytes){field, (size_t)(end - field)}, field);
    }
    return end && schema_parse((base_bytes){field, (size_t)(end - field)}, type, value) &&
           value->kind == kind;
}
