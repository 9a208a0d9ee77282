/* common/link.h: makes a reliable stream of frames between two servers out of a channel that loses messages.
 *
 * Frames gather into a batch until the link is flushed. Batches are numbered, kept until the peer acknowledges them,
 * and sent again after a gap, so every frame arrives once and in order, or the link is declared broken. A broken link
 * is never mended: both sides drop it, and agree afresh over a new one. Owns no socket and no clock. */
#pragma once
#include "common/role.h"
#include "proto/frame.h"

enum {
    LINK_UNACKED_MAX = 256 << 20,
    LINK_QUIET_TICKS = 60,   /* The channel is suspect, and worth opening anew. */
    LINK_BROKEN_TICKS = 300, /* Counted in our own ticks, so that our own stall blames nobody else. */
};

struct link_head {
    uint32_t protocol; /* Stays first in every version. */
    uint32_t sender;
    uint32_t number; /* Of this batch; in a message without frames, of the last batch sent. */
    uint32_t ack;
    uint32_t flags;
};

enum link_flag {
    LINK_GAP = 1,     /* Send again all after `ack`. */
    LINK_HEARD = 2,   /* The sender has heard from us, so this is no new link. */
    LINK_UNKNOWN = 4, /* The sender has dropped this link. */
};

struct link {
    enum role role; /* The peer's. */
    uint32_t peer, self;
    void *user;                                                          /* The core's. */
    bool (*transmit)(struct link *link, const void *bytes, size_t size); /* False if it must be tried later. */

    bool is_gathering; /* While it is, a flush leaves the open batch alone, unless link_send() has added to it. */
    bool is_pressing;
    struct buffer open; /* The batch being filled. */
    struct link_batch *unacked, *unsent;
    size_t unacked_bytes;
    uint32_t sealed, sent, received;
    uint32_t ticks_unheard, ticks_unspoken, ticks_since_gap_report;
    bool owes_ack, saw_gap, heard, broken;
};

/* Room for the body of one frame, which the caller fills before the link is used again. */
uint8_t *link_append(struct link *link, uint32_t id, size_t size);
void link_send(struct link *link, uint32_t id, const ProtobufCMessage *message);
void link_flush(struct link *link);

/* Returns the frames of a message that is next in order, and none for any other. */
struct span link_receive(struct link *link, const uint8_t *bytes, size_t size);

/* Call 20 times a second: it acknowledges, probes, and sets `broken`. */
void link_tick(struct link *link);

/* Whether the peer has everything. */
bool link_is_settled(const struct link *link);

void link_free(struct link *link);
