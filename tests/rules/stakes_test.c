/* What a script keeps beside value, such as a pot in world.data, through refusals, waits and drains. */
#include "tests/rules/hero.h"

START_TEST(a_refused_write_takes_back_what_it_put_in_the_worlds_data) {
    struct cluster *cluster =
        ARENA("local bank\n"
              "game.message('open', {}, function() bank = game.record('bank') end)\n"
              "game.message('bet', {}, function(p)\n"
              "  p:transfer(bank, 'gold', 10) p.world.data.pot = (p.world.data.pot or 0) + 10 end)\n"
              "game.message('knock', {}, function(p) p.world.data.knocked = true end)");
    struct player *mira = HERO(cluster), *bo = HERO(cluster);
    hero_give(mira, "gold", 100);
    DONE(hero_say(mira, "open", "{}"));
    DONE(hero_say(mira, "bet", "{}"));
    redis_number(cluster, "HINCRBY gh:record:bank version 1"); /* As another shard's write would. */
    server_pause(&cluster->redis);
    uint64_t bets[] = {player_send(mira, hero_message("bet", "")), player_send(mira, hero_message("bet", ""))};
    player_sync(mira);
    DONE(hero_say(bo, "knock", "{}"));
    server_continue(&cluster->redis);
    for (size_t i = 0; i < COUNT_OF(bets); i++) REFUSED(player_await_fate(mira, bets[i])->code, RETRY);
    ck_assert_int_eq(hero_stored(mira, "gold"), 90);
    ck_assert_str_eq(hero_state(mira), "{\"data\":{\"knocked\":true,\"pot\":10},\"saved\":{}}");
    cluster_end(cluster);
}
END_TEST

START_TEST(a_handler_that_writes_to_a_player_who_left_while_it_waited_is_undone) {
    struct cluster *cluster = ARENA("game.message('recruit', {}, function(p)\n"
                                    "  local friend = p.world:players()[2].saved\n"
                                    "  p:ask('Claim the bounty for your friend?')\n"
                                    "  if not friend.is_claimed then friend.is_claimed = true p:give('gold', 50) end\n"
                                    "end)");
    struct player *mira = HERO(cluster), *bo = HERO(cluster);
    for (int round = 0; round < 2; round++) {
        DONE(hero_say(mira, "recruit", "{}"));
        uint32_t number = ((const Gh__Dialogue *)hero_latest(mira, &gh__dialogue__descriptor))->number;
        if (round) player_logout(bo);
        ck_assert_int_eq(TRY(mira, Answer, answer, .number = number, .choice = 1),
                         round ? GH__CODE__CODE_SCRIPT_FAILED : 0);
    }
    ck_assert_int_eq(hero_stored(mira, "gold"), 50);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_script_never_sees_its_table_half_moved) {
    struct cluster *cluster =
        ARENA("local function count(w) w.data.fewest = math.min(w.data.fewest, #w:players()) end\n"
              "game.every(0, 'seconds', function(w) if w.data.fewest then count(w) end end)\n"
              "game.message('begin', {}, function(p) p.world.data.fewest = 2 end)\n"
              "game.message('count', {}, function(p) count(p.world) end)",
              .shards = 2, .gateways = 2);
    struct player *mira = HERO(cluster, .map = "arena", .table = 1, .gateway = &cluster->gateways[0]);
    struct player *bo = HERO(cluster, .map = "arena", .table = 1, .gateway = &cluster->gateways[1]);
    DONE(hero_say(mira, "begin", "{}"));
    struct server *old = player_shard(mira);
    server_pause(&cluster->gateways[1]);
    kill(old->process.pid, SIGTERM);
    old->may_end = true;
    AWAIT(cluster, mira->welcomes == 2);
    uint64_t counting = player_send(mira, hero_message("count", ""));
    uint64_t until_ms = gh_now_ms() + 200; /* Nothing shows that a request is being held. */
    AWAIT(cluster, gh_now_ms() > until_ms);
    server_continue(&cluster->gateways[1]);
    DONE(player_await_fate(mira, counting)->code);
    AWAIT(cluster, bo->welcomes == 2);
    assert_contains(hero_state(mira), "\"fewest\":2");
    cluster_end(cluster);
}
END_TEST

START_TEST(a_handler_that_polls_a_record_for_ever_is_ended) {
    struct cluster *cluster =
        ARENA("game.message('poll', {}, function() repeat until game.record('gate').data.is_open end)");
    struct player *mira = HERO(cluster);
    REFUSED(hero_say(mira, "poll", "{}"), SCRIPT_FAILED);
    AWAIT(cluster, server_logged(&cluster->shards[0], "opens at most 100 records"));
    cluster_end(cluster);
}
END_TEST

START_TEST(a_player_whose_connection_is_down_moves_with_its_world) {
    struct cluster *cluster = ARENA("", .shards = 2);
    struct player *mira = HERO(cluster, .map = "arena", .table = 1), *bo = HERO(cluster, .map = "arena", .table = 1);
    player_drop(bo);
    AWAIT(cluster, strcmp(player_session(bo, "state"), "away") == 0);
    server_stop(player_shard(mira));
    AWAIT(cluster, mira->welcomes == 2 && player_sees_named(mira, bo->welcome->name));
    ck_assert_str_eq(player_session(bo, "state"), "away");
    ck_assert_str_eq(player_session(bo, "shard"), player_shard(mira)->id);
    uint64_t uid = player_sees_named(mira, bo->welcome->name)->uid;
    ck_assert_uint_eq(LOGIN(cluster, .token = bo->token)->welcome->uid, uid);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_resume_is_told_what_was_stored_even_after_another_device_has_played) {
    struct cluster *cluster = ARENA("");
    struct player *phone = HERO(cluster);
    hero_give(phone, "gold", 1);
    long long stored = strtoll(player_character(phone, "stored_seq"), NULL, 10);
    ck_assert_int_gt(stored, 1);
    player_drop(phone);
    struct player *desk = HERO(cluster, .token = phone->token);
    for (int i = 0; i < stored; i++) hero_give(desk, "gold", 1);
    Gh__Login login = GH__LOGIN__INIT;
    login.version = PROTOCOL_VERSION;
    login.token = bytes_of(phone->token);
    login.resumes = phone->welcome->connection;
    ck_assert_int_eq(LOGIN(cluster, .login = &login)->welcome->stored, stored);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_refused_write_takes_back_its_timers_effects_and_spawns) {
    struct cluster *cluster = ARENA(
        "local bank\n"
        "game.message('open', {}, function(p) bank = game.record('bank') p.world:after(1, 'second', 'turn') end)\n"
        "game.timer('turn', function(w) w:tell('Too slow.') end)\n"
        "game.timer('pay', function(w) w:players()[1]:give('potion') end)\n"
        "game.message('bet', {}, function(p)\n"
        "  p:transfer(bank, 'gold', 10) p:apply('blessed') p.world:spawn('rat', 6, 6)\n"
        "  p.world:cancel('turn') p.world:after(0, 'seconds', 'pay') end)");
    struct player *mira = HERO(cluster);
    hero_give(mira, "gold", 100);
    DONE(hero_say(mira, "open", "{}"));
    redis_number(cluster, "HINCRBY gh:record:bank version 1");
    server_pause(&cluster->redis);
    uint64_t bet = player_send(mira, hero_message("bet", ""));
    AWAIT(cluster, VITALS(mira)->n_effects && hero_sees(mira, GH__KIND__KIND_MONSTER, "rat"));
    server_continue(&cluster->redis);
    REFUSED(player_await_fate(mira, bet)->code, RETRY);
    AWAIT(cluster, !VITALS(mira)->n_effects && !hero_sees(mira, GH__KIND__KIND_MONSTER, "rat"));
    AWAIT(cluster, hero_was_told(mira, "Too slow."));
    DONE(hero_say(mira, "bet", "{}"));
    AWAIT(cluster, hero_count(mira, "potion") && VITALS(mira)->n_effects);
    ck_assert(hero_stored(mira, "potion") == 1 && hero_stored(mira, "gold") == 90);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_cancelled_timer_does_not_ring_while_that_is_being_stored) {
    struct cluster *cluster =
        ARENA("game.timer('turn', function(w) w.data.rang = true end)\n"
              "game.timer('play', function(w) w:players()[1]:give('gold') w:cancel('turn') end)\n"
              "game.timer('clock', function(w) w:prop('clock', 6, 6) end)\n"
              "game.message('begin', {}, function(p)\n"
              "  for _, timer in ipairs { 'play', 'turn', 'clock' } do p.world:after(0, 'seconds', timer) end end)");
    struct player *mira = HERO(cluster);
    server_pause(&cluster->redis);
    DONE(hero_say(mira, "begin", "{}"));
    hero_find(mira, GH__KIND__KIND_PROP, NULL);
    server_continue(&cluster->redis);
    AWAIT(cluster, hero_count(mira, "gold"));
    player_await_ticks(mira, 2);
    ck_assert_str_eq(hero_state(mira), "{\"data\":{},\"saved\":{}}");
    cluster_end(cluster);
}
END_TEST

START_TEST(a_timer_whose_write_is_refused_rings_again_and_pays_once) {
    struct cluster *cluster =
        ARENA("local bank, rings = nil, 0\n"
              "game.message('open', {}, function() bank = game.record('bank') end)\n"
              "game.timer('pay', function(w, count)\n"
              "  rings = rings + 1 bank.data.rings = rings w:players()[1]:give('gold', count) end)\n"
              "game.message('soon', {}, function(p) p.world:after(0, 'seconds', 'pay', 7) end)");
    struct player *mira = HERO(cluster);
    DONE(hero_say(mira, "open", "{}"));
    redis_number(cluster, "HINCRBY gh:record:bank version 1");
    DONE(hero_say(mira, "soon", "{}"));
    AWAIT(cluster, hero_count(mira, "gold"));
    ck_assert_int_eq(hero_stored(mira, "gold"), 7);
    assert_contains(redis_text(cluster, "HGET gh:record:bank data"), "\"rings\":2");
    cluster_end(cluster);
}
END_TEST

SUITE("stakes", a_handler_that_polls_a_record_for_ever_is_ended,
      a_refused_write_takes_back_what_it_put_in_the_worlds_data,
      a_handler_that_writes_to_a_player_who_left_while_it_waited_is_undone, a_script_never_sees_its_table_half_moved,
      a_player_whose_connection_is_down_moves_with_its_world,
      a_resume_is_told_what_was_stored_even_after_another_device_has_played,
      a_refused_write_takes_back_its_timers_effects_and_spawns,
      a_cancelled_timer_does_not_ring_while_that_is_being_stored,
      a_timer_whose_write_is_refused_rings_again_and_pays_once)
