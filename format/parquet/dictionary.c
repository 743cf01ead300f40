#include "format/parquet/dictionary.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "format/parquet/plain.h"

enum {
    ENTRIES_MAX = 1 << 15,
    ENTRY_BYTES_MAX = 1 << 20,
};

struct format_slot {
    uint32_t offset; /* of the entry's first appearance among the values */
    uint16_t number; /* one more than its index; zero in a free slot */
    uint16_t tag;    /* more of its hash, which spares most comparisons */
};

typedef struct {
    base_bytes values;
    size_t count;
    size_t entries_max;
    size_t slot_mask;
    size_t sample; /* how many values are seen before a hopeless column is given up */
} attempt;

/* Among n values drawn from k distinct ones, about n * n / 2k are repeats. The sample is sized to
 * show 16 repeats if the column just fits a dictionary. With fewer than half of those, the column
 * is given up early. */
enum {
    SAMPLE_REPEATS = 16
};

static size_t sample_size(size_t entries_max)
{
    size_t sample = 16;
    while (sample * sample < 2 * SAMPLE_REPEATS * entries_max) {
        sample += sample / 4;
    }
    return sample;
}

/* Always inlined, so that a constant width turns the hash and the comparison into a few steps. */
static inline __attribute__((always_inline)) bool index_values(format_dictionary *dictionary,
                                                               attempt plan, size_t width)
{
    const uint8_t *at = plan.values.data;
    for (size_t i = 0, size; i < plan.count; i++, at += size) {
        size = format_plain_size(at, width);
        if (size > ENTRY_BYTES_MAX) {
            return false;
        }
        uint64_t hash = XXH3_64bits(at, size);
        uint16_t tag = (uint16_t)(hash >> 48);
        struct format_slot *slot = &dictionary->slots[hash & plan.slot_mask];
        /* An earlier value is followed by at least `size` bytes, whatever its own size. */
        while (slot->number &&
               (slot->tag != tag || memcmp(plan.values.data + slot->offset, at, size) != 0)) {
            slot = &dictionary->slots[++hash & plan.slot_mask];
        }
        if (!slot->number) {
            if (dictionary->count == plan.entries_max ||
                dictionary->entries.size + size > ENTRY_BYTES_MAX ||
                (i >= plan.sample && i - dictionary->count < SAMPLE_REPEATS / 2)) {
                return false;
            }
            base_buffer_append(&dictionary->entries, at, size);
            *slot = (struct format_slot){(uint32_t)(at - plan.values.data),
                                         (uint16_t)++dictionary->count, tag};
        }
        dictionary->indexes[i] = slot->number - 1;
    }
    return true;
}

static attempt prepare(format_dictionary *dictionary, base_bytes values, size_t count)
{
    attempt plan = {values, count, .entries_max = BASE_MIN(count / 2, ENTRIES_MAX)};
    size_t slot_count = 16;
    while (slot_count < 2 * plan.entries_max) {
        slot_count *= 2;
    }
    plan.slot_mask = slot_count - 1;
    plan.sample = sample_size(plan.entries_max);
    if (dictionary->capacity < count) {
        dictionary->capacity = count;
        dictionary->indexes = base_realloc(dictionary->indexes, count, sizeof(uint16_t));
        dictionary->slots = base_realloc(dictionary->slots, slot_count, sizeof(struct format_slot));
    }
    memset(dictionary->slots, 0, slot_count * sizeof *dictionary->slots);
    dictionary->entries.size = dictionary->count = 0;
    return plan;
}

bool format_dictionary_build(format_dictionary *dictionary, base_bytes values, size_t count,
                             size_t width)
{
    if (count == 0 || values.size > UINT32_MAX) {
        return false;
    }
    attempt plan = prepare(dictionary, values, count);
    bool indexed = width == 4    ? index_values(dictionary, plan, 4)
                   : width == 8  ? index_values(dictionary, plan, 8)
                   : width == 12 ? index_values(dictionary, plan, 12)
                                 : index_values(dictionary, plan, width);
    for (dictionary->bits = 1; (size_t)1 << dictionary->bits < dictionary->count;) {
        dictionary->bits++;
    }
    return indexed && dictionary->entries.size + count * dictionary->bits / 8 < values.size;
}

void format_dictionary_free(format_dictionary *dictionary)
{
    base_buffer_free(&dictionary->entries);
    free(dictionary->indexes);
    free(dictionary->slots);
    *dictionary = (format_dictionary){0};
}
