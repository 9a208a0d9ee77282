#include "common/arena.h"

static void *take(void *context, size_t size) {
    struct arena *arena = context;
    if (size > sizeof arena->memory - arena->used) return NULL;
    void *memory = arena->memory + arena->used;
    arena->used += roundup(size, _Alignof(max_align_t));
    return memory;
}

static void keep(void *context UNUSED, void *memory UNUSED) {}

void *arena_decode(struct arena *arena, const ProtobufCMessageDescriptor *type, const uint8_t *bytes, size_t size) {
    arena->used = 0;
    return protobuf_c_message_unpack(type, &(ProtobufCAllocator){take, keep, arena}, size, bytes);
}
