#include "common/histogram.h"

const uint32_t histogram_bounds_us[HISTOGRAM_BOUNDS] = {100,   250,   500,    1000,   2500,   5000,    10000,
                                                        25000, 50000, 100000, 250000, 500000, 1000000, 5000000};

void histogram_add(struct histogram *histogram, uint64_t duration_us) {
    size_t bucket = 0;
    while (bucket < HISTOGRAM_BOUNDS && duration_us > histogram_bounds_us[bucket]) bucket++;
    histogram->buckets[bucket]++;
    histogram->count++;
    histogram->sum_us += duration_us;
}

void histogram_report(const struct histogram *histogram, json_t *figures, const char *count, const char *sum_us,
                      const char *buckets) {
    json_t *list = json_array();
    for (size_t i = 0; i < COUNT_OF(histogram->buckets); i++)
        json_array_append_new(list, json_integer((json_int_t)histogram->buckets[i]));
    json_object_set_new(figures, count, json_integer((json_int_t)histogram->count));
    json_object_set_new(figures, sum_us, json_integer((json_int_t)histogram->sum_us));
    json_object_set_new(figures, buckets, list);
}
