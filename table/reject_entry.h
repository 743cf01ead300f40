/* How the journal stores unreadable records. Numbers in a key are big-endian.
 *
 *     key      topic's hash (4)  partition (4)  offset (8)  kind (1)
 *     reject   sized topic, sized cause, zigzag timestamp
 *     record   the same, then the Kafka key, the value and the headers
 *     marks    JSON: the partition's topic, marks, lane and flat
 *
 * A Kafka key or value is a byte that says whether there is one, and its sized bytes. Each header
 * is a sized name and a sized value.
 *
 * Rejects and marks are on the shelf STATE_REJECTS. Each record is under its reject's key on
 * STATE_REJECT_CONTENTS, unless the table has `exclude`. Confined to the intake's thread. */
#ifndef TABLE_REJECT_ENTRY_H
#define TABLE_REJECT_ENTRY_H

#include "table/ingest_context.h"

typedef struct {
    base_bytes topic, cause;
    state_place place;
    int64_t timestamp_ms;
} consumer_reject;

/* The two sets of marks are filed under the streak's first offset, ahead of its records. */
typedef enum {
    CONSUMER_ENTRY_MARKS_BEFORE = 1,
    CONSUMER_ENTRY_MARKS_AFTER,
    CONSUMER_ENTRY_RECORD,
} consumer_entry_kind;

/* Borrows from the bytes that it was read from, and must not move. */
typedef struct {
    consumer_entry_kind kind;
    base_bytes key, value;
    consumer_reject reject; /* has only its place, unless it is a record */
    bool is_whole;          /* else `record` has only its offset and timestamp */
    consumer_record record;
    base_reader headers;
} consumer_entry;

/* Each adds to the intake's batch. */
void consumer_entry_add_marks(consumer_intake *intake, const consumer_partition *partition,
                              consumer_entry_kind kind);
void consumer_entry_add_reject(consumer_intake *intake, const consumer_reject *reject);
void consumer_entry_add_content(consumer_intake *intake, const consumer_reject *reject,
                                const consumer_record *record);
/* Moves the batch to the journal if it has grown large. */
BASE_MUST_USE bool consumer_entries_spill(consumer_intake *intake, state_ledger *ledger,
                                          base_error *err);

/* Adds both shelves to an empty merge, which can still read them after they are dropped. */
BASE_MUST_USE bool consumer_entries_read(const state_ledger *ledger, state_merge *merge,
                                         base_error *err);
void consumer_entries_drop(state_ledger *ledger);

/* Moves to an entry at that place, in either direction, or sets the kind to zero. */
BASE_MUST_USE bool consumer_entry_find(state_merge *merge, state_place place,
                                       consumer_entry_kind kind, consumer_entry *out,
                                       base_error *err);
/* Moves to the next entry, or sets its kind to zero. */
BASE_MUST_USE bool consumer_entry_next(state_merge *merge, consumer_entry *out, base_error *err);

#endif
