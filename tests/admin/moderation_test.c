/* kick, ban, mute, announce and what the events say of them. */
#include "social.pb-c.h"
#include "tests/admin/checks.h"

static Gh__Code say(struct player *player) {
    return player_try(player, MESSAGE(Gh__Say, gh__say, .text = {5, (uint8_t *)"hello"}));
}

START_TEST(a_kick_returns_once_the_player_is_out_and_tells_why) {
    struct cluster *cluster = CLUSTER();
    struct player *mira = LOGIN(cluster, .account = "Straße", .create = true), *other = LOGIN(cluster);
    assert_contains(DONE(cluster, "kick", "STRASSE", "--reason", "Be kind."), "Kicked Straße");
    ck_assert_int_eq(redis_number(cluster, "HLEN gh:online"), 1);
    ck_assert_int_eq(player_await_end(mira), GH__CODE__CODE_KICKED);
    ck_assert_str_eq(mira->end->reason, "Be kind.");
    player_sync(other);
    assert_contains(FAILED(cluster, "kick", "Straße"), "is not online");
    ck_assert_uint_eq(LOGIN(cluster, .token = mira->token)->welcome->dbid, mira->welcome->dbid);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_kick_reaches_a_player_whose_shard_has_died) {
    struct cluster *cluster = CLUSTER(.settings = {"lease-ms=1500"});
    struct player *mira = LOGIN(cluster, .account = "Mira", .create = true);
    server_kill(&cluster->shards[0]);
    DONE(cluster, "kick", "Mira");
    ck_assert_int_eq(redis_number(cluster, "HLEN gh:online"), 0);
    ck_assert_int_eq(player_await_end(mira), GH__CODE__CODE_KICKED);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_ban_reaches_a_player_between_worlds) {
    struct cluster *cluster = CLUSTER();
    struct player *mira = LOGIN(cluster, .account = "Mira", .create = true);
    server_stop(&cluster->shards[0]);
    ck_assert_str_eq(player_session(mira, "state"), "released");
    DONE(cluster, "ban", "Mira", "--reason", "No bots.");
    ck_assert_int_eq(player_await_end(mira), GH__CODE__CODE_BANNED);
    ck_assert_str_eq(mira->end->reason, "No bots.");
    cluster_end(cluster);
}
END_TEST

START_TEST(a_kick_passes_over_a_stalled_shard_and_spares_the_next_session) {
    struct cluster *cluster = CLUSTER();
    struct player *mira = LOGIN(cluster, .account = "Mira", .create = true);
    server_pause(&cluster->shards[0]);
    DONE(cluster, "kick", "Mira");
    ck_assert_int_eq(redis_number(cluster, "HLEN gh:online"), 0);
    server_continue(&cluster->shards[0]);
    ck_assert_int_eq(player_await_end(mira), GH__CODE__CODE_KICKED);
    player_sync(LOGIN(cluster, .account = "Mira"));
    cluster_end(cluster);
}
END_TEST

START_TEST(a_ban_ends_the_session_and_its_tokens_for_good) {
    struct cluster *cluster = CLUSTER();
    struct player *mira = LOGIN(cluster, .account = "Mira", .create = true);
    assert_contains(DONE(cluster, "ban", "mira"), "Banned Mira for ever");
    ck_assert_int_eq(player_await_end(mira), GH__CODE__CODE_BANNED);
    ck_assert_int_eq(REFUSAL(cluster, .account = "Mira"), GH__CODE__CODE_BANNED);
    ck_assert_int_eq(REFUSAL(cluster, .token = mira->token), GH__CODE__CODE_BANNED);
    assert_contains(DONE(cluster, "unban", "Mira"), "no longer banned");
    assert_contains(DONE(cluster, "unban", "Mira"), "was not banned");
    ck_assert_int_eq(REFUSAL(cluster, .token = mira->token), GH__CODE__CODE_BAD_CREDENTIALS);
    LOGIN(cluster, .account = "Mira");
    cluster_end(cluster);
}
END_TEST

START_TEST(a_banned_guest_gets_its_character_back_afterwards) {
    struct cluster *cluster = CLUSTER();
    struct player *guest = LOGIN(cluster);
    DONE(cluster, "ban", "guest-1");
    ck_assert_int_eq(REFUSAL(cluster, .token = guest->token), GH__CODE__CODE_BANNED);
    DONE(cluster, "unban", "dbid:1");
    ck_assert_uint_eq(LOGIN(cluster, .token = guest->token)->welcome->dbid, guest->welcome->dbid);
    cluster_end(cluster);
}
END_TEST

static long long redis_now_ms(struct cluster *cluster) {
    return redis_number(cluster, "TIME") * 1000;
}

START_TEST(a_timed_ban_runs_out) {
    struct cluster *cluster = CLUSTER();
    player_logout(LOGIN(cluster, .account = "Mira", .create = true));
    long long began_ms = redis_now_ms(cluster);
    DONE(cluster, "ban", "Mira", "--for", "2h");
    ck_assert_int_eq((redis_number(cluster, "HGET gh:account:mira banned_until") - began_ms) / 600000, 12);
    ck_assert_int_eq(REFUSAL(cluster, .account = "Mira"), GH__CODE__CODE_BANNED);
    DONE(cluster, "ban", "Mira", "--for", "1s");
    AWAIT(cluster, redis_now_ms(cluster) > redis_number(cluster, "HGET gh:account:mira banned_until"));
    LOGIN(cluster, .account = "Mira");
    cluster_end(cluster);
}
END_TEST

START_TEST(a_mute_counts_at_once_and_outlasts_the_session) {
    struct cluster *cluster = CLUSTER();
    struct player *mira = LOGIN(cluster, .account = "Mira", .create = true);
    DONE(cluster, "mute", "Mira", "--for", "30m");
    ck_assert_int_eq(say(mira), GH__CODE__CODE_MUTED);
    DONE(cluster, "unmute", "Mira");
    ck_assert_int_eq(say(mira), 0);
    player_logout(mira);
    DONE(cluster, "mute", "Mira");
    ck_assert_int_eq(say(LOGIN(cluster, .account = "Mira")), GH__CODE__CODE_MUTED);
    cluster_end(cluster);
}
END_TEST

START_TEST(an_announcement_reaches_every_shard) {
    struct cluster *cluster = CLUSTER(.shards = 2);
    struct player *players[] = {LOGIN(cluster, .table = 1), LOGIN(cluster, .table = 2)};
    ck_assert_ptr_ne(player_shard(players[0]), player_shard(players[1]));
    DONE(cluster, "announce", "Back in <b>5</b> \"minutes\"");
    for (size_t i = 0; i < COUNT_OF(players); i++) {
        const Gh__Chat *chat = AWAIT_MESSAGE(players[i], gh__chat);
        ck_assert_str_eq(chat->text, "Back in <b>5</b> \"minutes\"");
    }
    cluster_end(cluster);
}
END_TEST

START_TEST(maintenance_admits_only_staff_and_turns_nobody_out) {
    struct cluster *cluster = CLUSTER();
    player_logout(LOGIN(cluster, .account = "Mira", .create = true));
    struct player *bo = LOGIN(cluster, .account = "Bo", .create = true);
    DONE(cluster, "maintenance", "on", "--message", "Back at noon.");
    assert_contains(DONE(cluster, "maintenance"), "Back at noon.");
    struct player *refused = CONNECT(cluster, .account = "Mira");
    ck_assert_int_eq(player_await_refusal(refused), GH__CODE__CODE_MAINTENANCE);
    ck_assert_str_eq(refused->end->reason, "Back at noon.");
    assert_contains(DONE(cluster, "staff", "Mira", "on"), "Mira is staff");
    player_logout(LOGIN(cluster, .account = "Mira"));
    assert_contains(DONE(cluster, "staff", "Mira", "off"), "Mira is not staff");
    ck_assert_int_eq(REFUSAL(cluster, .account = "Mira"), GH__CODE__CODE_MAINTENANCE);
    player_sync(bo);
    DONE(cluster, "maintenance", "off");
    LOGIN(cluster, .account = "Mira");
    cluster_end(cluster);
}
END_TEST

START_TEST(a_mistake_is_explained_and_changes_nothing) {
    static const char *const named[] = {"kick",     "ban",    "unban",  "mute",    "unmute", "staff",
                                        "password", "export", "delete", "history", "events"};
    static const char *const durations[] = {"5", "-1h", "0s", "1.5h", "2hours", "", "99999999999999999999w"};
    struct cluster *cluster = CLUSTER(.settings = {"world-linger-s=0"});
    player_logout(LOGIN(cluster, .account = "Mira", .create = true));
    AWAIT(cluster, !redis_number(cluster, "SCARD gh:worlds"));
    const char *before = everything_stored(cluster);
    for (size_t i = 0; i < COUNT_OF(named); i++) assert_contains(FAILED(cluster, named[i], "Mina"), "no character");
    for (size_t i = 0; i < COUNT_OF(durations); i++)
        assert_contains(FAILED(cluster, "ban", "Mira", "--for", durations[i]), "as in 90s");
    assert_contains(FAILED(cluster, "ban", "Mira\033[2J"), "Mira\\x1b[2J");
    assert_contains(FAILED(cluster, "ban", "Mira", "--reason", TEXT(cluster, "%600d", 0)), "may have 500");
    assert_contains(FAILED(cluster, "staff", "Mira", "maybe"), "on or off");
    assert_contains(FAILED(cluster, "maintenance", "--message", "Soon"), "maintenance on");
    assert_contains(FAILED(cluster, "announce", ""), "nothing to announce");
    assert_contains(FAILED(cluster, "history", "--after", "yesterday"), "a line's id");
    const char *after = everything_stored(cluster);
    size_t same = 0;
    while (before[same] && before[same] == after[same]) same++;
    ck_assert_msg(before[same] == after[same], "this changed: %.200s", after + same - MIN(same, 100));
    assert_contains(failed(RUN(cluster, GATEHOLD_PROGRAM, "ban", "Mira", "--dir", cluster->game)), "gatehold up");
    cluster_end(cluster);
}
END_TEST

START_TEST(admins_actions_are_in_the_events_as_text) {
    struct cluster *cluster = CLUSTER();
    LOGIN(cluster, .account = "Mira", .create = true);
    DONE(cluster, "ban", "Mira", "--reason", "\033]0;owned\a");
    DONE(cluster, "announce", "Hello");
    json_t *result = RESULT(cluster, "events", "--event", "admin"), *events = json_object_get(result, "events");
    ck_assert_uint_eq(json_array_size(events), 2);
    ck_assert_str_eq(letter_text(json_array_get(events, 0), "action"), "ban");
    ck_assert_str_eq(letter_text(json_array_get(events, 0), "name"), "Mira");
    ck_assert_str_ne(letter_text(json_array_get(events, 0), "by"), "");
    ck_assert_str_eq(letter_text(json_array_get(events, 1), "action"), "announce");
    json_decref(result);
    const char *table = DONE(cluster, "events", "Mira");
    assert_contains(table, "login");
    assert_contains(table, "reason \\x1b]0;owned\\x07");
    ck_assert_ptr_null(strstr(table, "announce"));
    cluster_end(cluster);
}
END_TEST

START_TEST(top_shows_rates_for_every_process) {
    struct cluster *cluster = CLUSTER();
    LOGIN(cluster);
    AWAIT(cluster, redis_number(cluster, "HGET gh:process:world-1 ticks"));
    const char *screens = DONE(cluster, "top", "--count", "2"), *second = strstr(screens + 1, "Sessions: 1");
    ck_assert_ptr_nonnull(second);
    assert_contains(second, "TICK_MS");
    assert_contains(second, "gateway-1");
    ck_assert_ptr_null(strchr(screens, '\033'));
    cluster_end(cluster);
}
END_TEST

SUITE("moderation", a_kick_returns_once_the_player_is_out_and_tells_why, a_kick_reaches_a_player_whose_shard_has_died,
      a_ban_reaches_a_player_between_worlds, a_kick_passes_over_a_stalled_shard_and_spares_the_next_session,
      a_ban_ends_the_session_and_its_tokens_for_good, a_banned_guest_gets_its_character_back_afterwards,
      a_timed_ban_runs_out, a_mute_counts_at_once_and_outlasts_the_session, an_announcement_reaches_every_shard,
      maintenance_admits_only_staff_and_turns_nobody_out, a_mistake_is_explained_and_changes_nothing,
      admins_actions_are_in_the_events_as_text, top_shows_rates_for_every_process)
