/* proto/client/owned.h: memory and messages that the library keeps. */
#pragma once
#include "proto/frame.h"

#include <stdlib.h>

static inline void *allocated(void *memory) {
    if (!memory) abort();
    return memory;
}

static inline struct buffer message_bytes(const ProtobufCMessage *message) {
    struct buffer bytes = {0};
    protobuf_c_message_pack(message, buffer_extend(&bytes, protobuf_c_message_get_packed_size(message)));
    return bytes;
}

static inline void *message_copy(const ProtobufCMessage *message) {
    struct buffer bytes = message_bytes(message);
    void *copy = allocated(protobuf_c_message_unpack(message->descriptor, NULL, bytes.size, bytes.data));
    buffer_free(&bytes);
    return copy;
}

/* NULL is fine. */
static inline void message_free(const void *message) {
    protobuf_c_message_free_unpacked((ProtobufCMessage *)message, NULL);
}
