#include "state/chain/head.h"

/* A slot is: flags, origin, substream, stamp, [row], [start date, [origin], [substream, row]]. */
enum {
    LIVE = 1,
    OPEN = 2,
    OPEN_IS_LATEST = 4,
    TAGGED = 8,
};

static void encode_slot(const state_slot *slot, base_buffer *out)
{
    const state_row *opened = &slot->version.values;
    bool same = slot->live && slot->open && opened->substream == slot->latest.substream &&
                (opened->row.data == slot->latest.row.data ||
                 base_bytes_equal(opened->row, slot->latest.row));
    base_buffer_put(out, slot->live * LIVE | slot->open * OPEN | same * OPEN_IS_LATEST |
                             (slot->open && slot->version.tagged) * TAGGED);
    base_buffer_varint(out, slot->origin);
    base_buffer_varint(out, slot->latest.substream);
    base_buffer_sized(out, slot->stamp);
    if (slot->live) {
        base_buffer_sized(out, slot->latest.row);
    }
    if (slot->open) {
        base_buffer_varint(out, base_zigzag(slot->version.start));
    }
    if (slot->open && slot->version.tagged) {
        base_buffer_varint(out, slot->version.origin);
    }
    if (slot->open && !same) {
        base_buffer_varint(out, opened->substream);
        base_buffer_sized(out, opened->row);
    }
}

void state_head_encode(const state_head *head, base_buffer *out)
{
    out->size = 0;
    BASE_EACH (slot, head) {
        encode_slot(slot, out);
    }
}

static void decode_slot(base_reader *in, state_slot *slot)
{
    uint8_t flags = base_read_byte(in);
    slot->live = flags & LIVE;
    slot->open = flags & OPEN;
    slot->version.tagged = flags & TAGGED;
    slot->origin = (uint32_t)base_read_varint(in);
    slot->latest.substream = (uint32_t)base_read_varint(in);
    slot->stamp = base_read_sized(in);
    if (slot->live) {
        slot->latest.row = base_read_sized(in);
    }
    if (slot->open) {
        slot->version.start = (base_date)base_read_zigzag(in);
        slot->version.values = slot->latest;
    }
    if (slot->version.tagged) {
        slot->version.origin = (uint32_t)base_read_varint(in);
    }
    if (slot->open && !(flags & OPEN_IS_LATEST)) {
        slot->version.values.substream = (uint32_t)base_read_varint(in);
        slot->version.values.row = base_read_sized(in);
    }
}

bool state_head_decode(base_bytes bytes, state_head *head)
{
    base_reader in = base_reader_of(bytes);
    head->count = 0;
    while (base_reader_left(&in)) {
        decode_slot(&in, BASE_PUSH(head, {0}));
    }
    return !in.failed;
}
