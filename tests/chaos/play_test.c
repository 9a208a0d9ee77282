/* The play bots themselves. */
#include "common/mail.h"
#include "tests/chaos/crowd.h"
#include "tests/support/outsider.h"
#include "tests/support/suite.h"

enum { BOTS = 80 };

static bool ledger_has(struct cluster *cluster, const char *why) {
    static const char find[] = "for _, line in ipairs(redis.call('XRANGE', 'gh:ledger', '-', '+')) do "
                               "  if line[2][8] == ARGV[1] then return 1 end "
                               "end";
    return redis_number(cluster, "EVAL_RO %s 0 %s", find, why);
}

START_TEST(play_bots_fight_loot_shop_trade_travel_and_relog_over_tls) {
    static const char *const reasons[] = {"kill", "pick up", "buy", "sell", "drop", "trade"};
    static const char *const figures[] = {"casts", "pick_ups", "purchases", "sales", "trades", "journeys", "relogs"};
    struct cluster *cluster = cluster_prepare(&(struct cluster_options){.shards = 2, .settings = {"world-linger-s=0"}});
    const char *certificate = certificate_make(cluster, "gateway.pem");
    cluster->gateways[0].settings[0] = TEXT(cluster, "tls-certificate=%s", certificate);
    crowd_write_game(cluster);
    cluster_start_servers(cluster);
    struct crowd crowd = crowd_start(cluster, (struct crowd_options){.bots = BOTS, .ca_file = certificate});
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        while (!ledger_has(cluster, reasons[i])) crowd_await_lines(cluster, BOTS / 4);
    AWAIT(cluster, redis_number(cluster, "HGET gh:counters session") > BOTS);
    json_t *report = crowd_stop(&crowd);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        ck_assert_msg(letter_number(report, figures[i]), "no %s", figures[i]);
    ck_assert(json_real_value(json_object_get(report, "confirmed_p99_ms")) > 0);
    json_decref(report);
    ck_assert_uint_eq(crowd_audit(&crowd, NULL).characters, BOTS);
    cluster_end(cluster);
}
END_TEST

START_TEST(play_bots_say_so_if_a_game_has_no_rules_and_overwrite_no_ledger) {
    struct cluster *cluster = CLUSTER();
    const char *taken = scratch_write(&cluster->scratch, "taken", "mine");
    struct command refused = GATEHOLD(cluster, "bots", "--workload", "play", "--players", "2", "--ledger", taken);
    assert_contains(refused.err, "File exists");
    ck_assert_int_eq(refused.status, 2);
    struct command idle = GATEHOLD(cluster, "bots", "--workload", "play", "--players", "2", "--seconds", "1");
    assert_contains(idle.err, "maps alone");
    ck_assert_int_eq(idle.status, 1);
    cluster_end(cluster);
}
END_TEST

SUITE("play bots", play_bots_fight_loot_shop_trade_travel_and_relog_over_tls,
      play_bots_say_so_if_a_game_has_no_rules_and_overwrite_no_ledger)
