/* tests/support/figure.h: how a benchmark states a result, for tests/bench/run to collect. Figures of one name are
 * rounds of one measurement. */
#pragma once
#include "common/base.h"

#include <stdarg.h>
#include <stdio.h>

struct target {
    const char *side;
    double bound;
};

#define AT_MOST(bound) ((struct target){"at most", bound})
#define AT_LEAST(bound) ((struct target){"at least", bound})
#define NO_TARGET ((struct target){0})

PRINTF_LIKE(4) static inline void figure(double value, const char *unit, struct target target, const char *name, ...) {
    va_list values;
    va_start(values, name);
    fputs("figure | ", stdout);
    vprintf(name, values);
    va_end(values);
    printf(" | %g | %s", value, unit);
    if (target.side) printf(" | %s | %g", target.side, target.bound);
    putchar('\n');
    fflush(stdout);
}
