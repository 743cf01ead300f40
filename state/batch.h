/* An in-memory buffer of changes, by date, like a memtable: it is sorted and written to the
 * journal. Kafka is its write-ahead log. Confined to one thread at a time. */
#ifndef STATE_BATCH_H
#define STATE_BATCH_H

#include "base/arena.h"
#include "base/date.h"
#include "state/chain/change.h"

/* Three sections of the journal are filed under dates that no change has. */
enum {
    STATE_REJECT_CONTENTS = BASE_DATE_ALWAYS - 3, /* unreadable records, whole */
    STATE_REJECTS = BASE_DATE_ALWAYS - 2,         /* their Kafka offsets and causes */
    STATE_TOO_LATE = BASE_DATE_ALWAYS - 1,        /* changes from before the horizon */
};

typedef struct {
    uint64_t digits;     /* the eight bytes of the key that the sort is comparing */
    const uint8_t *data; /* the size of the rest, the key with its length, the value */
} state_entry;

typedef struct {
    base_date date;
    size_t longest_key;
    BASE_ARRAY(state_entry) entries;
} state_date_buffer;

/* Empty when zeroed. */
typedef struct {
    BASE_ARRAY(state_date_buffer) buffers;
    size_t recent; /* the date buffer that was last used */
    size_t entry_count;
    base_arena memory;
} state_batch;

void state_batch_add(state_batch *batch, base_date date, base_bytes key,
                     const state_change *change);
/* Adds a value that is not a change. No key may equal another one followed by zero bytes. */
void state_batch_add_bytes(state_batch *batch, base_date date, base_bytes key, base_bytes value);

/* The batch's memory, including what the sort will need. */
static inline size_t state_batch_bytes(const state_batch *batch)
{
    return batch->memory.held_bytes + 3 * batch->entry_count * sizeof(state_entry);
}

/* Sorts by key, and keeps the order of arrival among equal keys. */
void state_date_buffer_sort(state_date_buffer *buffer);

/* Splits an entry into its key and a reader at its value. */
static inline base_bytes state_entry_key(const state_entry *entry, base_reader *value)
{
    uint32_t size;
    memcpy(&size, entry->data, sizeof size);
    *value = base_reader_of((base_bytes){entry->data + sizeof size, size});
    return base_read_sized(value);
}

typedef struct {
    base_bytes key, value;
    bool last; /* it is the last entry of its key */
} state_buffered_entry;

/* For going through a sorted date buffer in order. */
static inline state_buffered_entry state_date_buffer_read(const state_date_buffer *buffer,
                                                          size_t index)
{
    enum {
        PREFETCH_ENTRIES = 12
    };
    const state_entry *entries = buffer->entries.items;
    size_t count = buffer->entries.count;
    /* Sorting scatters the reads over the batch's memory, so prefetch. */
    const uint8_t *soon = entries[BASE_MIN(index + PREFETCH_ENTRIES, count - 1)].data;
    __builtin_prefetch(soon);
    __builtin_prefetch(soon + 64);
    __builtin_prefetch(soon + 128);
    base_reader rest, ignored;
    base_bytes key = state_entry_key(&entries[index], &rest);
    return (state_buffered_entry){
        key, base_read_bytes(&rest, base_reader_left(&rest)),
        index + 1 == count ||
            !base_bytes_equal(key, state_entry_key(&entries[index + 1], &ignored))};
}

void state_batch_free(state_batch *batch);

#endif
