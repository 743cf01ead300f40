/* Finds the fields of delimited text, and applies the escapes of a Hive table with ESCAPED BY '\\':
 * a backslash escapes itself and the delimiter, and
 * and \r stand for line breaks. Pure. */
#ifndef FORMAT_DELIMITED_H
#define FORMAT_DELIMITED_H

#include "base/buffer.h"

#define FORMAT_HIVE_DELIMITER '\001'

/* The lowest set bit lies in the first byte of the word that equals `byte`. */
BASE_INLINE uint64_t format_match_byte(uint64_t word, uint8_t byte)
{
    const uint64_t each_byte = UINT64_C(0x0101010101010101);
    word ^= byte * each_byte;
    return (word - each_byte) & ~word & 0x80 * each_byte;
}

/* The first line break, `one` or `other`; else the end. */
BASE_INLINE const uint8_t *format_find_break(const uint8_t *at, const uint8_t *end, uint8_t one,
                                             uint8_t other)
{
    for (uint64_t word; end - at >= (ptrdiff_t)sizeof word; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        uint64_t found = format_match_byte(word, one) | format_match_byte(word, other) |
                         format_match_byte(word, '\n') | format_match_byte(word, '\r');
        if (found) {
            return at + __builtin_ctzll(found) / 8;
        }
    }
    while (at < end && *at != one && *at != other && *at != '\n' && *at != '\r') {
        at++;
    }
    return at;
}

/* The first line break or unescaped delimiter; else the end. Sets *escaped at any backslash. */
const uint8_t *format_escaped_field_end(const uint8_t *at, const uint8_t *end, uint8_t delimiter,
                                        bool *escaped);

/* Appends a field, for Hive's own delimiter. */
void format_escape(base_bytes text, base_buffer *out);
/* Writes a field's text to `out`, which may be the field itself, and returns its end. NULL if it
 * has a backslash that is no escape. */
uint8_t *format_unescape(base_bytes field, uint8_t delimiter, uint8_t *out);

#endif
