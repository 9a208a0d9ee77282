/* What the servers do with floods and with frames that break the rules. */
#include "common/random.h"
#include "tests/support/raw.h"
#include "tests/support/suite.h"

#include <sys/socket.h>

START_TEST(a_world_takes_ten_requests_a_tick_and_the_rest_wait) {
    struct cluster *cluster = CLUSTER(0);
    struct player *mira = LOGIN(cluster);
    player_sync(mira);
    player_forget(mira);
    uint64_t taken = gh_client_move(mira->client, mira->welcome->x, mira->welcome->y) - 1, last = 0, most = 0;
    for (int i = 0; i < 200; i++) last = gh_client_move(mira->client, mira->welcome->x, mira->welcome->y);
    for (uint32_t number = 0; taken < last;) {
        const struct gh_event *tick = player_await(mira, GH_TICK);
        ck_assert_uint_gt(tick->tick, number);
        most = MAX(most, tick->request - taken);
        taken = tick->request;
        number = tick->tick;
    }
    ck_assert_uint_eq(most, 10);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_flooded_gateway_stops_reading_and_loses_nothing) {
    enum { ECHO = 4000, CHECKED = 60, NO_END = 64 << 20 };
    struct cluster *cluster = CLUSTER(0);
    struct player *bystander = LOGIN(cluster, .table = 1);
    struct raw raw = raw_login(cluster);
    struct buffer flood = {0};
    uint8_t echo[ECHO];
    while (flood.size < NO_END) {
        memset(echo, (int)++raw.seq, sizeof echo);
        frame_append_message(&flood, GH__ID__ID_PING, raw.seq, MESSAGE(Gh__Ping, gh__ping, .echo = {ECHO, echo}));
    }
    size_t sent = 0;
    for (uint32_t expected = 2; expected < CHECKED; expected++) {
        for (ssize_t size; (size = send(raw.fd, flood.data + sent, flood.size - sent, MSG_DONTWAIT)) > 0;)
            sent += (size_t)size;
        uint32_t seq;
        const Gh__Pong *pong = RAW_AWAIT(&raw, gh__pong, &seq);
        ck_assert(seq == expected && pong->echo.len == ECHO && pong->echo.data[ECHO - 1] == (uint8_t)seq);
    }
    ck_assert_uint_lt(sent, NO_END / 2); /* The rest is what the kernel holds. */
    buffer_free(&flood);
    raw_close(&raw);
    player_sync(bystander);
    cluster_end(cluster);
}
END_TEST

START_TEST(requests_count_however_their_bytes_are_split_and_even_before_the_welcome) {
    enum { PINGS = 150 };
    struct cluster *cluster = CLUSTER(0);
    struct raw raw = raw_connect(cluster, cluster->gateways[0].port);
    struct buffer bytes = {0};
    struct random random = {1};
    frame_append_message(&bytes, GH__ID__ID_LOGIN, 1, MESSAGE(Gh__Login, gh__login, .version = 1, .guest = true));
    for (uint32_t seq = 2; seq <= PINGS; seq++)
        frame_append_message(&bytes, GH__ID__ID_PING, seq,
                             MESSAGE(Gh__Ping, gh__ping, .echo = {sizeof seq, (uint8_t *)&seq}));
    for (size_t at = 0, size = 0; at < bytes.size; at += size) {
        size = 1 + random_below(&random, (uint32_t)MIN(at < 60 ? 5 : 100, bytes.size - at));
        raw_send(&raw, bytes.data + at, size);
        cluster_pump(cluster);
    }
    uint32_t seq;
    RAW_AWAIT(&raw, gh__welcome, &seq);
    ck_assert_uint_eq(seq, 1);
    for (uint32_t expected = 2; expected <= PINGS; expected++) {
        const Gh__Pong *pong = RAW_AWAIT(&raw, gh__pong, &seq);
        ck_assert(seq == expected && pong->echo.len == sizeof seq && memcmp(pong->echo.data, &seq, sizeof seq) == 0);
    }
    buffer_free(&bytes);
    raw_close(&raw);
    cluster_end(cluster);
}
END_TEST

struct bad_frame {
    const char *what;
    bool after_login;
    uint32_t size, id, seq;
    const char *body; /* NULL sends the header alone. */
    Gh__Code code;
    bool closes;
};

static const struct bad_frame BAD_FRAMES[] = {
    {"a Ping first", false, 0, GH__ID__ID_PING, 1, "", GH__CODE__CODE_OUT_OF_TURN, true},
    {"a Login with seq 0", false, 4, GH__ID__ID_LOGIN, 0, "\x08\x01\x28\x01", GH__CODE__CODE_OUT_OF_TURN, true},
    {"a Login that is too large", false, LOGIN_MAX + 1, GH__ID__ID_LOGIN, 1, NULL, GH__CODE__CODE_TOO_LARGE, true},
    {"a Login of 4 GiB", false, UINT32_MAX, GH__ID__ID_LOGIN, 1, NULL, GH__CODE__CODE_TOO_LARGE, true},
    {"a Login that is cut short", false, 3, GH__ID__ID_LOGIN, 1, "\x12\x7f\x41", GH__CODE__CODE_MALFORMED, true},
    {"an empty Login", false, 0, GH__ID__ID_LOGIN, 1, "", GH__CODE__CODE_WRONG_VERSION, true},
    {"a Login of version 2", false, 4, GH__ID__ID_LOGIN, 1, "\x08\x02\x28\x01", GH__CODE__CODE_WRONG_VERSION, true},
    {"a second Login", true, 4, GH__ID__ID_LOGIN, 2, "\x08\x01\x28\x01", GH__CODE__CODE_OUT_OF_TURN, true},
    {"a repeated seq", true, 0, GH__ID__ID_PING, 1, "", GH__CODE__CODE_OUT_OF_TURN, true},
    {"a skipped seq", true, 0, GH__ID__ID_PING, 3, "", GH__CODE__CODE_OUT_OF_TURN, true},
    {"a request that is too large", true, REQUEST_MAX + 1, GH__ID__ID_PING, 2, NULL, GH__CODE__CODE_TOO_LARGE, true},
    {"a Move that is cut short", true, 2, GH__ID__ID_MOVE, 2, "\x08\xff", GH__CODE__CODE_MALFORMED, false},
    {"a Move with text for x", true, 3, GH__ID__ID_MOVE, 2, "\x0a\x01\x41", GH__CODE__CODE_MALFORMED, false},
    {"id 0", true, 0, 0, 2, "", GH__CODE__CODE_UNKNOWN_MESSAGE, false},
    {"the highest id", true, 0, UINT32_MAX, 2, "", GH__CODE__CODE_UNKNOWN_MESSAGE, false},
    {"a server's message", true, 0, GH__ID__ID_TICK, 2, "", GH__CODE__CODE_UNKNOWN_MESSAGE, false},
};

START_TEST(a_bad_frame_gets_an_error_with_the_reason_and_harms_nobody_else) {
    struct cluster *cluster = CLUSTER(0);
    struct player *bystander = LOGIN_AT(cluster, 5, 5);
    for (const struct bad_frame *bad = BAD_FRAMES; bad < BAD_FRAMES + COUNT_OF(BAD_FRAMES); bad++) {
        struct raw raw = bad->after_login ? raw_login(cluster) : raw_connect(cluster, cluster->gateways[0].port);
        if (bad->body)
            raw_send_frame(&raw, bad->id, bad->seq, bad->body, bad->size);
        else
            raw_send(&raw, (uint32_t[]){bad->size, bad->id, bad->seq}, FRAME_HEADER);
        uint32_t seq;
        const Gh__Error *error = RAW_AWAIT(&raw, gh__error, &seq);
        ck_assert_msg(error->code == bad->code && seq == bad->seq && *error->message, "%s got code %d for seq %u: %s",
                      bad->what, error->code, seq, error->message);
        if (bad->closes) {
            raw_await_close(&raw);
        } else {
            raw_send_message(&raw, 3, MESSAGE(Gh__Ping, gh__ping));
            RAW_AWAIT(&raw, gh__pong, NULL);
        }
        raw_close(&raw);
    }
    player_walk(bystander, 6, 5);
    ck_assert(bystander->welcomes == 1 && !TAKE_MESSAGE(bystander, gh__error));
    cluster_end(cluster);
}
END_TEST

START_TEST(the_error_arrives_though_the_oversized_body_is_still_being_sent) {
    enum { SIZE = 1 << 20 };
    struct cluster *cluster = CLUSTER(0);
    struct raw raw = raw_login(cluster);
    uint8_t *body = NEW_ARRAY(uint8_t, SIZE);
    raw_send_frame(&raw, GH__ID__ID_PING, 2, body, SIZE);
    ck_assert_int_eq(((const Gh__Error *)RAW_AWAIT(&raw, gh__error, NULL))->code, GH__CODE__CODE_TOO_LARGE);
    free(body);
    raw_close(&raw);
    cluster_end(cluster);
}
END_TEST

START_TEST(frames_of_exactly_the_largest_size_pass_and_unknown_fields_are_ignored) {
    struct cluster *cluster = CLUSTER(0);
    struct raw raw = raw_connect(cluster, cluster->gateways[0].port);
    uint8_t login[LOGIN_MAX] = {0x08, 1, 0x28, 1, 0xfa, 0x07}; /* Version 1, a guest, and the bytes of a field 127. */
    varint_put(login + 6, LOGIN_MAX - 8);
    raw_send_frame(&raw, GH__ID__ID_LOGIN, ++raw.seq, login, sizeof login);
    RAW_AWAIT(&raw, gh__welcome, NULL);
    for (int i = 0; i < 12; i++) raw_request(&raw, MESSAGE(Gh__Ping, gh__ping, .echo = {REQUEST_MAX - 3, login}));
    for (int i = 0; i < 12; i++)
        ck_assert_uint_eq(((const Gh__Pong *)RAW_AWAIT(&raw, gh__pong, NULL))->echo.len, REQUEST_MAX - 3);
    raw_close(&raw);
    cluster_end(cluster);
}
END_TEST

START_TEST(silence_closes_a_connection_and_pings_keep_it) {
    struct cluster *cluster = CLUSTER(.settings = {"login-timeout-s=2", "silence-timeout-s=2"});
    struct player *pinging = LOGIN(cluster, .ping_ms = 100);
    struct raw raws[] = {raw_login(cluster), raw_connect(cluster, cluster->gateways[0].port)};
    raw_send(&raws[1], "\x04\x00", 2); /* Half a header. */
    for (size_t i = 0; i < COUNT_OF(raws); i++) {
        ck_assert_int_eq(((const Gh__Error *)RAW_AWAIT(&raws[i], gh__error, NULL))->code, GH__CODE__CODE_TIMED_OUT);
        raw_await_close(&raws[i]);
        raw_close(&raws[i]);
    }
    player_sync(pinging);
    cluster_end(cluster);
}
END_TEST

SUITE("frames", a_world_takes_ten_requests_a_tick_and_the_rest_wait, a_flooded_gateway_stops_reading_and_loses_nothing,
      requests_count_however_their_bytes_are_split_and_even_before_the_welcome,
      a_bad_frame_gets_an_error_with_the_reason_and_harms_nobody_else,
      the_error_arrives_though_the_oversized_body_is_still_being_sent,
      frames_of_exactly_the_largest_size_pass_and_unknown_fields_are_ignored,
      silence_closes_a_connection_and_pings_keep_it)
