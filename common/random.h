/* common/random.h: seeded numbers for rules and tests (SplitMix64). Secrets come from libsodium instead. */
#pragma once
#include <stdint.h>

struct random {
    uint64_t state; /* Any value is a good seed. */
};

static inline uint64_t random_next(struct random *random) {
    uint64_t bits = random->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* From 0 to bound - 1; 0 if the bound is 0. */
static inline uint32_t random_below(struct random *random, uint32_t bound) {
    return (uint32_t)((random_next(random) >> 32) * bound >> 32);
}
