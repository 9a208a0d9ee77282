/* A session from login to logout: second logins, grace, resuming, and what is saved. */
#include "tests/support/player.h"
#include "tests/support/suite.h"

static bool is_offline(const struct player *player) {
    return !redis_number(player->cluster, "HEXISTS gh:online %s", player->welcome->name) &&
           !*player_session(player, "state");
}

START_TEST(redis_alone_leads_from_an_account_name_to_its_shard) {
    struct cluster *cluster = CLUSTER(.gateways = 2, .shards = 2);
    struct player *mira =
        LOGIN(cluster, .account = "Mira", .create = true, .map = "field", .table = 7, .gateway = &cluster->gateways[1]);
    ck_assert_uint_eq(redis_number(cluster, "HGET gh:online Mira"), mira->welcome->session_id);
    ck_assert_str_eq(redis_text(cluster, "HMGET gh:session:%" PRIu64 " account dbid gateway world map state",
                                mira->welcome->session_id),
                     TEXT(cluster, "mira\n%" PRIu64 "\n%s\n%u\nfield\nplaying", mira->welcome->dbid,
                          cluster->gateways[1].id, mira->welcome->world_id));
    const struct server *shard = player_shard(mira);
    ck_assert_str_eq(redis_text(cluster, "HMGET gh:world:%u map table shard", mira->welcome->world_id),
                     TEXT(cluster, "field\n7\n%s", shard->id));
    AWAIT(cluster, redis_number(cluster, "HGET gh:process:%s players", shard->id) == 1);
    cluster_end(cluster);
}
END_TEST

START_TEST(every_key_is_under_the_prefix) {
    struct cluster *cluster = CLUSTER(.settings = {"prefix=realm2/"});
    LOGIN(cluster, .account = "Mira", .create = true);
    ck_assert_int_eq(redis_number(cluster, "HLEN realm2/online"), 1);
    ck_assert_int_eq(
        redis_number(cluster, "EVAL %s 0", "return #redis.call('KEYS', '*') - #redis.call('KEYS', 'realm2/*')"), 0);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_second_login_takes_over_and_the_first_is_told_why) {
    struct cluster *cluster = CLUSTER(.gateways = 2);
    struct player *first =
        LOGIN(cluster, .account = "Mira", .create = true, .gateway = &cluster->gateways[0], .resume = true);
    struct player *watcher = LOGIN(cluster);
    player_forget(watcher);
    struct player *second = LOGIN(cluster, .account = "Mira", .gateway = &cluster->gateways[1]);
    ck_assert_int_eq(player_await_end(first), GH__CODE__CODE_REPLACED);
    ck_assert_str_ne(first->end->reason, "");
    ck_assert_uint_eq(second->welcome->uid, first->welcome->uid);
    ck_assert_ptr_eq(player_gateway(second), &cluster->gateways[1]);
    player_sync(second);
    player_sync(watcher);
    ck_assert(player_sees(second, watcher) && !player_take(watcher, GH_VANISHED) && !player_take(watcher, GH_APPEARED));
    ck_assert_str_eq(player_session(second, "state"), "playing");
    cluster_end(cluster);
}
END_TEST

START_TEST(of_two_logins_at_the_same_instant_one_plays) {
    enum { PAIRS = 200 };
    struct cluster *cluster = CLUSTER(.gateways = 2, .logins = 2, .shards = 2);
    struct player *watcher = LOGIN(cluster), *firsts[PAIRS], *pairs[PAIRS][2];
    for (int i = 0; i < PAIRS; i++) firsts[i] = CONNECT(cluster, .ticks = GH_SKIM_TICKS);
    for (int i = 0; i < PAIRS; i++) player_await_playing(firsts[i]);
    for (int i = 0; i < PAIRS; i += 2) player_send(firsts[i], MESSAGE(Gh__Logout, gh__logout, .keep_token = true));
    for (int i = 0; i < PAIRS; i += 2) player_await_end(firsts[i]);
    AWAIT(cluster, gh_view_count(watcher->client) == 1 + PAIRS / 2);
    player_forget(watcher);
    for (int i = 0; i < 2 * PAIRS; i++)
        pairs[i / 2][i % 2] = CONNECT(cluster, .token = firsts[i / 2]->token, .gateway = &cluster->gateways[i % 2],
                                      .ticks = GH_SKIM_TICKS);
    for (int i = 0; i < PAIRS; i++) {
        AWAIT(cluster, pairs[i][0]->end || pairs[i][1]->end);
        int loser = !pairs[i][0]->end;
        ck_assert_int_eq(pairs[i][loser]->end->code, GH__CODE__CODE_REPLACED);
        ck_assert_ptr_eq(player_gateway(player_await_playing(pairs[i][!loser])), &cluster->gateways[!loser]);
    }
    player_await_ticks(watcher, 1);
    ck_assert_uint_eq(gh_view_count(watcher->client), 1 + PAIRS);
    ck_assert_ptr_null(player_take(watcher, GH_VANISHED));
    ck_assert_int_eq(redis_number(cluster, "SCARD gh:world:%u:sessions", watcher->welcome->world_id), 1 + PAIRS);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_logout_leaves_at_once_and_ends_the_token) {
    struct cluster *cluster = CLUSTER(.settings = {"grace-s=3600"});
    struct player *guest = LOGIN(cluster), *watcher = LOGIN(cluster);
    ck_assert_int_eq(player_try(guest, MESSAGE(Gh__Logout, gh__logout)), GH__CODE__CODE_LOGGED_OUT);
    ck_assert(is_offline(guest));
    AWAIT(cluster, !player_sees(watcher, guest));
    ck_assert_int_eq(REFUSAL(cluster, .token = guest->token), GH__CODE__CODE_BAD_CREDENTIALS);
    cluster_end(cluster);
}
END_TEST

START_TEST(within_the_grace_period_a_token_resumes_the_same_entity_whatever_it_wishes) {
    struct cluster *cluster =
        CLUSTER(.gateways = 2, .settings = {"grace-s=3600"}, .maps = {{"field", 32, 32}, {"cave", 8, 8}});
    struct player *mira = LOGIN(cluster, .map = "field", .gateway = &cluster->gateways[0]),
                  *watcher = LOGIN(cluster, .map = "field");
    player_drop(mira);
    AWAIT(cluster, strcmp(player_session(mira, "state"), "away") == 0);
    struct player *again = LOGIN(cluster, .token = mira->token, .map = "cave", .gateway = &cluster->gateways[1]);
    ck_assert(again->welcome->uid == mira->welcome->uid && again->welcome->session_id == mira->welcome->session_id);
    ck_assert_uint_gt(again->welcome->connection, mira->welcome->connection);
    ck_assert_uint_eq(gh_view_count(again->client), 2);
    ck_assert_str_eq(player_session(again, "state"), "playing");
    player_sync(watcher);
    ck_assert_ptr_null(player_take(watcher, GH_VANISHED));
    cluster_end(cluster);
}
END_TEST

START_TEST(after_the_grace_period_the_character_is_saved_and_gone) {
    struct cluster *cluster = CLUSTER(.settings = {"grace-s=1", "position-save-s=3600"});
    struct player *mira = LOGIN_AT(cluster, 5, 5), *watcher = LOGIN(cluster);
    player_walk(mira, 6, 5);
    player_drop(mira);
    AWAIT(cluster, !player_sees(watcher, mira) && is_offline(mira));
    struct player *again = LOGIN(cluster, .token = mira->token);
    ck_assert(again->welcome->uid != mira->welcome->uid && again->welcome->session_id != mira->welcome->session_id);
    ck_assert(player_sees_at(again, again, 6, 5));
    cluster_end(cluster);
}
END_TEST

START_TEST(the_client_resumes_by_itself_when_its_gateway_stops) {
    struct cluster *cluster = CLUSTER(.gateways = 2, .settings = {"grace-s=3600"});
    struct player *mira = LOGIN_AT(cluster, 5, 5, .resume = true);
    uint64_t uid = mira->welcome->uid;
    server_stop(player_gateway(mira));
    AWAIT(cluster, mira->welcomes == 2);
    player_walk(mira, 6, 5);
    ck_assert_uint_eq(mira->welcome->uid, uid);
    cluster_end(cluster);
}
END_TEST

START_TEST(position_is_saved_while_playing) {
    struct cluster *cluster = CLUSTER(.settings = {"position-save-s=1"});
    struct player *mira = LOGIN_AT(cluster, 5, 5);
    player_walk(mira, 6, 5);
    AWAIT(cluster, strcmp(player_character(mira, "x"), "6") == 0);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_clean_stop_saves_everyone) {
    enum { COUNT = 100 };
    struct cluster *cluster = CLUSTER(.gateways = 2, .shards = 2, .settings = {"position-save-s=3600", "grace-s=3600"});
    struct player *players[COUNT];
    for (int i = 0; i < COUNT; i++) players[i] = CONNECT(cluster, .map = "field", .table = 1 + i % 10);
    for (int i = 0; i < COUNT; i++) {
        const Gh__Welcome *start = player_await_playing(players[i])->welcome;
        gh_client_move(players[i]->client, start->x ^ 1, start->y);
    }
    for (int i = 0; i < COUNT; i++) AWAIT(cluster, player_self(players[i])->x == (players[i]->welcome->x ^ 1));
    uint32_t xs[COUNT], ys[COUNT];
    for (int i = 0; i < COUNT; i++) {
        xs[i] = player_self(players[i])->x;
        ys[i] = player_self(players[i])->y;
        if (i % 7 == 0) player_drop(players[i]); /* Those who are away count too. */
    }
    cluster_stop_servers(cluster);
    server_stop(&cluster->redis);
    cluster_start_servers(cluster);
    for (int i = 0; i < COUNT; i++) players[i] = CONNECT(cluster, .token = players[i]->token);
    for (int i = 0; i < COUNT; i++)
        ck_assert(player_sees_at(player_await_playing(players[i]), players[i], xs[i], ys[i]));
    cluster_end(cluster);
}
END_TEST

SUITE("sessions", redis_alone_leads_from_an_account_name_to_its_shard, every_key_is_under_the_prefix,
      a_second_login_takes_over_and_the_first_is_told_why, of_two_logins_at_the_same_instant_one_plays,
      a_logout_leaves_at_once_and_ends_the_token,
      within_the_grace_period_a_token_resumes_the_same_entity_whatever_it_wishes,
      after_the_grace_period_the_character_is_saved_and_gone, the_client_resumes_by_itself_when_its_gateway_stops,
      position_is_saved_while_playing, a_clean_stop_saves_everyone)
