/* A binary min-heap of indices, for merging sorted inputs. It is inline so that the comparison is
 * too. */
#ifndef BASE_HEAP_H
#define BASE_HEAP_H

#include "base/buffer.h"

/* Empty when zeroed. The least is items[0], and the children of i are at 2i + 1 and 2i + 2. */
typedef BASE_ARRAY(size_t) base_heap;

typedef bool base_precedes(const void *context, size_t item, size_t other);

BASE_INLINE void base_heap_push(base_heap *heap, size_t item, base_precedes *precedes,
                                const void *context)
{
    size_t at = heap->count;
    BASE_PUSH(heap, item);
    for (; at > 0 && precedes(context, item, heap->items[(at - 1) / 2]); at = (at - 1) / 2) {
        heap->items[at] = heap->items[(at - 1) / 2];
    }
    heap->items[at] = item;
}

/* Restores the order after the first item's key has advanced or, unless it `stays`, removes that
 * item. */
BASE_INLINE void base_heap_settle(base_heap *heap, bool stays, base_precedes *precedes,
                                  const void *context)
{
    size_t *items = heap->items, item = items[stays ? 0 : --heap->count], at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && precedes(context, items[child + 1], items[child]);
        if (!precedes(context, items[child], item)) {
            break;
        }
        items[at] = items[child];
    }
    items[at] = item;
}

#endif
