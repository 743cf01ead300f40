/* Memory that never moves and is released all at once. Confined to one thread at a time. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/buffer.h"

/* Empty when zeroed. */
typedef struct {
    struct base_block *blocks;
    uint8_t *next;
    size_t left;
    size_t held_bytes;
} base_arena;

void base_arena_grow(base_arena *arena, size_t size);

/* Room that the next base_arena_take of at most `size` will return. */
static inline uint8_t *base_arena_reserve(base_arena *arena, size_t size)
{
    if (!arena->next || arena->left < size) {
        base_arena_grow(arena, size);
    }
    return arena->next;
}

/* Prefetches the memory that later calls will hand out, since a write that misses the CPU cache
 * delays all those after it. */
static inline void base_arena_expect_more(const base_arena *arena)
{
    for (size_t ahead = 512; ahead < 704 && arena->left > 704; ahead += 64) {
        __builtin_prefetch(arena->next + ahead, 1);
    }
}

/* Unaligned and not zeroed. */
static inline uint8_t *base_arena_take(base_arena *arena, size_t size)
{
    uint8_t *taken = base_arena_reserve(arena, size);
    arena->next += size;
    arena->left -= size;
    return taken;
}

static inline base_bytes base_arena_copy(base_arena *arena, base_bytes bytes)
{
    if (bytes.size) {
        bytes.data = memcpy(base_arena_take(arena, bytes.size), bytes.data, bytes.size);
    }
    return bytes;
}

/* Aligned for any type, and zeroed. */
void *base_arena_alloc(base_arena *arena, size_t count, size_t size);
char *base_arena_text(base_arena *arena, base_bytes bytes);

/* Releases everything, and keeps the newest block for the next use. */
void base_arena_clear(base_arena *arena);
void base_arena_free(base_arena *arena);

#endif
