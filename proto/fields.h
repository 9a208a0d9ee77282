/* proto/fields.h: steps through a protobuf message where it lies, for readers that want only a few of its fields. */
#pragma once
#include "proto/frame.h"

struct field {
    uint64_t number;
    uint64_t value;    /* Of a number. */
    struct span bytes; /* Of a string, a message or a packed list; empty for a number. */
};

static inline bool varint_take(struct span *bytes, uint64_t *value) {
    *value = 0;
    const uint8_t *byte;
    for (unsigned shift = 0; shift < 64 && (byte = span_take(bytes, 1)); shift += 7) {
        *value |= (uint64_t)(*byte & 127) << shift;
        if (*byte < 128) return true;
    }
    return false;
}

/* False at the end, and where the message is malformed. */
static inline bool field_take(struct span *message, struct field *field) {
    uint64_t key, size = 0;
    if (!varint_take(message, &key)) return false;
    *field = (struct field){.number = key >> 3};
    switch (key & 7) {
    case PROTOBUF_C_WIRE_TYPE_VARINT: return varint_take(message, &field->value);
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        if (!varint_take(message, &size)) return false;
        field->bytes = (struct span){span_take(message, size), size};
        return field->bytes.data;
    case PROTOBUF_C_WIRE_TYPE_64BIT: size = sizeof(uint64_t); break;
    case PROTOBUF_C_WIRE_TYPE_32BIT: size = sizeof(uint32_t); break;
    default: return false;
    }
    const uint8_t *fixed = span_take(message, size);
    if (fixed) memcpy(&field->value, fixed, size);
    return fixed;
}
