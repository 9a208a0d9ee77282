/* Apart from cast.c, as the gateway and the shard each have a `struct gateway`. */
#include "tests/races/cast.h"

#include "gateway/outbox.h"

#include <sodium.h>

static struct gateway *gateway_of(struct core *core) {
    return CONTAINER_OF(core, struct gateway, core);
}

static void stop_listening(void *context UNUSED) {}

static void release_outbox(struct core *core) {
    outbox_release(gateway_of(core), UINT32_MAX);
}

static void free_gateway(struct core *core) {
    gateway_free(gateway_of(core));
}

struct part cast_gateway(const struct settings *settings, struct store *store) {
    struct gateway *gateway = gateway_new(settings, store, (struct gateway_io){randombytes_buf, stop_listening}, 64);
    return (struct part){&gateway->core, release_outbox, free_gateway};
}

void cast_accept(struct core *gateway, struct connection *connection) {
    session_accept(gateway_of(gateway), connection);
}

bool cast_is_placing(struct core *gateway) {
    return gateway_of(gateway)->unplaced != NULL;
}
