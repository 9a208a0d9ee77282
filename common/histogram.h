/* common/histogram.h: counts durations by size, for Prometheus. A zeroed one is empty. */
#pragma once
#include "common/base.h"

#include <jansson.h>

enum { HISTOGRAM_BOUNDS = 14 };

/* A duration is counted under the first bound that it does not pass, or else in one more bucket. */
extern const uint32_t histogram_bounds_us[HISTOGRAM_BOUNDS];

struct histogram {
    uint64_t buckets[HISTOGRAM_BOUNDS + 1];
    uint64_t count, sum_us;
};

void histogram_add(struct histogram *histogram, uint64_t duration_us);

/* Adds three figures under these names: two numbers and a list. */
void histogram_report(const struct histogram *histogram, json_t *figures, const char *count, const char *sum_us,
                      const char *buckets);
