/* tests/support/suite.h: the main() of a test program: `SUITE("queue", first_test, second_test)`. */
#pragma once
#include <check.h>
#include <stdio.h>

#undef fail /* Check has an old macro with the name of a function in common/base.h. */

#undef fail /* Check's old name for ck_abort_msg; common/base.h has the fail() that we use. */

int suite_run(const char *name, const TTest *const *tests, size_t count);

/* Leaves a test that cannot run here. tests/run counts it as skipped, and shows why. */
#define SKIP(why)                               \
    do {                                        \
        printf("SKIP %s: %s\n", __func__, why); \
        fflush(stdout);                         \
        return;                                 \
    } while (0)

#define SUITE(name, ...)                                               \
    int main(void) {                                                   \
        const TTest *const tests[] = {__VA_ARGS__};                    \
        return suite_run(name, tests, sizeof tests / sizeof(TTest *)); \
    }
