/* Which worlds a rebalance moves. */
#include "common/random.h"
#include "deploy/cli/balance.h"
#include "tests/support/suite.h"

enum { SHARDS = 5, WORLDS = 60, ROUNDS = 500 };

START_TEST(a_shard_that_is_slow_sheds_worlds_though_players_are_even) {
    struct balance_world worlds[] = {{100, 0}, {100, 0}, {100, 1}, {100, 1}};
    balance_plan(worlds, COUNT_OF(worlds), (uint64_t[]){300, 40}, 2);
    ck_assert(worlds[0].to == 0 && worlds[1].to == 0 && worlds[2].to == 1 && worlds[3].to == 1);
    balance_plan(worlds, COUNT_OF(worlds), (uint64_t[]){30000, 40}, 2);
    ck_assert(worlds[0].to + worlds[1].to == 1 && worlds[2].to == 1 && worlds[3].to == 1);
}
END_TEST

START_TEST(a_world_that_is_all_of_a_shards_load_is_not_paused_for_nothing) {
    struct balance_world worlds[] = {{2000, 0}, {0, 0}};
    balance_plan(worlds, COUNT_OF(worlds), (uint64_t[]){30000, 0}, 2);
    ck_assert(worlds[0].to == 0 && worlds[1].to == 0);
}
END_TEST

START_TEST(no_plan_makes_the_busiest_shard_busier_and_a_pile_is_spread) {
    for (uint64_t seed = 1; seed <= ROUNDS; seed++) {
        struct random random = {seed};
        struct balance_world worlds[WORLDS];
        uint64_t before[SHARDS] = {0}, after[SHARDS] = {0}, total = 0, worst_before = 0, worst_after = 0;
        uint32_t used = 1 + random_below(&random, SHARDS);
        for (size_t i = 0; i < WORLDS; i++)
            worlds[i] = (struct balance_world){random_below(&random, 50), random_below(&random, used)};
        balance_plan(worlds, WORLDS, (uint64_t[SHARDS]){0}, SHARDS);
        for (size_t i = 0; i < WORLDS; i++) {
            total += worlds[i].players;
            before[worlds[i].shard] += worlds[i].players;
            after[worlds[i].to] += worlds[i].players;
        }
        for (size_t i = 0; i < SHARDS; i++) {
            worst_before = MAX(worst_before, before[i]);
            worst_after = MAX(worst_after, after[i]);
        }
        ck_assert_uint_le(worst_after, worst_before);
        ck_assert_uint_le(worst_after, total / SHARDS * 5 / 4);
    }
}
END_TEST

SUITE("balance", a_shard_that_is_slow_sheds_worlds_though_players_are_even,
      a_world_that_is_all_of_a_shards_load_is_not_paused_for_nothing,
      no_plan_makes_the_busiest_shard_busier_and_a_pile_is_spread)
