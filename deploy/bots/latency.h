/* deploy/bots/latency.h: counts waits, and gives percentiles that are at most 0.1 ms too high up to 10 s. */
#pragma once
#include <stdint.h>

enum { LATENCY_STEP_US = 100, LATENCY_STEPS = 100000 };

struct latency {
    uint64_t count, longest_us;
    uint64_t steps[LATENCY_STEPS]; /* The last takes all that is longer. */
};

void latency_add(struct latency *latency, uint64_t wait_us);

/* The wait that this many of every 1,000 did not exceed; 0 if there were none. */
uint64_t latency_percentile_us(const struct latency *latency, uint32_t per_1000);
