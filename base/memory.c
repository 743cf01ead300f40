#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void *granted(void *memory)
{
    if (!memory) {
        base_panic(__FILE__, __LINE__, "out of memory");
    }
    return memory;
}

void *base_alloc(size_t count, size_t size)
{
    return granted(calloc(BASE_MAX(count, 1), size));
}

void *base_realloc(void *memory, size_t count, size_t size)
{
    return granted(reallocarray(memory, BASE_MAX(count, 1), size));
}

char *base_strdup(const char *text)
{
    return granted(strdup(text));
}

char *base_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return granted(length < 0 ? NULL : text);
}

ptrdiff_t base_strings_find(const base_strings *strings, const char *text)
{
    BASE_EACH (item, strings) {
        if (strcmp(*item, text) == 0) {
            return item - strings->items;
        }
    }
    return -1;
}

static int compare_strings(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void base_strings_sort(base_strings *strings)
{
    BASE_SORT(strings, compare_strings);
}

void base_strings_free(base_strings *strings)
{
    BASE_EACH (item, strings) {
        free(*item);
    }
    free(strings->items);
    *strings = (base_strings){0};
}
