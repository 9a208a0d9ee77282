/* Passwords, exports and deletions. */
#include "tests/admin/checks.h"

static struct command pipe_password(struct cluster *cluster, const char *name, const char *input) {
    const char *file = scratch_write(&cluster->scratch, "input", input);
    return RUN(cluster, "sh", "-c", "exec \"$0\" password \"$1\" --config \"$2\" <\"$3\"", GATEHOLD_PROGRAM, name,
               cluster->config, file);
}

/* script(1) gives the command a terminal. */
static struct command type_to_delete(struct cluster *cluster, const char *typed) {
    const char *file = scratch_write(&cluster->scratch, "input", typed);
    const char *command = TEXT(cluster, "'%s' delete Mira --dir '%s'", GATEHOLD_PROGRAM, cluster->dir);
    return RUN(cluster, "sh", "-c", "exec script -qec \"$0\" /dev/null <\"$1\"", command, file);
}

START_TEST(a_new_password_ends_the_old_one_with_its_session_and_tokens) {
    struct cluster *cluster = CLUSTER();
    struct player *thief = LOGIN(cluster, .account = "Mira", .password = "old secret", .create = true);
    succeeded(pipe_password(cluster, "mira", "\xef\xbb\xbfnew secret \r\n"));
    ck_assert_int_eq(player_await_end(thief), GH__CODE__CODE_KICKED);
    ck_assert_int_eq(REFUSAL(cluster, .token = thief->token), GH__CODE__CODE_BAD_CREDENTIALS);
    ck_assert_int_eq(REFUSAL(cluster, .account = "Mira", .password = "old secret"), GH__CODE__CODE_BAD_CREDENTIALS);
    LOGIN(cluster, .account = "Mira", .password = "new secret ");
    uint64_t guest = LOGIN(cluster)->welcome->dbid;
    succeeded(pipe_password(cluster, "guest-2", "secret"));
    ck_assert_uint_eq(LOGIN(cluster, .account = "guest-2", .password = "secret")->welcome->dbid, guest);
    ck_assert_ptr_null(strstr(everything_stored(cluster), "secret"));
    cluster_end(cluster);
}
END_TEST

START_TEST(a_password_is_never_empty_nor_on_the_command_line) {
    struct cluster *cluster = CLUSTER();
    struct player *mira = LOGIN(cluster, .account = "Mira", .create = true);
    assert_contains(failed(pipe_password(cluster, "Mira", "\n")), "1 to 1,024 bytes");
    assert_contains(failed(pipe_password(cluster, "Mira", TEXT(cluster, "%5000d\n", 0))), "1 to 1,024 bytes");
    FAILED(cluster, "password", "Mira", "--password", "secret");
    FAILED(cluster, "password", "Mira", "secret");
    player_sync(mira);
    cluster_end(cluster);
}
END_TEST

START_TEST(an_export_has_the_account_and_no_secret) {
    struct cluster *cluster = CLUSTER();
    struct player *mira = LOGIN(cluster, .account = "Mira", .create = true);
    LOGIN(cluster, .account = "Bo", .create = true);
    const char *text = DONE(cluster, "export", "Mira");
    json_t *result = parsed(text), *character = json_array_get(json_object_get(result, "characters"), 0);
    ck_assert_str_eq(letter_text(json_object_get(result, "account"), "name"), "Mira");
    ck_assert_uint_eq(letter_number(character, "dbid"), mira->welcome->dbid);
    assert_contains(letter_text(json_array_get(json_object_get(character, "events"), 0), "address"), "127.0.0.1");
    ck_assert(!strstr(text, "argon2") && !strstr(text, "\"Bo\""));
    json_decref(result);
    DONE(cluster, "ban", "Mira", "--reason", "007");
    assert_contains(DONE(cluster, "export", "Mira"), "\"ban_reason\":\"007\"");
    cluster_end(cluster);
}
END_TEST

START_TEST(a_deletion_asks_first) {
    struct cluster *cluster = CLUSTER();
    struct player *mira = LOGIN(cluster, .account = "Mira", .create = true);
    assert_contains(FAILED(cluster, "delete", "Mira"), "--yes");
    assert_contains(type_to_delete(cluster, "yes\n").out, "Nothing was deleted");
    player_sync(mira);
    assert_contains(succeeded(type_to_delete(cluster, "mira\n")), "Deleted Mira");
    cluster_end(cluster);
}
END_TEST

START_TEST(a_deletion_leaves_no_key_and_frees_the_name) {
    struct cluster *cluster = CLUSTER();
    struct player *bo = LOGIN(cluster, .account = "Bo", .create = true);
    player_logout(LOGIN(cluster, .account = "Mira", .create = true));
    struct player *mira = LOGIN(cluster, .account = "Mira");
    redis_text(cluster, "SET gh:allowance:guesses-at:mira/192.0.2.1 1 PX 600000");
    redis_text(cluster, "EVAL %s 0", "for i = 1, 3000 do redis.call('SET', 'other:' .. i, 1) end");
    DONE(cluster, "delete", "Mira", "--yes");
    ck_assert_int_eq(player_await_end(mira), GH__CODE__CODE_BANNED);
    const char *stored = everything_stored(cluster);
    ck_assert_ptr_null(strcasestr(stored, "mira"));
    ck_assert_ptr_null(strstr(stored, TEXT(cluster, "character:%" PRIu64, mira->welcome->dbid)));
    assert_contains(stored, "other:3000");
    ck_assert_int_eq(REFUSAL(cluster, .token = mira->token), GH__CODE__CODE_BAD_CREDENTIALS);
    ck_assert_uint_ne(LOGIN(cluster, .account = "Mira", .create = true)->welcome->dbid, mira->welcome->dbid);
    LOGIN(cluster, .token = bo->token);
    cluster_end(cluster);
}
END_TEST

SUITE("accounts", a_new_password_ends_the_old_one_with_its_session_and_tokens,
      a_password_is_never_empty_nor_on_the_command_line, an_export_has_the_account_and_no_secret, a_deletion_asks_first,
      a_deletion_leaves_no_key_and_frees_the_name)
