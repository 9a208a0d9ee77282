#include "deploy/bots/latency.h"

#include <sys/param.h>

void latency_add(struct latency *latency, uint64_t wait_us) {
    latency->steps[MIN(wait_us / LATENCY_STEP_US, LATENCY_STEPS - 1)]++;
    latency->count++;
    latency->longest_us = MAX(latency->longest_us, wait_us);
}

uint64_t latency_percentile_us(const struct latency *latency, uint32_t per_1000) {
    uint64_t wanted = howmany(latency->count * per_1000, 1000), seen = 0;
    for (uint64_t step = 0; step < LATENCY_STEPS - 1; step++)
        if ((seen += latency->steps[step]) >= wanted) return MIN((step + 1) * LATENCY_STEP_US, latency->longest_us);
    return latency->longest_us;
}
