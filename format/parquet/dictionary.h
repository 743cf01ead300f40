/* Finds the distinct values of a column chunk, if there are few enough to be worth a dictionary.
 * The same object is reused for every column, so memory does not grow with the table's width.
 * Confined to one thread at a time. */
#ifndef FORMAT_PARQUET_DICTIONARY_H
#define FORMAT_PARQUET_DICTIONARY_H

#include "base/buffer.h"

/* Empty when zeroed. */
typedef struct {
    base_buffer entries; /* in the PLAIN encoding */
    size_t count;
    unsigned bits;     /* in an index */
    uint16_t *indexes; /* for each value, its entry */
    size_t capacity;
    struct format_slot *slots;
} format_dictionary;

/* Takes `count` values in the PLAIN encoding. False if a dictionary is not worth it. */
bool format_dictionary_build(format_dictionary *dictionary, base_bytes values, size_t count,
                             size_t width);
void format_dictionary_free(format_dictionary *dictionary);

#endif
