/* Every harm at every step of getting a player into a world. */
#include "tests/races/race.h"
#include "tests/support/suite.h"

#define MIRA .account = bytes_of("Mira"), .password = bytes_of("secret")

static void write_two_maps(struct race *race) {
    race_write_map(race, "east", NULL);
    race_write_map(race, "west", NULL);
}

static bool is_on(const struct puppet *puppet, const char *map) {
    return strcmp(puppet->talk.welcome->map, map) == 0;
}

static void register_mira(struct race *race, uint32_t tick) {
    if (tick == 0) race->mira = PUPPET(&race->stage, MIRA, .create = true, .map = bytes_of("west"));
}

static void check_one_account(struct race *race) {
    EXPECT(race, !race->mira->has_ended && is_on(race->mira, "west") && race->mira->talk.welcome->dbid == 1);
    EXPECT(race, strcmp(stage_redis(&race->stage, "HLEN gh:names"), "1") == 0);
}

START_TEST(a_registration_makes_one_character_whatever_befalls_it) {
    race_through(&(struct scene){write_two_maps, NULL, register_mira, check_one_account});
}
END_TEST

static void bring_mira(struct race *race) {
    race->mira = race_await(race, PUPPET(&race->stage, MIRA, .create = true, .map = bytes_of("east")));
}

static void log_in_again(struct race *race, uint32_t tick) {
    if (tick == 0) race->bo = PUPPET(&race->stage, MIRA);
}

static void check_one_winner(struct race *race) {
    EXPECT(race, race->mira->has_ended != race->bo->has_ended);
    EXPECT(race, !race->was_gentle || race->mira->has_ended);
}

START_TEST(a_second_login_leaves_one_client_whatever_befalls_it) {
    race_through(&(struct scene){write_two_maps, bring_mira, log_in_again, check_one_winner});
}
END_TEST

static void travel(struct race *race, uint32_t tick) {
    if (tick == 0) cast_travel(race->origin->part.core, race->mira->talk.welcome->dbid, "west");
    if (tick < 2) race->fates[tick] = puppet_send(race->mira, MESSAGE(Gh__Ping, gh__ping));
}

static void check_nothing_lost(struct race *race) {
    EXPECT(race, !race->was_gentle || (race->fates[0]->kind == GH_REPLY && race->fates[1]->kind == GH_REPLY));
}

static void check_arrival(struct race *race) {
    EXPECT(race, !race->mira->has_ended && (!race->was_gentle || is_on(race->mira, "west")));
    check_nothing_lost(race);
}

/* Mira's world keeps somebody in it, so that the next one opens on the other shard. */
static void bring_both(struct race *race) {
    bring_mira(race);
    race->bo = race_await(race, PUPPET(&race->stage, .guest = true, .map = bytes_of("east")));
}

START_TEST(a_portal_leads_to_one_world_whatever_befalls_it) {
    race_through(&(struct scene){write_two_maps, bring_both, travel, check_arrival});
}
END_TEST

static void drain(struct race *race, uint32_t tick) {
    if (tick == 0) race->origin->part.core->stop(race->origin->part.core);
    if (tick < 2) race->fates[tick] = puppet_send(race->mira, MESSAGE(Gh__Ping, gh__ping));
}

static void check_moved_together(struct race *race) {
    EXPECT(race, !race->origin->part.core && !race->mira->has_ended && !race->bo->has_ended);
    EXPECT(race, race->mira->talk.welcome->world_id == race->bo->talk.welcome->world_id);
    EXPECT(race, race->mira->talk.view.count == 2 && race->bo->talk.view.count == 2);
    check_nothing_lost(race);
}

START_TEST(a_drain_keeps_a_world_together_whatever_befalls_it) {
    race_through(&(struct scene){write_two_maps, bring_both, drain, check_moved_together});
}
END_TEST

static const struct scene with_mira = {write_two_maps, bring_mira};

/* Opening it again would adopt its snapshot again, and with it whatever has been picked up since. */
START_TEST(the_last_shard_never_reopens_a_world_that_it_has_let_go) {
    struct race *race = race_open(&with_mira);
    for (uint32_t order = 0; order < 10; order++) {
        race_set_up(race, &with_mira);
        race->origin->part.core->stop(race->origin->part.core);
        UNTIL(race, !race->origin->part.core);
        race_rest(race);
        struct actor *last = race_shard_of(race, race->mira);
        uint32_t welcomes = race->mira->welcomes;
        race->stage.first_to_tick = order;
        race->stage.redis_delay_ms = order / 5 * TICK_MS;
        last->part.core->stop(last->part.core);
        UNTIL(race, !last->part.core);
        ck_assert_uint_eq(race->mira->welcomes, welcomes);
        ck_assert_str_eq(stage_redis(&race->stage, "KEYS gh:world:*:snapshot"), "");
        stage_add(&race->stage, ROLE_WORLD);
        race_rest(race);
        ck_assert_uint_eq(race->mira->disconnects, 0);
    }
    race_close(race);
}
END_TEST

START_TEST(a_shard_that_is_slow_to_find_a_restarted_redis_is_not_given_up) {
    struct race *race = race_open(&with_mira);
    struct stage *stage = &race->stage;
    race_set_up(race, &with_mira);
    for (struct actor *actor = stage->actors; actor < stage->actors + stage->actor_count; actor++) {
        stage_redis(stage, "HSET gh:process:%s beat 0", process_id(actor->role, actor->roster.number).text);
        roster_forgive(&actor->roster);
    }
    race->origin->cut_off_until_ms = stage->now_ms + 3 * STAGE_LEASE_MS;
    race_rest(race);
    ck_assert_uint_eq(race->mira->welcomes, 1);
    race_close(race);
}
END_TEST

START_TEST(a_player_outwaits_a_long_absence_of_the_login_process_in_a_portal) {
    struct race *race = race_open(&with_mira);
    struct stage *stage = &race->stage;
    race_set_up(race, &with_mira);
    actor_crash(stage_find(stage, "login-1"));
    cast_travel(race->origin->part.core, race->mira->talk.welcome->dbid, "west");
    race_pass(race, 40000);
    stage_redis(stage, "ZINCRBY gh:unsettled -40000 1"); /* Redis keeps its own time. */
    stage_redis(stage, "HINCRBY gh:sweeping last -40000");
    stage_redis(stage, "HINCRBY gh:sweeping since -40000");
    stage_add(stage, ROLE_LOGIN);
    race_rest(race);
    ck_assert(is_on(race->mira, "west"));
    ck_assert_uint_eq(race->mira->disconnects, 0);
    race_close(race);
}
END_TEST

SUITE("placement races", a_registration_makes_one_character_whatever_befalls_it,
      a_second_login_leaves_one_client_whatever_befalls_it, a_portal_leads_to_one_world_whatever_befalls_it,
      a_drain_keeps_a_world_together_whatever_befalls_it, the_last_shard_never_reopens_a_world_that_it_has_let_go,
      a_shard_that_is_slow_to_find_a_restarted_redis_is_not_given_up,
      a_player_outwaits_a_long_absence_of_the_login_process_in_a_portal)
