/* Settings from files, the environment and flags, and the Redis URL. */
#include "common/redis_address.h"
#include "tests/support/cluster.h"
#include "tests/support/suite.h"

static struct settings settings;
static struct problem problem;

static bool read_bytes(const char *bytes, size_t size) {
    FILE *file = must(fmemopen((char *)bytes, size, "r"));
    settings_free(&settings, NULL);
    settings_default(&settings);
    bool understood = settings_read(&settings, file, "a.ini", &problem);
    fclose(file);
    return understood;
}

static bool read_text(const char *text) {
    return read_bytes(text, strlen(text));
}

#define LOAD(...) load((char *[]){__VA_ARGS__, NULL})
static bool load(char **argv) {
    int argc = 0;
    while (argv[argc]) argc++;
    settings_free(&settings, NULL);
    return settings_load(&settings, &(struct command_line){.users = FOR_ALL}, argc, argv, &problem);
}

START_TEST(a_file_reads_the_same_however_it_was_typed_or_saved) {
    static const char *const files[] = {
        "port = 7200\ngame = my game\nguests = no\n",
        "\xef\xbb\xbfport=7200\r\ngame=my game\r\nguests=off",
        "[gateway]\n  PORT: 7200 ; ours\n\n[world]\n\tgame = \"my game\" # there\n  Guests = False  \n",
        "[all]\rport = 7200\rgame = my game\rguests = no\r",
        "port\u00a0=\u00a07200\ngame = my\u00a0game\u00a0\n\u00a0guests = no\n",
        "# note\n; note\nport = '7200'\ngame = my game   # note\nguests = 0\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        ck_assert_msg(read_text(files[i]), "%s", problem.text);
        ck_assert(settings.port == 7200 && !settings.guests && settings.web_port == 7180);
        ck_assert_str_eq(settings.game, "my game");
    }
    ck_assert(read_text("game = \"a ;b #£\" ; note\nprefix = a;b#c\n"));
    ck_assert_str_eq(settings.game, "a ;b #£");
    ck_assert_str_eq(settings.prefix, "a;b#c");
}
END_TEST

START_TEST(a_mistake_in_a_file_is_named_with_its_line) {
    static const char *const cases[][2] = {
        {"\nweb_prot = 1\n", "a.ini:2: there is no setting \"web-prot\"; the nearest is \"web-port\""},
        {"port = 1\nport = 2\n", "a.ini:2: port is set twice"},
        {"port = 65536\n", "from 1 to 65535"},
        {"port = -1\n", "from 1 to 65535"},
        {"port = 18446744073709551617\n", "from 1 to 65535"},
        {"port = 7,100\n", "not \"7,100\""},
        {"port =\n", "not \"\""},
        {"game = \"my game\n", "the quotes must enclose"},
        {"game = 'my' game\n", "the quotes must enclose"},
        {"guests = maybe\n", "yes or no"},
        {"log-format = xml\n", "text|json"},
        {"\n\nport\n", "a.ini:3: expected \"name = value\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ck_assert_msg(!read_text(cases[i][0]), "%s", cases[i][0]);
        assert_contains(problem.text, cases[i][1]);
    }
}
END_TEST

START_TEST(a_long_line_is_read_whole_or_refused) {
    char *text = text_format("game = %01000d:x\n", 0);
    ck_assert(read_text(text));
    ck_assert_uint_eq(strlen(settings.game), 1002);
    free(text);
    text = text_format("game = %05000d port = 1\n", 0);
    ck_assert(!read_text(text));
    assert_contains(problem.text, "a.ini:1: a line must be");
    free(text);
}
END_TEST

START_TEST(flags_beat_the_environment_which_beats_the_file) {
    struct scratch scratch;
    scratch_open(&scratch);
    clearenv();
    setenv("GATEHOLD_CONFIG", scratch_write(&scratch, "a.ini", "port = 1\nweb-port = 1\nshards = 1\n"), 1);
    setenv("GATEHOLD_PORT", "2", 1);
    setenv("GATEHOLD_WEB_PORT", "2", 1);
    ck_assert_msg(LOAD("--port=3", "--no-guests"), "%s", problem.text);
    ck_assert(settings.port == 3 && settings.web_port == 2 && settings.shards == 1 && !settings.guests);
    ck_assert(!LOAD("--port"));
    assert_contains(problem.text, "--port needs a value");
    setenv("GATEHOLD_PROT", "2", 1);
    ck_assert(!LOAD("--guests"));
    assert_contains(problem.text, "GATEHOLD_PROT: there is no setting");
    scratch_close(&scratch);
}
END_TEST

START_TEST(a_secret_comes_from_a_file_reaches_children_and_leaves_the_command_line) {
    struct scratch scratch;
    char secret[] = "--cluster-key=abc";
    scratch_open(&scratch);
    clearenv();
    setenv("GATEHOLD_REDIS_FILE", scratch_write(&scratch, "url", "\xef\xbb\xbf redis://:pw@host\r\n"), 1);
    ck_assert(LOAD(secret, "--log-format", "json"));
    ck_assert_str_eq(secret, "--cluster-key=***");
    settings_export(&settings);
    scratch_close(&scratch);
    ck_assert_msg(LOAD("--guests"), "%s", problem.text);
    ck_assert_str_eq(settings.redis, "redis://:pw@host");
    ck_assert_str_eq(settings.cluster_key, "abc");
    ck_assert_uint_eq(settings.log_format, 1);
}
END_TEST

START_TEST(a_redis_url_gives_its_parts_and_is_never_repeated) {
    struct redis_address address;
    ck_assert(read_text("redis = redis://me:p%40ss@w0rd@[::1]:7000/3\n") &&
              redis_address_parse(&address, &settings, &problem));
    ck_assert(!strcmp(address.user, "me") && !strcmp(address.password, "p@ss@w0rd") && !strcmp(address.host, "::1"));
    ck_assert(address.port == 7000 && address.database == 3 && !strstr(address.shown, "w0rd"));
    redis_address_free(&address);
    ck_assert(read_text("redis = redis://me:hunter2@host:99999\n") &&
              !redis_address_parse(&address, &settings, &problem));
    ck_assert_ptr_null(strstr(problem.text, "hunter2"));
}
END_TEST

SUITE("settings", a_file_reads_the_same_however_it_was_typed_or_saved, a_mistake_in_a_file_is_named_with_its_line,
      a_long_line_is_read_whole_or_refused, flags_beat_the_environment_which_beats_the_file,
      a_secret_comes_from_a_file_reaches_children_and_leaves_the_command_line,
      a_redis_url_gives_its_parts_and_is_never_repeated)
