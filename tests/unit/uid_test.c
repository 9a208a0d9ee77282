/* The UID array, against a plain list of what should be live. */
#include "tests/support/suite.h"

#include "common/random.h"
#include "common/uid.h"

static int owner;

START_TEST(it_grows_by_ten_thousand_and_only_when_no_handle_is_free) {
    enum { COUNT = 2 * UID_GROWTH };
    struct uid_array array;
    uid_array_init(&array, 1000000, 7);
    uint64_t *uids = NEW_ARRAY(uint64_t, COUNT);
    for (uint32_t i = 0; i < COUNT; i++) {
        uids[i] = uid_create(&array, &uids[i]);
        if (array.size != (i / 10000 + 1) * 10000 || (uint32_t)uids[i] != 8 + i) ck_abort_msg("at %u", i);
    }
    uid_destroy(&array, uids[123]);
    uint64_t reused = uid_create(&array, &owner);
    ck_assert(uid_handle(reused) == uid_handle(uids[123]) && array.size == COUNT);
    ck_assert_uint_eq(uid_handle(uid_create(&array, &owner)), COUNT);
    ck_assert_uint_eq(array.size, COUNT + 10000);
    for (uint32_t i = 0; i < COUNT; i++)
        if (uid_find(&array, uids[i]) != (i == 123 ? NULL : &uids[i])) ck_abort_msg("%u was lost in growing", i);
    free(uids);
    uid_array_free(&array);
}
END_TEST

START_TEST(a_uid_that_was_never_given_finds_nothing) {
    struct uid_array array;
    uid_array_init(&array, 100, 0);
    ck_assert_ptr_null(uid_find(&array, 1));
    uint64_t uid = uid_create(&array, &owner);
    const uint64_t wrong[] = {UID_NONE,  uid + 1, uid | UINT64_C(1) << 32, UINT64_C(5) << 32, uid | UINT64_C(100) << 32,
                              UINT64_MAX};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) ck_assert_ptr_null(uid_find(&array, wrong[i]));
    ck_assert_ptr_eq(uid_find(&array, uid), &owner);
    uid_array_free(&array);
}
END_TEST

START_TEST(a_full_array_refuses_and_recovers) {
    enum { LIMIT = UID_GROWTH + 3 };
    struct uid_array array;
    uid_array_init(&array, LIMIT, 0);
    uint64_t last = UID_NONE;
    for (int i = 0; i < LIMIT; i++) last = uid_create(&array, &owner);
    ck_assert_uint_eq(uid_create(&array, &owner), UID_NONE);
    ck_assert_ptr_eq(uid_find(&array, last), &owner);
    uid_destroy(&array, last);
    ck_assert_ptr_eq(uid_find(&array, uid_create(&array, &array)), &array);
    ck_assert_ptr_null(uid_find(&array, last));
    ck_assert_uint_eq(uid_create(&array, &owner), UID_NONE);
    uid_array_free(&array);
}
END_TEST

START_TEST(a_wrapped_serial_steps_over_zero_and_over_the_living) {
    struct uid_array array;
    uid_array_init(&array, 100, 0);
    uint64_t old[6];
    for (size_t i = 0; i < COUNT_OF(old); i++) old[i] = uid_create(&array, &old[i]);
    uid_destroy(&array, old[2]);
    array.serial = UINT32_MAX - 1; /* As after four billion more. */
    const uint32_t expected[] = {UINT32_MAX, 3, 7, 8};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        ck_assert_uint_eq((uint32_t)uid_create(&array, &owner), expected[i]);
    ck_assert_ptr_eq(uid_find(&array, old[0]), &old[0]);
    uid_array_free(&array);
}
END_TEST

static void churn(uint64_t seed) {
    enum { STEPS = 1500, LIMIT = 40 };
    struct random random = {seed};
    struct uid_array array;
    uid_array_init(&array, LIMIT, UINT32_MAX - random_below(&random, STEPS / 2));
    uint64_t live[LIMIT] = {0}, dead[STEPS];
    uint32_t dead_count = 0;
    for (int step = 0; step < STEPS; step++) {
        uint64_t *uid = &live[random_below(&random, LIMIT)];
        if (*uid) uid_destroy(&array, dead[dead_count++] = *uid);
        *uid = *uid ? UID_NONE : uid_create(&array, uid);
        uint32_t count = 0;
        for (const uint64_t *each = live; each < live + LIMIT; count += *each++ != UID_NONE)
            if (*each && (uid_find(&array, *each) != each || (each != uid && (uint32_t)*each == (uint32_t)*uid)))
                ck_abort_msg("seed %lu: a live UID is lost, or its serial is shared", seed);
        for (uint32_t i = 0; i < dead_count; i++)
            if (uid_find(&array, dead[i])) ck_abort_msg("seed %lu: a stale UID found something", seed);
        if (count != array.live) ck_abort_msg("seed %lu: %u should be live", seed, count);
    }
    uid_array_free(&array);
}

START_TEST(live_uids_find_their_owners_and_stale_ones_nothing_after_any_churn_across_the_wrap) {
    for (uint64_t seed = 1; seed <= 30; seed++) churn(seed);
}
END_TEST

SUITE("uid", it_grows_by_ten_thousand_and_only_when_no_handle_is_free, a_uid_that_was_never_given_finds_nothing,
      a_full_array_refuses_and_recovers, a_wrapped_serial_steps_over_zero_and_over_the_living,
      live_uids_find_their_owners_and_stale_ones_nothing_after_any_churn_across_the_wrap)
