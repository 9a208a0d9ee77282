/* proto/frame.h: frames, as they travel between client and gateway and inside the batches between servers:
 *
 *   u32le body size | u32le msg_id | u32le seq | body */
#pragma once
#include "proto/buffer.h"

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are copied to and from the wire as they are");

enum {
    PROTOCOL_VERSION = 1,
    FRAME_HEADER = 12,
    REQUEST_MAX = 4 << 10, /* The three limits count the body. */
    LOGIN_MAX = 8 << 10,
    SERVER_FRAME_MAX = 2 << 20,
    CELL_SIDE = 16,
    VARINT32_MAX = 5,
};

/* Bytes that somebody else owns, read from the front. */
struct span {
    const uint8_t *data;
    size_t size;
};

struct frame {
    uint32_t size, id, seq;
    const uint8_t *body;
};

enum frame_status { FRAME_WHOLE, FRAME_PARTIAL, FRAME_TOO_LARGE };

/* Takes `size` bytes off the front; NULL, and no change, if there are fewer. */
static inline const uint8_t *span_take(struct span *span, size_t size) {
    if (span->size < size) return NULL;
    const uint8_t *taken = span->data;
    span->data += size;
    span->size -= size;
    return taken;
}

/* Takes one frame off the front if it is whole. One that is too large is known by its header, which is filled in. */
static inline enum frame_status frame_take(struct span *span, uint32_t size_max, struct frame *frame) {
    if (span->size < FRAME_HEADER) return FRAME_PARTIAL;
    memcpy(frame, span->data, FRAME_HEADER);
    if (frame->size > size_max) return FRAME_TOO_LARGE;
    if (span->size - FRAME_HEADER < frame->size) return FRAME_PARTIAL;
    frame->body = span_take(span, (size_t)FRAME_HEADER + frame->size) + FRAME_HEADER;
    return FRAME_WHOLE;
}

/* Appends a header and room for the body, which the caller fills. */
static inline uint8_t *frame_append(struct buffer *out, uint32_t id, uint32_t seq, size_t size) {
    const uint32_t header[] = {(uint32_t)size, id, seq};
    uint8_t *at = buffer_extend(out, FRAME_HEADER + size);
    memcpy(at, header, FRAME_HEADER);
    return at + FRAME_HEADER;
}

static inline void frame_append_message(struct buffer *out, uint32_t id, uint32_t seq,
                                        const ProtobufCMessage *message) {
    protobuf_c_message_pack(message, frame_append(out, id, seq, protobuf_c_message_get_packed_size(message)));
}

/* For the few protobuf fields that are written apart and joined by concatenation. Returns the end. */
static inline uint8_t *varint_put(uint8_t *at, uint32_t value) {
    for (; value > 127; value >>= 7) *at++ = (uint8_t)(value | 128);
    *at++ = (uint8_t)value;
    return at;
}

static inline ProtobufCBinaryData bytes_of(const char *text) {
    return (ProtobufCBinaryData){text ? strlen(text) : 0, (uint8_t *)text};
}
