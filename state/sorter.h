/* An external sort, for more entries than memory holds. It spills to runs that are never committed,
 * so read them back before the table state's next commit, which may remove them. A thread of its
 * own writes them, so leave the database alone between the first entry and the first
 * state_sorter_next. */
#ifndef STATE_SORTER_H
#define STATE_SORTER_H

#include "base/async_task.h"
#include "state/batch.h"
#include "state/rocksdb/merge.h"

/* Zero it, then set `db` and `memory_bytes`. It must not move. */
typedef struct {
    state_db *db;
    size_t memory_bytes;

    /* The current key, and its values in no particular order. They last until the sorter moves. */
    base_bytes key;
    BASE_ARRAY(base_bytes) values;

    state_batch filling, writing;
    state_runs runs;
    base_async_task writer;
    bool reading;
    state_merge merge;
} state_sorter;

BASE_MUST_USE bool state_sorter_add(state_sorter *sorter, base_bytes key, base_bytes value,
                                    base_error *err);
/* Moves to the next key. After the last there are no values. */
BASE_MUST_USE bool state_sorter_next(state_sorter *sorter, base_error *err);
/* Goes back to before the first key. */
void state_sorter_rewind(state_sorter *sorter);
void state_sorter_free(state_sorter *sorter);

#endif
