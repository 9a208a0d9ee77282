/* common/arena.h: decodes protobuf messages without malloc, in a fixed amount of memory. */
#pragma once
#include "common/base.h"

#include <protobuf-c/protobuf-c.h>

struct arena {
    size_t used;
    _Alignas(max_align_t) uint8_t memory[64 << 10];
};

/* NULL if the bytes are malformed or need more than the arena. The message lasts until the arena's next use. */
void *arena_decode(struct arena *arena, const ProtobufCMessageDescriptor *type, const uint8_t *bytes, size_t size);
