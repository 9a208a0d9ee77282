/* What becomes of players when a gateway, a login process or a shard dies, stalls or is cut off. */
#include "tests/chaos/bazaar.h"
#include "tests/support/suite.h"
#include "tests/support/tap.h"

#define SHORT_LEASE "lease-ms=1500"

struct tapped {
    struct cluster *cluster;
    struct tap *tap; /* On the first shard. The second is not started. */
};

static struct tapped start_tapped(const char *setting) {
    struct cluster *cluster = cluster_prepare(&(struct cluster_options){.game = BAZAAR, .settings = {setting}});
    struct tapped tapped = {cluster, tap_open(&cluster->shards[0])};
    cluster_start_servers(cluster);
    return tapped;
}

static void end_tapped(struct tapped tapped) {
    players_free(tapped.cluster);
    cluster_stop_servers(tapped.cluster);
    tap_close(tapped.tap);
    cluster_end(tapped.cluster);
}

START_TEST(a_killed_shards_table_plays_on_together_and_learns_what_was_stored) {
    struct tapped tapped = start_tapped("lease-ms=3000");
    struct cluster *cluster = tapped.cluster;
    struct player *mira = SHOPPER(cluster, .map = "east", .table = 7),
                  *bo = SHOPPER(cluster, .map = "east", .table = 7);
    server_start(cluster_add(cluster, SERVER_SHARD));
    await_done(mira, buy_apple(mira));
    long long lines = redis_number(cluster, "XLEN gh:ledger");
    tap_hold(tapped.tap, TAP_REDIS);
    uint64_t untold = buy_apple(mira);
    player_sync(mira);
    tap_hold(tapped.tap, TAP_LINKS);
    AWAIT(cluster, redis_number(cluster, "XLEN gh:ledger") > lines);
    uint64_t unheard = buy_apple(mira);
    ck_assert_int_eq(apples_bought(mira), 1);

    server_kill(&cluster->shards[0]);
    ck_assert_int_eq(player_await_fate(mira, untold)->kind, GH_STORED);
    ck_assert_int_eq(player_await_fate(mira, unheard)->kind, GH_VOIDED);
    ck_assert_int_eq(apples_bought(await_next_world(mira, 1)), 2);
    await_next_world(bo, 1);
    ck_assert_uint_eq(mira->welcome->table_id, 7);
    AWAIT(cluster, player_sees(mira, bo) && player_sees(bo, mira));
    end_tapped(tapped);
}
END_TEST

START_TEST(a_stalled_shard_that_wakes_writes_nothing_and_lets_its_players_go) {
    struct tapped tapped = start_tapped(SHORT_LEASE);
    struct cluster *cluster = tapped.cluster;
    struct server *twin = &cluster->shards[0];
    struct player *mira = SHOPPER(cluster);
    server_start(cluster_add(cluster, SERVER_SHARD));
    tap_hold(tapped.tap, TAP_REDIS);
    uint64_t late = buy_apple(mira);
    player_sync(mira);
    server_pause(twin);
    struct player *arriving = CONNECT(cluster);
    ck_assert_int_eq(player_await_fate(mira, late)->kind, GH_VOIDED);
    await_next_world(mira, 1);
    await_character(arriving);
    for (int i = 0; i < 3; i++) await_done(mira, buy_apple(mira));

    const char *old_id = TEXT(cluster, "%s", twin->id);
    tap_hold(tapped.tap, 0);
    server_continue(twin);
    server_await_ready(twin);
    ck_assert_str_ne(twin->id, old_id);
    AWAIT(cluster, strcmp(redis_text(cluster, "HGET gh:process:%s entities", twin->id), "0") == 0);
    ck_assert_uint_eq(arriving->welcomes, 1);
    ck_assert_int_eq(apples_bought(afresh(mira)), 3);
    end_tapped(tapped);
}
END_TEST

START_TEST(after_a_gateway_is_killed_the_client_has_the_same_entity_and_nothing_is_applied_twice) {
    struct cluster *cluster = CLUSTER(.gateways = 2, .game = BAZAAR);
    struct player *mira = SHOPPER(cluster, .resume = true);
    struct server *gateway = player_gateway(mira);
    uint64_t uid = mira->welcome->uid;
    server_pause(&cluster->redis);
    uint64_t untold = buy_apple(mira);
    player_sync(mira);
    server_pause(gateway);
    uint64_t unheard = buy_apple(mira);
    server_kill(gateway);
    server_continue(&cluster->redis);
    ck_assert_int_eq(player_await_fate(mira, untold)->kind, GH_STORED);
    ck_assert_int_eq(player_await_fate(mira, unheard)->kind, GH_VOIDED);
    ck_assert_int_eq(apples_bought(await_next_world(mira, 1)), 1);
    ck_assert_uint_eq(player_self(mira)->uid, uid);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_killed_login_process_touches_no_play_and_its_logins_finish_through_the_next) {
    struct cluster *cluster = CLUSTER(.game = BAZAAR);
    struct player *mira = SHOPPER(cluster);
    server_pause(&cluster->logins[0]);
    struct player *bo = CONNECT(cluster, .account = "Bo", .create = true);
    player_await_ticks(mira, 3);
    server_kill(&cluster->logins[0]);
    await_done(mira, buy_apple(mira));
    ck_assert_ptr_null(bo->welcome);
    server_start(&cluster->logins[0]);
    ck_assert_int_eq(apples_bought(await_character(bo)), 0);
    ck_assert_uint_eq(mira->welcomes, 1);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_link_that_breaks_and_returns_loses_no_request_and_repeats_none) {
    struct tapped tapped = start_tapped(NULL);
    struct player *mira = SHOPPER(tapped.cluster);
    enum { ROUNDS = 4 };
    for (int i = 0; i < ROUNDS; i++) {
        uint64_t on_the_way = buy_apple(mira);
        tap_hold(tapped.tap, TAP_LINKS | TAP_REDIS);
        uint64_t held = buy_apple(mira);
        for (int pumps = 0; pumps < 3 * i; pumps++) cluster_pump(tapped.cluster);
        tap_cut(tapped.tap, TAP_LINKS | TAP_REDIS);
        tap_hold(tapped.tap, 0);
        await_done(mira, on_the_way);
        await_done(mira, held);
    }
    ck_assert_uint_eq(mira->welcomes, 1);
    ck_assert_int_eq(apples_bought(afresh(mira)), 2 * ROUNDS);
    end_tapped(tapped);
}
END_TEST

/* tests/races/ has every step of the journey. */
START_TEST(a_journey_whose_shard_dies_or_whose_client_closes_leaves_nobody_stuck) {
    struct cluster *cluster = CLUSTER(.shards = 2, .game = BAZAAR, .settings = {SHORT_LEASE});
    struct player *mira = SHOPPER(cluster, .map = "east");
    SHOPPER(cluster, .map = "east", .resume = true);
    struct player *host = SHOPPER(cluster, .map = "west", .resume = true);
    struct server *target = player_shard(host);
    await_done(mira, buy_apple(mira));
    server_pause(target);
    const struct gh_entity *portal = must((void *)player_sees_named(mira, "Gate"));
    gh_client_move(mira->client, portal->x, portal->y);
    AWAIT(cluster, strcmp(player_session(mira, "map"), "west") == 0);
    player_drop(mira);
    server_kill(target);
    mira = SHOPPER(cluster, .token = mira->token);
    ck_assert_str_eq(mira->welcome->map, "west");
    ck_assert_int_eq(apples_bought(mira), 1);
    AWAIT(cluster, redis_number(cluster, "HGET gh:process:%s players", player_shard(mira)->id) == 3);
    ck_assert_int_eq(redis_number(cluster, "HLEN gh:online"), 3);
    cluster_end(cluster);
}
END_TEST

START_TEST(two_logins_through_two_gateways_at_once_never_make_two) {
    enum { ACCOUNTS = 25, ROUNDS = 8 };
    struct cluster *cluster = CLUSTER(.gateways = 2, .logins = 2, .shards = 2);
    struct player *observer = LOGIN(cluster), *pairs[ACCOUNTS][2];
    for (int i = 0; i < ACCOUNTS; i++)
        pairs[i][0] = CONNECT(cluster, .account = TEXT(cluster, "twin%d", i), .create = true);
    for (int i = 0; i < ACCOUNTS; i++) player_await_playing(pairs[i][0]);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < ACCOUNTS; i++) /* Every other time they are not online to begin with. */
            if (round % 2) player_send(pairs[i][pairs[i][0]->end != NULL], MESSAGE(Gh__Logout, gh__logout));
        AWAIT(cluster, round % 2 == 0 || redis_number(cluster, "HLEN gh:online") == 1);
        for (int i = 0; i < 2 * ACCOUNTS; i++)
            pairs[i / 2][i % 2] = CONNECT(cluster, .account = TEXT(cluster, "twin%d", i / 2),
                                          .gateway = &cluster->gateways[i % 2], .ticks = GH_SKIM_TICKS);
        for (int i = 0; i < ACCOUNTS; i++) {
            AWAIT(cluster, pairs[i][0]->end || pairs[i][1]->end);
            struct player *winner = player_await_playing(pairs[i][pairs[i][0]->end != NULL]);
            ck_assert_int_eq(pairs[i][pairs[i][0] == winner]->end->code, GH__CODE__CODE_REPLACED);
            ck_assert_int_eq(redis_number(cluster, "HGET gh:online twin%d", i), winner->welcome->session_id);
        }
        ck_assert_int_eq(redis_number(cluster, "SCARD gh:world:%u:sessions", observer->welcome->world_id),
                         ACCOUNTS + 1);
    }
    player_sync(observer);
    int in_view = 0;
    for (const struct player_event *kept = observer->events; kept; kept = kept->next) {
        in_view += (kept->event.kind == GH_APPEARED) - (kept->event.kind == GH_VANISHED);
        if (kept->event.kind == GH_TICK) ck_assert_int_le(in_view, ACCOUNTS + 1);
    }
    cluster_end(cluster);
}
END_TEST

START_TEST(a_half_open_connection_is_saved_and_removed_while_a_quiet_one_stays) {
    struct cluster *cluster = CLUSTER(.game = BAZAAR, .settings = {"silence-timeout-s=2", "grace-s=1"});
    struct player *quiet = SHOPPER(cluster, .ping_ms = 200), *gone = SHOPPER(cluster, .ping_ms = 200);
    await_done(gone, buy_apple(gone));
    player_walk(gone, 1, 1);
    gone->deaf = true;
    AWAIT(cluster, redis_number(cluster, "HLEN gh:online") == 1 && !player_sees(quiet, gone));
    player_sync(quiet);
    struct player *back = SHOPPER(cluster, .token = gone->token);
    ck_assert(back->welcome->x == 1 && back->welcome->y == 1 && apples_bought(back) == 1);
    cluster_end(cluster);
}
END_TEST

SUITE("crashes", a_killed_shards_table_plays_on_together_and_learns_what_was_stored,
      a_stalled_shard_that_wakes_writes_nothing_and_lets_its_players_go,
      after_a_gateway_is_killed_the_client_has_the_same_entity_and_nothing_is_applied_twice,
      a_killed_login_process_touches_no_play_and_its_logins_finish_through_the_next,
      a_link_that_breaks_and_returns_loses_no_request_and_repeats_none,
      a_journey_whose_shard_dies_or_whose_client_closes_leaves_nobody_stuck,
      two_logins_through_two_gateways_at_once_never_make_two,
      a_half_open_connection_is_saved_and_removed_while_a_quiet_one_stays)
