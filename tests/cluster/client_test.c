/* The client library against a server that the test plays by hand. */
#include "tests/support/raw.h"
#include "tests/support/suite.h"

#include <unistd.h>

struct stage {
    struct cluster *cluster;
    int listener;
    const char *address;
    struct player *player;
    struct raw server;
};

static struct stage stage_open(void) {
    struct stage stage = {.cluster = cluster_prepare(&(struct cluster_options){0}), .server.fd = -1};
    uint16_t port;
    stage.listener = raw_listen(&port);
    stage.address = TEXT(stage.cluster, "127.0.0.1:%u", port);
    return stage;
}

static void stage_close(struct stage *stage) {
    raw_close(&stage->server);
    close(stage->listener);
    cluster_end(stage->cluster);
}

static const Gh__Login *next_login(struct stage *stage) {
    raw_close(&stage->server);
    stage->server = raw_accept(stage->cluster, stage->listener);
    uint32_t seq;
    const Gh__Login *login = RAW_AWAIT(&stage->server, gh__login, &seq);
    ck_assert(seq == 1 && login->version == 1);
    return login;
}

static void welcome(struct stage *stage, uint32_t seq, const ProtobufCMessage *message) {
    unsigned before = stage->player->welcomes;
    raw_send_message(&stage->server, seq, message);
    AWAIT(stage->cluster, stage->player->welcomes > before);
}

static void begin_play(struct stage *stage, struct player_options options) {
    options.address = options.address ? options.address : stage->address;
    options.resume = true;
    stage->player = player_connect(stage->cluster, &options);
    next_login(stage);
    welcome(stage, 1, MESSAGE(Gh__Welcome, gh__welcome, .token = "secret", .connection = 4));
}

static void send_error(struct stage *stage, uint32_t seq, Gh__Code code) {
    raw_send_message(&stage->server, seq, MESSAGE(Gh__Error, gh__error, .code = code, .message = "Because."));
}

static uint64_t ping(struct stage *stage) {
    return player_send(stage->player, MESSAGE(Gh__Ping, gh__ping));
}

static enum gh_event_kind fate(struct stage *stage, uint64_t request) {
    return player_await_fate(stage->player, request)->kind;
}

static bool says(ProtobufCBinaryData bytes, const char *text) {
    return bytes.len == strlen(text) && memcmp(bytes.data, text, bytes.len) == 0;
}

START_TEST(it_resumes_with_its_token_and_tells_the_fate_of_each_request) {
    struct stage stage = stage_open();
    begin_play(&stage, (struct player_options){.account = "Mira", .create = true, .map = "town"});
    uint64_t stored = ping(&stage), answered = ping(&stage), voided = ping(&stage);
    raw_send_message(&stage.server, 3, MESSAGE(Gh__Pong, gh__pong));
    ck_assert_int_eq(fate(&stage, answered), GH_REPLY);

    const Gh__Login *login = next_login(&stage);
    ck_assert(says(login->token, "secret") && login->resumes == 4);
    ck_assert(!login->password.len && !login->create && !login->map.len);
    ck_assert_uint_eq(gh_client_move(stage.player->client, 1, 1), 0);
    welcome(&stage, 1, MESSAGE(Gh__Welcome, gh__welcome, .stored = 3, .connection = 5));
    ck_assert_int_eq(fate(&stage, stored), GH_STORED);
    ck_assert_int_eq(fate(&stage, answered), GH_REPLY);
    ck_assert_int_eq(fate(&stage, voided), GH_VOIDED);
    ck_assert_str_eq(stage.player->token, "secret");

    uint32_t seq;
    ck_assert_uint_gt(ping(&stage), voided);
    RAW_AWAIT(&stage.server, gh__ping, &seq);
    ck_assert_uint_eq(seq, 2); /* And nothing was sent again. */
    stage_close(&stage);
}
END_TEST

START_TEST(after_a_crash_only_requests_up_to_voided_are_given_up) {
    struct stage stage = stage_open();
    begin_play(&stage, (struct player_options){0});
    const ProtobufCMessage *request = MESSAGE(Gh__Pong, gh__pong); /* Any message but those that a gateway repeats. */
    uint64_t stored = player_send(stage.player, request), voided = player_send(stage.player, request);
    uint64_t repeated = ping(&stage), later = player_send(stage.player, request), last = ping(&stage);
    welcome(&stage, 0, MESSAGE(Gh__Welcome, gh__welcome, .stored = 2, .voided = 4));
    raw_send_message(&stage.server, 4, MESSAGE(Gh__Pong, gh__pong));
    raw_send_message(&stage.server, 5, MESSAGE(Gh__Pong, gh__pong));
    send_error(&stage, 0, GH__CODE__CODE_KICKED);
    ck_assert_int_eq(fate(&stage, stored), GH_STORED);
    ck_assert_int_eq(fate(&stage, voided), GH_VOIDED);
    ck_assert_int_eq(fate(&stage, repeated), GH_REPLY);
    ck_assert_int_eq(fate(&stage, later), GH_REPLY);
    ck_assert_int_eq(fate(&stage, last), GH_UNKNOWN);
    stage_close(&stage);
}
END_TEST

START_TEST(it_never_comes_back_when_it_was_sent_away) {
    const Gh__Code codes[] = {GH__CODE__CODE_REPLACED, GH__CODE__CODE_KICKED, GH__CODE__CODE_BANNED,
                              GH__CODE__CODE_LOGGED_OUT};
    struct stage stage = stage_open();
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        begin_play(&stage, (struct player_options){0});
        send_error(&stage, 0, codes[i]);
        raw_close(&stage.server);
        for (int writes = 0; writes < 3; writes++) ping(&stage); /* They fail, and must not hide the reason. */
        ck_assert_int_eq(player_await_end(stage.player), codes[i]);
        ck_assert_str_eq(stage.player->end->reason, "Because.");
        gh_client_poll(stage.player->client, UINT64_MAX / 2);
        ck_assert_int_eq(gh_client_fd(stage.player->client), -1);
    }
    stage_close(&stage);
}
END_TEST

START_TEST(a_logout_that_is_cut_off_is_not_undone_by_a_resume) {
    struct stage stage = stage_open();
    begin_play(&stage, (struct player_options){0});
    uint64_t logout = player_send(stage.player, MESSAGE(Gh__Logout, gh__logout));
    raw_close(&stage.server);
    ck_assert_int_eq(player_await_end(stage.player), GH__CODE__CODE_NONE);
    ck_assert_int_eq(fate(&stage, logout), GH_UNKNOWN);
    stage_close(&stage);
}
END_TEST

START_TEST(a_login_is_tried_again_only_if_that_may_help) {
    struct stage stage = stage_open();
    stage.player = CONNECT(stage.cluster, .account = "Mira", .create = true, .address = stage.address, .resume = true);
    next_login(&stage);
    send_error(&stage, 1, GH__CODE__CODE_RETRY);
    ck_assert_int_eq(player_await(stage.player, GH_DISCONNECTED)->code, GH__CODE__CODE_RETRY);
    next_login(&stage);
    send_error(&stage, 0, GH__CODE__CODE_FULL);
    ck_assert(next_login(&stage)->create);
    send_error(&stage, 1, GH__CODE__CODE_NAME_TAKEN);
    ck_assert_int_eq(player_await_refusal(stage.player), GH__CODE__CODE_NAME_TAKEN);
    stage_close(&stage);
}
END_TEST

START_TEST(a_registration_whose_answer_was_lost_goes_on_as_a_login) {
    struct stage stage = stage_open();
    stage.player = CONNECT(stage.cluster, .account = "Mira", .create = true, .address = stage.address, .resume = true);
    next_login(&stage);
    ck_assert(next_login(&stage)->create);
    send_error(&stage, 1, GH__CODE__CODE_NAME_TAKEN);
    const Gh__Login *login = next_login(&stage);
    ck_assert(!login->create && says(login->account, "Mira") && login->password.len);
    stage_close(&stage);
}
END_TEST

START_TEST(it_pings_every_20_s_and_gives_a_silent_server_60) {
    struct stage stage = stage_open();
    begin_play(&stage, (struct player_options){0});
    struct gh_client *client = stage.player->client;
    stage.player->deaf = true; /* The test keeps the time from here on. */
    uint64_t start_ms = gh_now_ms() + 20000;
    gh_client_poll(client, start_ms);
    ck_assert_uint_eq(gh_client_due_ms(client), start_ms + 20000);
    uint32_t seq;
    RAW_AWAIT(&stage.server, gh__ping, &seq);
    raw_send_message(&stage.server, seq, MESSAGE(Gh__Pong, gh__pong));
    raw_send_message(&stage.server, 0, MESSAGE(Gh__Tick, gh__tick, .number = 9));
    AWAIT(stage.cluster, (gh_client_poll(client, start_ms), stage.player->tick == 9));
    ck_assert_ptr_null(player_take(stage.player, GH_REPLY));
    gh_client_poll(client, start_ms + 59999);
    ck_assert_int_eq(gh_client_state(client), GH_STATE_PLAYING);
    gh_client_poll(client, start_ms + 60000);
    assert_contains(player_await(stage.player, GH_DISCONNECTED)->reason, "silent");
    stage_close(&stage);
}
END_TEST

START_TEST(it_finds_the_one_address_that_answers) {
    struct stage stage = stage_open();
    const char *three = TEXT(stage.cluster, "127.0.0.1:%u, %s,localhost:%u", free_port(), stage.address, free_port());
    begin_play(&stage, (struct player_options){.address = three});
    ck_assert(says(next_login(&stage)->token, "secret"));
    ck_assert_ptr_nonnull(player_take(stage.player, GH_DISCONNECTED));
    stage_close(&stage);
}
END_TEST

START_TEST(waits_are_jittered_and_double_up_to_a_limit) {
    enum { CLIENTS = 40, ROUNDS = 8 };
    struct stage stage = stage_open();
    const char *nobody = TEXT(stage.cluster, "127.0.0.1:%u", free_port());
    struct gh_gateways *gateways = gh_gateways_open(&(struct gh_gateways_options){nobody}, NULL);
    uint64_t longest[ROUNDS] = {0}, shortest[ROUNDS] = {0};
    for (uint64_t seed = 1; seed <= CLIENTS; seed++) {
        struct gh_client *client =
            gh_client_new(&(struct gh_client_options){gateways, &(Gh__Login)GH__LOGIN__INIT, .seed = seed});
        for (int round = 0; round < ROUNDS; round++) {
            uint64_t now_ms = gh_client_due_ms(client);
            AWAIT(stage.cluster, (gh_client_poll(client, now_ms), gh_client_state(client) == GH_STATE_WAITING));
            uint64_t wait_ms = gh_client_due_ms(client) - now_ms;
            longest[round] = MAX(longest[round], wait_ms);
            shortest[round] = seed == 1 ? wait_ms : MIN(shortest[round], wait_ms);
        }
        gh_client_free(client);
    }
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t limit_ms = MIN(250U << round, 5000U);
        ck_assert(shortest[round] < limit_ms / 4 && longest[round] > limit_ms * 3 / 4 && longest[round] <= limit_ms);
    }
    gh_gateways_free(gateways);
    stage_close(&stage);
}
END_TEST

START_TEST(a_malformed_or_oversized_frame_ends_only_the_connection) {
    struct stage stage = stage_open();
    for (enum gh_ticks ticks = GH_KEEP_VIEW; ticks <= GH_SKIM_TICKS; ticks++) {
        begin_play(&stage, (struct player_options){.ticks = ticks});
        raw_send_frame(&stage.server, GH__ID__ID_TICK, 0, "\x22\x7f", 2);
        assert_contains(player_await(stage.player, GH_DISCONNECTED)->reason, "malformed");
        next_login(&stage);
        raw_send(&stage.server, (uint32_t[]){SERVER_FRAME_MAX + 1, GH__ID__ID_TICK, 0}, FRAME_HEADER);
        assert_contains(player_await(stage.player, GH_DISCONNECTED)->reason, "malformed");
        next_login(&stage);
        player_drop(stage.player);
    }
    stage_close(&stage);
}
END_TEST

START_TEST(a_server_that_does_not_read_makes_sending_refuse_and_loses_nothing) {
    struct stage stage = stage_open();
    begin_play(&stage, (struct player_options){.ping_ms = UINT32_MAX});
    static uint8_t echo[REQUEST_MAX];
    ck_assert(!gh_client_send(stage.player->client, MESSAGE(Gh__Ping, gh__ping, .echo = {REQUEST_MAX, echo})));
    ck_assert(!gh_client_send(stage.player->client, MESSAGE(Gh__Look, gh__look)));
    uint32_t sent = 0, seq;
    for (; gh_client_send(stage.player->client, MESSAGE(Gh__Ping, gh__ping, .echo = {4000, echo})); sent++)
        if (sent % 64 == 0) gh_client_flush(stage.player->client);
    ck_assert_uint_ge(sent, GH_UNSENT_MAX / 4015);
    for (uint32_t i = 0; i < sent; i++) {
        RAW_AWAIT(&stage.server, gh__ping, &seq);
        ck_assert_uint_eq(seq, i + 2);
    }
    stage_close(&stage);
}
END_TEST

START_TEST(a_bad_address_is_named) {
    const char *const bad[] = {"127.0.0.1:0", "127.0.0.1:70000", "127.0.0.1:", "127.0.0.1:71o0", ":7100", "[::1]7100"};
    char problem[GH_PROBLEM_SIZE];
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        ck_assert_ptr_null(gh_gateways_open(&(struct gh_gateways_options){bad[i]}, problem));
        assert_contains(problem, bad[i]);
    }
    ck_assert_ptr_null(gh_gateways_open(&(struct gh_gateways_options){" "}, problem));
    ck_assert_ptr_null(gh_gateways_open(&(struct gh_gateways_options){"127.0.0.1", .ca_file = "/dev/null"}, problem));
    assert_contains(problem, "/dev/null");
    struct gh_gateways *good =
        gh_gateways_open(&(struct gh_gateways_options){"[::1]:7100, ::1, [::1], 127.0.0.1"}, NULL);
    ck_assert_ptr_nonnull(good);
    gh_gateways_free(good);
}
END_TEST

SUITE("client", it_resumes_with_its_token_and_tells_the_fate_of_each_request,
      after_a_crash_only_requests_up_to_voided_are_given_up, it_never_comes_back_when_it_was_sent_away,
      a_logout_that_is_cut_off_is_not_undone_by_a_resume, a_login_is_tried_again_only_if_that_may_help,
      a_registration_whose_answer_was_lost_goes_on_as_a_login, it_pings_every_20_s_and_gives_a_silent_server_60,
      it_finds_the_one_address_that_answers, waits_are_jittered_and_double_up_to_a_limit,
      a_malformed_or_oversized_frame_ends_only_the_connection,
      a_server_that_does_not_read_makes_sending_refuse_and_loses_nothing, a_bad_address_is_named)
