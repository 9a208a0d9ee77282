#include "proto/buffer.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_CAPACITY = 64, KEPT_CAPACITY = 2048 };

void buffer_grow(struct buffer *buffer, size_t room) {
    size_t capacity = buffer->capacity ? buffer->capacity * 2 : FIRST_CAPACITY;
    if (capacity < buffer->size + room) capacity = buffer->size + room;
    uint8_t *data = realloc(buffer->data, capacity);
    if (!data) abort();
    buffer->data = data;
    buffer->capacity = capacity;
}

void buffer_printf(struct buffer *buffer, const char *format, ...) {
    va_list values, again;
    va_start(values, format);
    va_copy(again, values);
    char *at = (char *)buffer_reserve(buffer, 1);
    size_t room = buffer->capacity - buffer->size;
    size_t size = (size_t)vsnprintf(at, room, format, values);
    if (size >= room) vsnprintf((char *)buffer_reserve(buffer, size + 1), size + 1, format, again);
    buffer->size += size;
    va_end(again);
    va_end(values);
}

void buffer_consume(struct buffer *buffer, size_t size) {
    assert(size <= buffer->size);
    buffer->size -= size;
    if (buffer->size) memmove(buffer->data, buffer->data + size, buffer->size);
    if (!buffer->size && buffer->capacity > KEPT_CAPACITY) buffer_free(buffer);
}

void buffer_free(struct buffer *buffer) {
    free(buffer->data);
    *buffer = (struct buffer){0};
}
