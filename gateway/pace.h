/* gateway/pace.h: when a gateway reads, passes on and writes. Its cost is wake-ups and writes, so it rations both.
 *
 * Requests only count at the shards' next tick, which falls at the same instant in every process (node_now_us()). A
 * busy gateway therefore sleeps through the tick unless a server speaks, wakes twice near its end to read, and passes
 * everything on in one batch. When it cannot write as fast as news comes, it goes back to its loop now and then, so
 * that requests still make their tick, and answers overtake the Ticks that wait (outbox.h). */
#pragma once
#include "common/node.h"
#include "gateway/gateway.h"

struct pace {
    struct node *node;
    struct gateway *gateway;
    void (*flush_transports)(void *context);
    void *context;

    uint64_t bytes_in, heard_us;
    uint64_t tick_us; /* The shards' tick that requests are being gathered for. */
};

/* For the node's hooks of the same names. */
void pace_before_flush(struct pace *pace);
void pace_after_flush(struct pace *pace);
