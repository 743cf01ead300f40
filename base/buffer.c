#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void base_buffer_grow(base_buffer *buffer, size_t extra)
{
    BASE_ASSERT(extra < SIZE_MAX / 4 - buffer->size);
    buffer->capacity = BASE_MAX(buffer->size + extra, buffer->capacity + buffer->capacity / 2 + 64);
    buffer->data = base_realloc(buffer->data, buffer->capacity, 1);
}

void base_buffer_printf(base_buffer *buffer, const char *format, ...)
{
    for (size_t room = 64;;) {
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf((char *)base_buffer_reserve(buffer, room), room, format, arguments);
        va_end(arguments);
        BASE_ASSERT(length >= 0);
        if ((size_t)length < room) {
            buffer->size += (size_t)length;
            return;
        }
        room = (size_t)length + 1;
    }
}

void base_buffer_hex(base_buffer *buffer, base_bytes bytes)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < bytes.size; i++) {
        base_buffer_put(buffer, digits[bytes.data[i] >> 4]);
        base_buffer_put(buffer, digits[bytes.data[i] & 15]);
    }
}

char *base_buffer_text(base_buffer *buffer)
{
    *base_buffer_reserve(buffer, 1) = '\0';
    return (char *)buffer->data;
}

void base_buffer_free(base_buffer *buffer)
{
    free(buffer->data);
    *buffer = (base_buffer){0};
}

char *base_strings_join(const base_strings *strings, const char *separator)
{
    base_buffer joined = {0};
    BASE_EACH (item, strings) {
        base_buffer_printf(&joined, "%s%s", item == strings->items ? "" : separator, *item);
    }
    return base_buffer_text(&joined);
}
