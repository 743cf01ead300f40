/* Reads the open rows that a table's state has, in the order of the files and in their shape.
 * Confined to the thread that has the table. */
#ifndef ADMIN_INSPECT_HEADS_H
#define ADMIN_INSPECT_HEADS_H

#include "sink/scan/version_reader.h"
#include "state/chain/fold.h"
#include "state/table.h"

typedef struct {
    bool valid;
    sink_version version; /* lasts until the reader moves */
    bool *comparable;     /* for each of the shape's columns: the state has it, with that type */

    const sink_shape *shape;
    state_timeline timeline;
    state_day day;
    state_catalog catalog;
    state_fold fold;
    size_t *places; /* in the catalog, of each of the shape's columns; SIZE_MAX if it has none */
    state_merge merge;
    state_head head;
    size_t next_slot;
    base_buffer stored_key, key;
    schema_value *stored, *values;
} consumer_heads;

/* Borrows its arguments; the shape is that of the ledger's last date. BASE_HELD, here or later, if
 * the rows cannot be typed until a hold has ended. Free the reader also after a failure. */
BASE_MUST_USE bool consumer_heads_open(consumer_heads *heads, const state_ledger *ledger,
                                       const state_options *options, const sink_shape *shape,
                                       base_error *err);
/* Goes to the next row, which at first is the first, and sets `valid`. */
BASE_MUST_USE bool consumer_heads_next(consumer_heads *heads, base_error *err);
void consumer_heads_free(consumer_heads *heads);

#endif
