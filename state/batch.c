#include "state/batch.h"

enum {
    DIGIT_BYTES = sizeof(uint64_t),
    FEW_ENTRIES = 24,
};

static state_date_buffer *buffer_for(state_batch *batch, base_date date)
{
    if (batch->recent < batch->buffers.count && batch->buffers.items[batch->recent].date == date) {
        return &batch->buffers.items[batch->recent];
    }
    for (batch->recent = batch->buffers.count; batch->recent--;) {
        if (batch->buffers.items[batch->recent].date == date) {
            return &batch->buffers.items[batch->recent];
        }
    }
    batch->recent = batch->buffers.count;
    return BASE_PUSH(&batch->buffers, {date});
}

/* Returns where the value goes. */
static uint8_t *start_entry(state_batch *batch, base_date date, base_bytes key, size_t value_room)
{
    uint8_t *data = base_arena_reserve(&batch->memory,
                                       sizeof(uint32_t) + BASE_VARINT_MAX + key.size + value_room);
    base_arena_expect_more(&batch->memory);
    state_date_buffer *buffer = buffer_for(batch, date);
    BASE_PUSH(&buffer->entries, {base_bytes_digits(key, 0), data});
    buffer->longest_key = BASE_MAX(buffer->longest_key, key.size);
    batch->entry_count++;
    return base_sized_write(data + sizeof(uint32_t), key);
}

static void end_entry(state_batch *batch, const uint8_t *end)
{
    size_t total = (size_t)(end - batch->memory.next);
    uint32_t size = (uint32_t)(total - sizeof size);
    memcpy(base_arena_take(&batch->memory, total), &size, sizeof size);
}

void state_batch_add(state_batch *batch, base_date date, base_bytes key, const state_change *change)
{
    uint8_t *value = start_entry(batch, date, key, state_change_room(change));
    end_entry(batch, state_change_write(change, value));
}

void state_batch_add_bytes(state_batch *batch, base_date date, base_bytes key, base_bytes value)
{
    uint8_t *at = start_entry(batch, date, key, value.size);
    end_entry(batch, mempcpy(at, value.data, value.size));
}

static void insertion_sort(state_entry *entries, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        state_entry moved = entries[i];
        size_t at = i;
        for (; at && entries[at - 1].digits > moved.digits; at--) {
            entries[at] = entries[at - 1];
        }
        entries[at] = moved;
    }
}

/* Least significant byte first, passing over the bytes in which no two entries differ. */
static void radix_sort(state_entry *entries, state_entry *spare, size_t count)
{
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++) {
        differing |= entries[i].digits ^ entries[0].digits;
    }
    state_entry *from = entries, *to = spare;
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if (!(differing >> shift & 0xff)) {
            continue;
        }
        size_t starts[257] = {0};
        for (size_t i = 0; i < count; i++) {
            starts[(from[i].digits >> shift & 0xff) + 1]++;
        }
        for (size_t byte = 1; byte < 256; byte++) {
            starts[byte] += starts[byte - 1];
        }
        for (size_t i = 0; i < count; i++) {
            to[starts[from[i].digits >> shift & 0xff]++] = from[i];
        }
        state_entry *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != entries) {
        memcpy(entries, from, count * sizeof *entries);
    }
}

/* Loads the digits at `depth`, and tells whether any key reaches that far. */
static bool load_digits(state_entry *entries, size_t count, size_t depth)
{
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        base_reader value;
        base_bytes key = state_entry_key(&entries[i], &value);
        entries[i].digits = base_bytes_digits(key, depth);
        any |= key.size > depth;
    }
    return any;
}

/* Short keys are padded with zeros. That is harmless, since no key is another one followed by
 * zeros. */
static void sort_from(state_entry *entries, state_entry *spare, size_t count, size_t depth,
                      size_t longest_key)
{
    if (count <= FEW_ENTRIES) {
        insertion_sort(entries, count);
    } else {
        radix_sort(entries, spare, count);
    }
    depth += DIGIT_BYTES;
    for (size_t first = 0, end; depth < longest_key && first < count; first = end) {
        for (end = first + 1; end < count && entries[end].digits == entries[first].digits; end++) {
        }
        if (end - first > 1 && load_digits(entries + first, end - first, depth)) {
            sort_from(entries + first, spare, end - first, depth, longest_key);
        }
    }
}

void state_date_buffer_sort(state_date_buffer *buffer)
{
    state_entry *spare = base_realloc(NULL, buffer->entries.count, sizeof *spare);
    sort_from(buffer->entries.items, spare, buffer->entries.count, 0, buffer->longest_key);
    free(spare);
}

void state_batch_free(state_batch *batch)
{
    BASE_EACH (buffer, &batch->buffers) {
        free(buffer->entries.items);
    }
    free(batch->buffers.items);
    base_arena_free(&batch->memory);
    *batch = (state_batch){0};
}
