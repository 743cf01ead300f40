#include "format/delimited.h"

const uint8_t *format_escaped_field_end(const uint8_t *at, const uint8_t *end, uint8_t delimiter,
                                        bool *escaped)
{
    while ((at = format_find_break(at, end, delimiter, '\\')) < end && *at == '\\') {
        *escaped = true;
        at += at + 1 < end && (at[1] == delimiter || at[1] == '\\') ? 2 : 1;
    }
    return at;
}

void format_escape(base_bytes text, base_buffer *out)
{
    /* What follows the backslash, for each byte that needs one. */
    static const uint8_t escapes[256] = {
        ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', [FORMAT_HIVE_DELIMITER] = FORMAT_HIVE_DELIMITER};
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

uint8_t *format_unescape(base_bytes field, uint8_t delimiter, uint8_t *out)
{
    for (base_reader rest = base_reader_of(field); base_reader_left(&rest);) {
        uint8_t byte = base_read_byte(&rest);
        if (byte == '\\') {
            byte = base_read_byte(&rest);
            if (byte == 'n' || byte == 'r') {
                byte = byte == 'n' ? '\n' : '\r';
            } else if (byte != '\\' && byte != delimiter) {
                return NULL;
            }
        }
        *out++ = byte;
    }
    return out;
}
