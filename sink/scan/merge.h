/* Merges the closed and opened rows of consecutive dates, key by key, and finds rows that do not
 * pair up. Each input is a layer: a date, or several that were merged before. It has the earlier
 * rows that it closes, and the rows that it leaves open. How the dates are grouped into layers
 * changes neither the result nor the faults found. Confined to one thread at a time. */
#ifndef SINK_SCAN_MERGE_H
#define SINK_SCAN_MERGE_H

#include "base/heap.h"
#include "sink/scan/version_reader.h"

typedef enum {
    SINK_BREAK_UNOPENED, /* a row closes that is not open */
    SINK_BREAK_CROSSED,  /* a row opens while its key has an open one */
    SINK_BREAK_ALTERED,  /* a row closes with other values than it opened with */
} sink_break_kind;

typedef struct {
    sink_break_kind kind;
    base_date date;  /* where it shows */
    base_date since; /* the first date that may be at fault */
    const schema_value *values;
} sink_break;

/* What a date does wrong, as the rest of a sentence. */
const char *sink_break_text(sink_break_kind kind);

typedef struct {
    const sink_read_schema *schema;
    /* For each column, the first date whose values compare with later ones: from then on it has
     * been there, and has only widened. */
    base_date *stable_since;
    /* If set, breaks are reported here instead of failing the merge, and closed rows are read with
     * all their values so that those can be compared. */
    void (*report)(void *context, const sink_break *found);
    void *context;
} sink_merge_rules;

/* Whether `values` equal those of an open row, in the columns that have been stable since it
 * opened. `compared` has a flag for each column, or is NULL for all. */
bool sink_version_agrees(const sink_merge_rules *rules, const sink_version *open,
                         const schema_value *values, const bool *compared);

/* Empty when zeroed. */
typedef struct {
    const sink_merge_rules *rules;
    base_date first; /* a row that started before this may close without having opened */

    /* The result for the current key. Either may be NULL. A closed row that starts on
     * BASE_DATE_NEVER closes nothing: it says that the key must not be open before this layer. */
    const sink_version *closed, *open;
    uint64_t rows_read;
    base_date failed; /* after a failure, the date that caused it or BASE_DATE_NEVER */

    sink_version_reader *readers; /* each layer's closed, then its opened */
    size_t reader_count;
    base_heap heap;             /* the readers at later keys */
    sink_version_reader **hits; /* those at this key */
    size_t hit_count;
    sink_version absent_row;
} sink_merge;

/* Borrows the rules and the layers, which come oldest first. */
void sink_merge_init(sink_merge *merge, const sink_merge_rules *rules, base_date first,
                     const sink_date_files *layers, size_t count);
BASE_MUST_USE bool sink_merge_next(sink_merge *merge, bool *found, base_error *err);
void sink_merge_free(sink_merge *merge);

#endif
