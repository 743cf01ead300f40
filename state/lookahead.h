/* Looks up the heads of a date's keys ahead of the fold, on four threads. Few keys among many heads
 * cost a read each, and those reads are most of closing a date. Only its owner may call it. */
#ifndef STATE_LOOKAHEAD_H
#define STATE_LOOKAHEAD_H

#include "base/async_task.h"
#include "state/rocksdb/merge.h"

typedef struct {
    base_async_task async;
    state_merge heads;
    base_buffer keys, found; /* sized keys; sized keys and heads */
    base_reader unsought;
} state_lookup_batch;

/* Zero it, add the journal's runs to `keys` and the layers to each lookup batch's `heads`, and
 * start it. It must not move. */
typedef struct {
    state_merge keys;
    state_lookup_batch batches[4];
    size_t turn;
    base_reader found; /* what is left of that lookup batch's */
} state_lookahead;

BASE_MUST_USE bool state_lookahead_start(state_lookahead *ahead, base_error *err);
/* The key must be among `keys`, and above the last one. *head lasts until the next call. */
BASE_MUST_USE bool state_lookahead_find(state_lookahead *ahead, base_bytes key, base_bytes *head,
                                        base_error *err);
void state_lookahead_free(state_lookahead *ahead);

#endif
