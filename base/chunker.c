#include "base/chunker.h"

#define BATCH_BYTES BASE_MIB

static bool pass_on(void *context, base_error *err)
{
    base_chunker *chunker = context;
    base_chunks *chunks = &chunker->leaving;
    const uint8_t *data = chunks->entries.data;
    size_t start = 0;
    bool ok = true;
    BASE_EACH (chunk, &chunks->bounds) {
        base_reader last = {data + chunk->last_key_at, data + chunk->end};
        ok = ok && chunker->take(chunker->context, base_read_sized(&last),
                                 (base_bytes){data + start, chunk->end - start}, err);
        start = chunk->end;
    }
    chunks->entries.size = chunks->bounds.count = 0;
    return ok;
}

static void end_chunk(base_chunker *chunker)
{
    chunker->chunk_at = chunker->filling.entries.size;
    BASE_PUSH(&chunker->filling.bounds, {chunker->last_key_at, chunker->chunk_at});
}

static bool hand_over(base_chunker *chunker, base_error *err)
{
    if (!base_async_wait(&chunker->async, err)) {
        return false;
    }
    base_chunks emptied = chunker->leaving;
    chunker->leaving = chunker->filling;
    chunker->filling = emptied;
    chunker->chunk_at = 0;
    return true;
}

bool base_chunker_put(base_chunker *chunker, base_bytes key, base_bytes value, base_error *err)
{
    base_buffer *entries = &chunker->filling.entries;
    chunker->last_key_at = entries->size;
    base_buffer_entry(entries, key, value);
    base_buffer_expect_more(entries);
    if (entries->size - chunker->chunk_at < chunker->chunk_bytes) {
        return true;
    }
    end_chunk(chunker);
    if (entries->size < BATCH_BYTES) {
        return true;
    }
    if (!hand_over(chunker, err)) {
        return false;
    }
    base_async_start(&chunker->async, pass_on, chunker);
    return true;
}

bool base_chunker_flush(base_chunker *chunker, base_error *err)
{
    if (chunker->filling.entries.size > chunker->chunk_at) {
        end_chunk(chunker);
    }
    return hand_over(chunker, err) && pass_on(chunker, err);
}

static void free_chunks(base_chunks *chunks)
{
    base_buffer_free(&chunks->entries);
    free(chunks->bounds.items);
}

void base_chunker_free(base_chunker *chunker)
{
    base_async_free(&chunker->async);
    free_chunks(&chunker->filling);
    free_chunks(&chunker->leaving);
    *chunker = (base_chunker){0};
}
