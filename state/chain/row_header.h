/* The header of a stored row whose source has since renamed a column, or dropped and re-added one.
 * Pure.
 *
 *   0xff, which starts no value
 *   the number of its substream's naming, as a varint
 *   sized: for each re-added column, its name and a row of one value, each sized
 *   the row
 *
 * "Sized" bytes have their length before them, as a varint. */
#ifndef STATE_CHAIN_ROW_HEADER_H
#define STATE_CHAIN_ROW_HEADER_H

#include "base/buffer.h"

enum {
    STATE_ROW_HEADER = 0xff
};

/* A stored row, taken apart. */
typedef struct {
    uint64_t naming;
    base_bytes resets, values;
} state_row_parts;

static inline state_row_parts state_row_split(base_bytes row)
{
    state_row_parts parts = {.values = row};
    if (row.size && row.data[0] == STATE_ROW_HEADER) {
        base_reader reader = base_reader_of(row);
        base_read_byte(&reader);
        parts.naming = base_read_varint(&reader);
        parts.resets = base_read_sized(&reader);
        parts.values = base_read_bytes(&reader, base_reader_left(&reader));
    }
    return parts;
}

#endif
