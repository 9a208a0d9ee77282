/* Play bots on the demo while an operator changes the cluster under them. */
#include "common/mail.h"
#include "tests/chaos/crowd.h"
#include "tests/support/suite.h"
#include "tests/support/up.h"

enum { BOTS = 60 };

static void carry_out(struct command command, int shards) {
    assert_done(command);
    ck_assert_int_eq(ready_count(command.cluster, "world"), shards);
    crowd_await_lines(command.cluster, BOTS / 6);
}

START_TEST(bots_play_through_scaling_and_restarts_with_no_disconnect_and_a_clean_audit) {
    struct cluster *cluster = NO_SERVERS();
    crowd_write_game(cluster);
    struct up up = UP(cluster, "--shards", "2", "--grace-s", "1", "--world-linger-s", "0");
    struct crowd crowd = crowd_start(cluster, (struct crowd_options){.address = up.address, .bots = BOTS});
    carry_out(GATEHOLD(cluster, "scale", "4"), 4);
    carry_out(GATEHOLD(cluster, "rebalance"), 4);
    carry_out(GATEHOLD(cluster, "restart", "world"), 4);
    carry_out(GATEHOLD(cluster, "scale", "1"), 1);
    carry_out(GATEHOLD(cluster, "restart", "world"), 1);
    ck_assert_int_eq(redis_number(cluster, "HGET gh:counters world-process"), 2 + 2 + 4 + 1);

    json_t *report = crowd_stop(&crowd);
    ck_assert_uint_eq(letter_number(report, "disconnects"), 0);
    ck_assert_uint_eq(letter_number(report, "lost_answers"), 0);
    ck_assert_uint_gt(letter_number(report, "confirmed"), 0);
    json_decref(report);
    ck_assert_uint_eq(crowd_audit(&crowd, up.address).characters, BOTS);
    up_stop(&up);
    cluster_end(cluster);
}
END_TEST

SUITE("play while scaling", bots_play_through_scaling_and_restarts_with_no_disconnect_and_a_clean_audit)
