/* Allocation and growable arrays. Running out of memory ends the process, which the state survives
 * like any other crash, so no caller checks for it. Release everything here with free(). */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <stddef.h>
#include <stdlib.h>

#include "base/error.h"

#define BASE_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define BASE_MIN(a, b) ((a) < (b) ? (a) : (b))
#define BASE_MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for comparison functions. */
#define BASE_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#define BASE_KIB ((size_t)1 << 10)
#define BASE_MIB ((size_t)1 << 20)

/* Zeroed, and never NULL. */
void *base_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *base_realloc(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
char *base_strdup(const char *text) __attribute__((returns_nonnull));
char *base_format(const char *format, ...) BASE_PRINTF(1, 2) __attribute__((returns_nonnull));

/* An array that is empty when zeroed. Growing it moves its items. */
#define BASE_ARRAY(type)                                                                           \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

/* Appends an item, which may be a compound literal, and yields its address. */
#define BASE_PUSH(array, ...)                                                                      \
    ({                                                                                             \
        __typeof__(*(array)->items) pushed_ = __VA_ARGS__;                                         \
        if ((array)->count == (array)->capacity) {                                                 \
            (array)->capacity = (array)->capacity ? 2 * (array)->capacity : 8;                     \
            (array)->items = base_realloc((array)->items, (array)->capacity, sizeof pushed_);      \
        }                                                                                          \
        (array)->items[(array)->count] = pushed_;                                                  \
        &(array)->items[(array)->count++];                                                         \
    })

/* Points `item` at each element in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define BASE_EACH(item, array)                                                                     \
    for (__typeof__(&*(array)->items) item = (array)->items;                                       \
         (item) && (item) < (array)->items + (array)->count; (item)++)

/* Keeps, in order, the elements for which `condition` holds with `item` pointing at them. */
#define BASE_KEEP(item, array, condition)                                                          \
    do {                                                                                           \
        size_t kept_ = 0;                                                                          \
        BASE_EACH (item, array) {                                                                  \
            if (condition) {                                                                       \
                (array)->items[kept_++] = *(item);                                                 \
            }                                                                                      \
        }                                                                                          \
        (array)->count = kept_;                                                                    \
    } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

#define BASE_SORT(array, compare)                                                                  \
    ((array)->count ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare)       \
                    : (void)0)

/* Owns its strings. */
typedef BASE_ARRAY(char *) base_strings;

/* The index of `text`, or -1. */
ptrdiff_t base_strings_find(const base_strings *strings, const char *text);
void base_strings_sort(base_strings *strings);
void base_strings_free(base_strings *strings);

#endif
