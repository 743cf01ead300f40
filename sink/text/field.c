#include "sink/text/field.h"

#include "base/base64.h"
#include "schema/text.h"

static void write_escaped(base_bytes text, base_buffer *out)
{
    /* What follows the backslash, for each byte that needs one. */
    static const uint8_t escapes[256] = {
        ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', [SINK_TEXT_DELIMITER] = SINK_TEXT_DELIMITER};
    uint8_t *at = base_buffer_reserve(out, 2 * text.size);
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (escapes[byte]) {
            *at++ = '\\';
            byte = escapes[byte];
        }
        *at++ = byte;
    }
    out->size = (size_t)(at - out->data);
}

void sink_field_write(const schema_value *value, base_buffer *out)
{
    switch (value->kind) {
    case SCHEMA_NULL:
        base_buffer_append(out, "\\N", 2);
        break;
    case SCHEMA_TEXT:
        write_escaped(value->bytes, out);
        break;
    case SCHEMA_BYTES:
        base_base64_encode(value->bytes, out);
        break;
    default:
        schema_format(value, out);
    }
}

static bool decode_base64(uint8_t *text, size_t *size)
{
    const uint8_t *end = base_base64_decode((base_bytes){text, *size}, text);
    *size = end ? (size_t)(end - text) : 0;
    return end != NULL;
}

bool sink_field_read(uint8_t **at, const uint8_t *end, schema_type type, schema_value *value)
{
    uint8_t *start = *at, *from = start;
    size_t size = 0;
    bool null = end - start >= 2 && memcmp(start, "\\N", 2) == 0;
    while (from < end && *from != SINK_TEXT_DELIMITER) {
        uint8_t byte = *from++;
        if (byte == '\\') {
            if (from == end) {
                return false;
            }
            byte = *from++;
            byte = byte == 'n' ? '\n' : byte == 'r' ? '\r' : byte;
        }
        start[size++] = byte;
    }
    *at = from;
    if (null) {
        *value = (schema_value){.kind = SCHEMA_NULL};
        return size == 1;
    }
    schema_kind kind = schema_types[type.id].kind;
    return (kind != SCHEMA_BYTES || decode_base64(start, &size)) &&
           schema_parse((base_bytes){start, size}, type, value) && value->kind == kind;
}

void sink_field_skip(uint8_t **at, const uint8_t *end)
{
    uint8_t *from = *at;
    while (from < end && *from != SINK_TEXT_DELIMITER) {
        from += *from == '\\' && from + 1 < end ? 2 : 1;
    }
    *at = from;
}
