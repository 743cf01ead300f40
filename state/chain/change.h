/* A change as the journal stores it: substream, flags, stamp, row, old key. A journal entry holds
 * all of a key's changes in one run. Pure. */
#ifndef STATE_CHAIN_CHANGE_H
#define STATE_CHAIN_CHANGE_H

#include "base/buffer.h"

enum {
    STATE_CHANGE_DELETE = 1,
    STATE_CHANGE_PARTIAL = 2, /* its row has placeholders */
    STATE_CHANGE_MOVES = 4,   /* a delete whose row goes on under another key */

    /* What it says of the key before it, or before the first change that it hides. */
    STATE_CHANGE_WAS_ABSENT = 0x08,
    STATE_CHANGE_WAS_LIVE = 0x10,
    STATE_CHANGE_WAS_KNOWN = 0x18, /* it is live, or was once */
    STATE_CHANGE_EXPECTATION = 0x18,

    /* The trail has 0x40 and 0x80. These go in a second byte. */
    STATE_CHANGE_BACKDATED = 0x100, /* partial, and a change of a later date came before it */
    STATE_CHANGE_FILLED = 0x200,    /* it has values that the topics cannot give again */
    STATE_CHANGE_SHIFTED = 0x400,   /* an insert under a key whose earlier row leaves only later */

    /* This goes with the expectation. */
    STATE_CHANGE_OVERLAPS = 0x800, /* so early that a snapshot may have its row already */
    STATE_CHANGE_FOR_CHECKS = STATE_CHANGE_EXPECTATION | STATE_CHANGE_OVERLAPS,
};

typedef struct {
    uint32_t substream;
    uint16_t flags;
    base_bytes stamp, row;
    base_bytes old_key;         /* where a partial row's values are, after a key change */
    uint64_t hidden;            /* how many offsets back the changes begin that it hides */
    uint32_t first_transaction; /* that of the first of those */
    uint32_t origin;            /* that of its slot; not stored, see state/chain/sequence.h */
} state_change;

typedef BASE_ARRAY(state_change) state_changes;

/* While two rows have one key, nothing tells which of them a change is of, so the delete that ends
 * that is looked for only this many changes ahead. */
enum {
    STATE_SHIFT_SPAN_MAX = 32
};

/* Whether it is an insert that hides nothing, and so may have come under a live key. */
static inline bool state_may_shift(const state_change *change)
{
    return (change->flags & (STATE_CHANGE_EXPECTATION | STATE_CHANGE_DELETE)) ==
               STATE_CHANGE_WAS_ABSENT &&
           !change->hidden;
}

static inline size_t state_change_room(const state_change *change)
{
    return 6 + 5 * BASE_VARINT_MAX + change->stamp.size + change->row.size + change->old_key.size;
}

/* Returns the end of what it wrote, which is within state_change_room. */
uint8_t *state_change_write(const state_change *change, uint8_t *out);

static inline void state_change_append(const state_change *change, base_buffer *entry)
{
    uint8_t *start = base_buffer_reserve(entry, state_change_room(change));
    entry->size += (size_t)(state_change_write(change, start) - start);
}

/* Appends the changes of a journal entry. */
void state_changes_read(base_bytes entry, state_changes *changes);

/* Sorts the changes that a key has on one date by partition and offset, and keeps those that can
 * still matter. */
void state_changes_compact(state_changes *changes);

static inline void state_changes_append(const state_changes *changes, base_buffer *entry)
{
    BASE_EACH (change, changes) {
        state_change_append(change, entry);
    }
}

#endif
