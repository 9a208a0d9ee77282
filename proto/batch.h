/* proto/batch.h: the two cluster messages that carry all play. They are laid out flat, so that the gateway copies
 * bytes and decodes nothing.
 *
 *   REQUESTS: struct requests_head | the client's frames
 *   OUTPUT:   struct output_head | shared bytes | for each session: struct output_record | replies | slices
 *
 * Replies are whole frames. The slices, joined, are the body of the session's Tick after its number and ack. */
#pragma once
#include <stdint.h>

/* Raised whenever servers of the old and the new kind could misread each other. */
enum { CLUSTER_PROTOCOL = 1 };

/* One queue's worth: the most that a gateway sends on for one session before the world has taken any of it. */
enum { WINDOW_REQUESTS = 64, WINDOW_BYTES = 8 << 10 };

struct requests_head {
    uint64_t uid, ticket;
};

struct output_head {
    uint32_t tick, shared_size;
};

struct output_record {
    uint64_t ticket;
    uint32_t taken; /* The highest seq taken from the player's queue. */
    uint32_t replies_size;
    uint32_t slice_count;
    uint32_t has_tick; /* There may be a Tick with no slices: an ack is news too. */
};

struct slice {
    uint32_t offset, size;
};
