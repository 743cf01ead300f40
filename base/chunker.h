/* Packs length-prefixed key-value entries into chunks. A second thread passes full chunks to a
 * callback while the next ones fill. Only its owner may call it. */
#ifndef BASE_CHUNKER_H
#define BASE_CHUNKER_H

#include "base/async_task.h"
#include "base/buffer.h"

typedef struct {
    size_t last_key_at, end;
} base_chunk_bounds;

/* Chunks, one after another. */
typedef struct {
    base_buffer entries;
    BASE_ARRAY(base_chunk_bounds) bounds;
} base_chunks;

/* Zero it, then set the first three. It must not move. */
typedef struct {
    size_t chunk_bytes; /* a chunk ends with the entry that reaches this size */
    /* Gets the chunks in order, on either thread. Nothing else may touch what it uses until
     * base_chunker_flush returns. */
    bool (*take)(void *context, base_bytes last_key, base_bytes chunk, base_error *err);
    void *context;

    size_t last_key_at, chunk_at;
    base_chunks filling, leaving;
    base_async_task async;
} base_chunker;

BASE_MUST_USE bool base_chunker_put(base_chunker *chunker, base_bytes key, base_bytes value,
                                    base_error *err);
/* Ends the last chunk, and returns when all have been taken. */
BASE_MUST_USE bool base_chunker_flush(base_chunker *chunker, base_error *err);
void base_chunker_free(base_chunker *chunker);

#endif
