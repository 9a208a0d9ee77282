/* One bad client never hurts anybody else. */
#include "proto/batch.h"
#include "tests/support/outsider.h"
#include "tests/support/suite.h"

#include <sys/resource.h>

#ifndef __has_feature
#define __has_feature(name) 0 // NOLINT: GCC before 14 lacks it.
#endif
/* A sanitizer keeps freed memory. */
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
enum { MEMORY_IS_PLAIN = false };
#else
enum { MEMORY_IS_PLAIN = true };
#endif

static Gh__Code guess(struct cluster *cluster, const char *address, const char *account, const char *password) {
    return OUTSIDER_LOGIN(cluster, address, .account = bytes_of(account), .password = bytes_of(password));
}

static Gh__Code enrol(struct cluster *cluster, const char *address, const char *account) {
    return OUTSIDER_LOGIN(cluster, address, .account = bytes_of(account), .password = bytes_of("right"),
                          .create = true);
}

static const Gh__Error *await_error(struct raw *raw) {
    return RAW_AWAIT(raw, gh__error, NULL);
}

static long long figure(struct cluster *cluster, const struct server *server, const char *name) {
    return redis_number(cluster, "HGET gh:process:%s %s", server->id, name);
}

START_TEST(an_address_has_a_share_of_connections_and_loopback_has_no_limit) {
    struct cluster *cluster = CLUSTER(.settings = {BEHIND_PROXY, "connections-per-address=2", "login-timeout-s=600"});
    const char *const addresses[] = {"2001:db8::1", "2001:db8::2", "127.0.0.1", "127.0.0.1"};
    struct raw held[COUNT_OF(addresses)];
    for (size_t i = 0; i < COUNT_OF(held); i++)
        held[i] = outsider_connect(cluster, cluster->gateways[0].port, addresses[i]);
    AWAIT(cluster, figure(cluster, &cluster->gateways[0], "connections") == COUNT_OF(held));
    ck_assert_int_eq(OUTSIDER_LOGIN(cluster, "2001:db8::3", .guest = true), GH__CODE__CODE_FULL);
    ck_assert_int_eq(OUTSIDER_LOGIN(cluster, "2001:db8:0:1::1", .guest = true), 0);
    ck_assert_int_eq(OUTSIDER_LOGIN(cluster, "127.0.0.1", .guest = true), 0);
    for (size_t i = 0; i < COUNT_OF(held); i++) raw_close(&held[i]);
    AWAIT(cluster, OUTSIDER_LOGIN(cluster, "2001:db8::3", .guest = true) == 0);
    ck_assert_int_eq(REFUSAL(cluster, 0), GH__CODE__CODE_NONE); /* A listed proxy must send its header. */
    cluster_end(cluster);
}
END_TEST

START_TEST(an_address_has_a_share_of_guests_and_accounts_across_login_processes) {
    struct cluster *cluster =
        CLUSTER(.logins = 2, .settings = {BEHIND_PROXY, "guests-per-hour=2", "registrations-per-hour=2"});
    for (int i = 0; i < 3; i++) {
        Gh__Code expected = i < 2 ? GH__CODE__CODE_NONE : GH__CODE__CODE_TOO_FAST;
        ck_assert_int_eq(OUTSIDER_LOGIN(cluster, "192.0.2.1", .guest = true), expected);
        ck_assert_int_eq(enrol(cluster, "192.0.2.1", TEXT(cluster, "far%d", i)), expected);
        ck_assert_int_eq(OUTSIDER_LOGIN(cluster, "::1", .guest = true), 0);
        ck_assert_int_eq(enrol(cluster, "127.0.0.1", TEXT(cluster, "near%d", i)), 0);
    }
    ck_assert_int_eq(enrol(cluster, "192.0.2.2", "far2"), 0);
    ck_assert_int_eq(guess(cluster, "192.0.2.1", "far0", "right"), 0);
    cluster_end(cluster);
}
END_TEST

static int guesses_allowed(struct cluster *cluster, const char *address, const char *account) {
    int count = 0;
    Gh__Code code;
    while ((code = guess(cluster, address, account, "wrong")) == GH__CODE__CODE_BAD_CREDENTIALS) count++;
    ck_assert_int_eq(code, GH__CODE__CODE_TOO_FAST);
    return count;
}

START_TEST(guessing_is_slowed_and_no_stranger_locks_the_owner_out) {
    struct cluster *cluster = CLUSTER(.logins = 2, .settings = {BEHIND_PROXY});
    ck_assert_int_eq(enrol(cluster, "192.0.2.1", "Mira"), 0);
    ck_assert_int_eq(guesses_allowed(cluster, "198.51.100.1", "Nobody"), 5);
    for (int i = 1; i <= 4; i++)
        ck_assert_int_eq(guesses_allowed(cluster, TEXT(cluster, "198.51.100.%d", i), "Mira"), 5);
    ck_assert_int_eq(guess(cluster, "198.51.100.1", "Mira", "right"), GH__CODE__CODE_TOO_FAST);
    guesses_allowed(cluster, "198.51.100.5", "Mira");
    ck_assert_int_eq(guesses_allowed(cluster, "198.51.100.6", "Mira"), 2);
    ck_assert_int_eq(guess(cluster, "203.0.113.1", "Mira", "typo"), GH__CODE__CODE_BAD_CREDENTIALS);
    for (int i = 0; i < 6; i++) ck_assert_int_eq(guess(cluster, "203.0.113.1", "Mira", "right"), 0);
    cluster_end(cluster);
}
END_TEST

START_TEST(many_guesses_at_once_over_many_accounts_are_slowed_by_their_address) {
    enum { GUESSES = 130 };
    struct cluster *cluster = CLUSTER(.logins = 2, .settings = {BEHIND_PROXY, "connections-per-address=200"});
    struct raw raws[GUESSES];
    for (int i = 0; i < GUESSES; i++) {
        raws[i] = outsider_connect(cluster, cluster->gateways[0].port, "192.0.2.1");
        raw_request(&raws[i], MESSAGE(Gh__Login, gh__login, .version = PROTOCOL_VERSION,
                                      .account = bytes_of(TEXT(cluster, "name%d", i)), .password = bytes_of("wrong")));
    }
    int checked = 0;
    for (int i = 0; i < GUESSES; i++) {
        checked += await_error(&raws[i])->code == GH__CODE__CODE_BAD_CREDENTIALS;
        raw_close(&raws[i]);
    }
    ck_assert_int_ge(checked, 100);
    ck_assert_int_le(checked, 110); /* One more comes every 6 s. */
    cluster_end(cluster);
}
END_TEST

START_TEST(a_flood_of_password_hashes_delays_no_token_login) {
    enum { FLOOD = 300 };
    struct cluster *cluster = CLUSTER(.settings = {"password-memory-kib=65536", "password-passes=3"});
    struct player *guest = LOGIN(cluster, 0), *last = NULL;
    for (int i = 0; i < FLOOD; i++) last = CONNECT(cluster, .account = "Nobody");
    AWAIT(cluster, figure(cluster, &cluster->logins[0], "in_flight") > FLOOD / 2);
    LOGIN(cluster, .token = guest->token);
    ck_assert(!last->end);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_guest_goes_when_its_token_does_and_an_account_keeps_few_tokens) {
    struct cluster *cluster = CLUSTER(0);
    struct player *gone = LOGIN(cluster, 0), *playing = LOGIN(cluster, 0);
    player_logout(gone);
    redis_text(cluster, "ZADD gh:guests XX 0 1 0 2"); /* As if their days were over. */
    AWAIT(cluster, redis_number(cluster, "EXISTS gh:character:1 gh:account:guest-1") == 0);
    ck_assert_str_eq(redis_text(cluster, "HKEYS gh:names"), "guest-2");
    ck_assert_int_eq(REFUSAL(cluster, .token = gone->token), GH__CODE__CODE_BAD_CREDENTIALS);
    player_sync(playing);

    struct player *first = LOGIN(cluster, .account = "Mira", .create = true);
    for (int i = 0; i < 32; i++) CONNECT(cluster, .account = "Mira");
    AWAIT(cluster, figure(cluster, &cluster->logins[0], "placed") >= 3 + 32);
    ck_assert_int_eq(REFUSAL(cluster, .token = first->token), GH__CODE__CODE_BAD_CREDENTIALS);
    cluster_end(cluster);
}
END_TEST

START_TEST(at_the_descriptor_limit_newcomers_are_told_that_the_server_is_full) {
    enum { DESCRIPTORS = 256, ROOM = 64 };
    struct cluster *cluster = cluster_prepare(&(struct cluster_options){0});
    const struct server *gateway = &cluster->gateways[0];
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTORS, DESCRIPTORS}), 0);
    cluster_start_servers(cluster);
    struct player *players[ROOM];
    for (int i = 0; i < ROOM; i++) players[i] = CONNECT(cluster, .ticks = GH_SKIM_TICKS);
    AWAIT(cluster, figure(cluster, gateway, "players") == ROOM);
    ck_assert_int_eq(REFUSAL(cluster, 0), GH__CODE__CODE_FULL);
    ck_assert_int_eq(REFUSAL(cluster, .address = TEXT(cluster, "127.0.0.1:%u", gateway->web_port), .websocket = true),
                     GH__CODE__CODE_FULL);
    player_logout(players[0]);
    LOGIN(cluster, .resume = true);
    cluster_end(cluster);
}
END_TEST

START_TEST(clients_that_never_read_are_dropped_and_memory_levels_off) {
    enum { DEAF = 200, KIB_EACH_MAX = 1024 };
    struct cluster *cluster = CLUSTER(0);
    const struct server *gateway = &cluster->gateways[0];
    struct player *healthy = LOGIN(cluster, .ticks = GH_SKIM_TICKS), *deaf[DEAF];
    for (int i = 0; i < DEAF; i++)
        deaf[i] = CONNECT(cluster, .ticks = GH_SKIM_TICKS, .websocket = i % 2,
                          .address = TEXT(cluster, "127.0.0.1:%u", i % 2 ? gateway->web_port : gateway->port));
    for (int i = 0; i < DEAF; i++) AWAIT(cluster, deaf[i]->welcome);
    for (int i = 0; i < DEAF; i++) deaf[i]->deaf = true;
    long before_kib =
        child_memory_kib(&gateway->process, "VmHWM") + child_memory_kib(&cluster->shards[0].process, "VmHWM");
    static uint8_t echo[REQUEST_MAX - 3]; /* Walking alone would take minutes to fill the buffers. */
    for (uint32_t round = 0; figure(cluster, gateway, "drops_slow_reader") < DEAF; round++) {
        for (int i = 0; i < DEAF; i++) {
            gh_client_move(deaf[i]->client, round % 32, i % 32);
            for (int k = 0; k < 3; k++)
                gh_client_send(deaf[i]->client, MESSAGE(Gh__Ping, gh__ping, .echo = {sizeof echo, echo}));
            gh_client_flush(deaf[i]->client);
        }
        player_sync(healthy);
    }
    long peak_kib =
        child_memory_kib(&gateway->process, "VmHWM") + child_memory_kib(&cluster->shards[0].process, "VmHWM");
    if (MEMORY_IS_PLAIN) ck_assert_int_lt(peak_kib - before_kib, (long)DEAF * KIB_EACH_MAX);
    ck_assert_uint_eq(healthy->welcomes, 1);
    cluster_end(cluster);
}
END_TEST

START_TEST(no_client_speaks_for_another_or_as_a_server) {
    struct cluster *cluster = CLUSTER(0);
    struct player *victim = LOGIN(cluster, 0);
    struct raw raw = raw_login(cluster);
    struct buffer forged = {0};
    for (uint64_t serial = 0; serial < 4; serial++) {
        forged.size = 0;
        buffer_append(&forged, &(struct requests_head){victim->welcome->uid, serial}, sizeof(struct requests_head));
        frame_append(&forged, GH__ID__ID_LOGOUT, 2, 0);
        for (uint32_t id = GH__ID__ID_WELCOME; id < 16; id++)
            if (id != GH__ID__ID_LOGOUT) raw_send_frame(&raw, id, ++raw.seq, forged.data, forged.size);
    }
    raw_request(&raw, MESSAGE(Gh__Login, gh__login, .version = PROTOCOL_VERSION, .token = bytes_of(victim->token)));
    while (await_error(&raw)->code != GH__CODE__CODE_OUT_OF_TURN) continue;
    const char *stored = redis_text(cluster, "KEYS gh:token:*") + strlen("gh:token:");
    ck_assert_int_eq(REFUSAL(cluster, .token = TEXT(cluster, "%.40s", stored)), GH__CODE__CODE_BAD_CREDENTIALS);
    player_sync(victim);
    ck_assert_uint_eq(victim->welcomes, 1);
    buffer_free(&forged);
    raw_close(&raw);
    cluster_end(cluster);
}
END_TEST

SUITE("guards", an_address_has_a_share_of_connections_and_loopback_has_no_limit,
      an_address_has_a_share_of_guests_and_accounts_across_login_processes,
      guessing_is_slowed_and_no_stranger_locks_the_owner_out,
      many_guesses_at_once_over_many_accounts_are_slowed_by_their_address,
      a_flood_of_password_hashes_delays_no_token_login,
      a_guest_goes_when_its_token_does_and_an_account_keeps_few_tokens,
      at_the_descriptor_limit_newcomers_are_told_that_the_server_is_full,
      clients_that_never_read_are_dropped_and_memory_levels_off, no_client_speaks_for_another_or_as_a_server)
