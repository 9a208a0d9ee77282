/* proto/buffer.h: a growing run of bytes. A zeroed buffer is empty and ready; running out of memory aborts. */
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct buffer {
    uint8_t *data;
    size_t size, capacity;
};

void buffer_grow(struct buffer *buffer, size_t room);

/* Returns where the next `room` bytes go, without counting them. Earlier pointers into the buffer may dangle. */
static inline uint8_t *buffer_reserve(struct buffer *buffer, size_t room) {
    if (!buffer->data || buffer->capacity - buffer->size < room) buffer_grow(buffer, room);
    return buffer->data + buffer->size;
}

/* As buffer_reserve(), and counts the bytes. */
static inline uint8_t *buffer_extend(struct buffer *buffer, size_t size) {
    uint8_t *at = buffer_reserve(buffer, size);
    buffer->size += size;
    return at;
}

static inline void buffer_append(struct buffer *buffer, const void *bytes, size_t size) {
    if (size) memcpy(buffer_extend(buffer, size), bytes, size);
}

/* Appends text. A NUL follows it, uncounted, so `data` can be used as a string. */
void buffer_printf(struct buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Removes bytes from the front. A large buffer that this empties gives its memory back. */
void buffer_consume(struct buffer *buffer, size_t size);

void buffer_free(struct buffer *buffer);
