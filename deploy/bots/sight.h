/* deploy/bots/sight.h: the little that a play bot keeps of its view: where it stands, and what is near that it can
 * fight, take, talk to or walk through. It reads Ticks where they lie, as decoding each whole would cost thousands of
 * bots more than it costs the servers to run them. Zeroed, it sees nothing. */
#pragma once
#include "deploy/bots/swarm.h"
#include "proto/frame.h"

struct thing {
    uint64_t uid;
    uint16_t x, y;
    uint8_t kind; /* A Gh__Kind. */
    bool is_shop;
};

struct sight {
    struct thing self;
    struct buffer things; /* Sorted by handle. */
};

void sight_begin(struct sight *sight, const Gh__Welcome *welcome);
void sight_apply(struct sight *sight, struct span tick);

/* What these return lasts until the next Tick. NULL if there is none. */
const struct thing *sight_find(const struct sight *sight, uint64_t uid);
const struct thing *sight_nearest(const struct sight *sight, Gh__Kind kind, uint64_t except_uid);
const struct thing *sight_any(const struct sight *sight, Gh__Kind kind, struct random *random);

/* In tiles along the longer axis, as the rules measure. */
static inline uint32_t sight_distance(const struct sight *sight, const struct thing *thing) {
    return (uint32_t)MAX(abs(sight->self.x - thing->x), abs(sight->self.y - thing->y));
}
