#include "tests/support/suite.h"

#include <stdlib.h>

/* Only ends a test that hangs: no test passes or fails by how long it takes. */
enum { HUNG_AFTER_S = 180 };

int suite_run(const char *name, const TTest *const *tests, size_t count) {
    Suite *suite = suite_create(name);
    for (size_t i = 0; i < count; i++) {
        TCase *test_case = tcase_create(tests[i]->name); /* One each, so that CK_RUN_CASE picks a single test. */
        tcase_set_timeout(test_case, HUNG_AFTER_S);
        tcase_add_test(test_case, tests[i]);
        suite_add_tcase(suite, test_case);
    }
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
