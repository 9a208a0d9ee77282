/* proto/client/messages.c: msg ids and their types. The table is made from the .proto files by list-messages. */
#include "proto/client/client.h"
#include "proto/client/message_types.h"

static const uint32_t ID_COUNT = sizeof message_types / sizeof(void *);

const ProtobufCMessageDescriptor *gh_message_type(uint32_t id) {
    return id < ID_COUNT ? message_types[id] : NULL;
}

uint32_t gh_message_id(const ProtobufCMessageDescriptor *type) {
    for (uint32_t id = 0; id < ID_COUNT; id++)
        if (message_types[id] == type) return id;
    return 0;
}

const void *gh_event_message(const struct gh_event *event, const ProtobufCMessageDescriptor *type) {
    return event->message && event->message->descriptor == type ? event->message : NULL;
}
