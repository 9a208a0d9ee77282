/* tests/support/suite.h: the main() of a test program: `SUITE("queue", first_test, second_test)`. */
#pragma once
#include <check.h>
#include <stddef.h>

int suite_run(const char *name, const TTest *const *tests, size_t count);

#define SUITE(name, ...)                                               \
    int main(void) {                                                   \
        const TTest *const tests[] = {__VA_ARGS__};                    \
        return suite_run(name, tests, sizeof tests / sizeof(TTest *)); \
    }
