/* world/shard/requests.h: from a gateway's bytes to a player's queue, and from there to a handler. A handler never
 * sees bytes: a new message is one route. */
#pragma once
#include "world/shard/player.h"

enum { REQUESTS_PER_TICK = 10, PLAYER_QUEUE_FIRST = 128, PLAYER_QUEUE_MAX = 32 << 10 };

struct request {
    struct player *player; /* It has an entity, and is connected. */
    uint32_t seq;
    const void *message; /* Of the route's type. Gone when the handler returns. */
    struct span encoded;
};

enum request_result {
    REQUEST_TAKEN, /* Done or refused. With no reply yet, the next Tick's ack tells the client so. */
    REQUEST_WAITS, /* Nothing was done: it stays first in the queue, for the next tick. */
};

struct route {
    const ProtobufCMessageDescriptor *type;
    enum request_result (*handle)(const struct request *request);
};

struct shard;
void requests_receive(struct shard *shard, const struct gateway *gateway, const struct frame *frame);

/* Takes this tick's requests from one player's queue. */
void requests_take(struct player *player);
