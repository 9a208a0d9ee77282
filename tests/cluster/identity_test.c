/* JWTs, guests who become accounts, and new passwords. */
#include "tests/support/player.h"
#include "tests/support/suite.h"

#include <jwt.h>
#include <time.h>

#define AS(...) .login = (const Gh__Login *)MESSAGE(Gh__Login, gh__login, __VA_ARGS__)
#define FOR_US "\"iss\":\"https://id.example\",\"aud\":\"game\""

struct key {
    char *secret, *public;
};

static struct key key_make(struct cluster *cluster, const char *algorithm, const char *option) {
    struct command secret = RUN(cluster, "openssl", "genpkey", "-algorithm", algorithm, "-pkeyopt", option);
    return (struct key){(char *)secret.out,
                        (char *)RUN(cluster, "openssl", "pkey", "-pubout", "-in", secret.out_path).out};
}

static struct key curve_key(struct cluster *cluster) {
    return key_make(cluster, "EC", "ec_paramgen_curve:P-256");
}

static struct cluster *prepare(void) {
    return cluster_prepare(
        &(struct cluster_options){.settings = {"jwt-issuer=https://id.example", "jwt-audience=game"}});
}

static void trust(struct cluster *cluster, const char *algorithm, const char *keys) {
    cluster->logins[0].settings[0] = TEXT(cluster, "jwt-algorithm=%s", algorithm);
    cluster->logins[0].settings[1] = TEXT(cluster, "jwt-key-file=%s", scratch_write(&cluster->scratch, "keys", keys));
}

/* With a lifetime of 0 it has no expiry. */
static ProtobufCBinaryData sign(struct cluster *cluster, jwt_alg_t algorithm, const char *key, long lifetime_s,
                                const char *claims) {
    jwt_t *jwt;
    ck_assert(jwt_new(&jwt) == 0 && jwt_add_grants_json(jwt, TEXT(cluster, "{%s}", claims)) == 0);
    if (lifetime_s) jwt_add_grant_int(jwt, "exp", time(NULL) + lifetime_s);
    if (key) ck_assert_int_eq(jwt_set_alg(jwt, algorithm, (const uint8_t *)key, (int)strlen(key)), 0);
    char *text = must(jwt_encode_str(jwt));
    const char *kept = TEXT(cluster, "%s", text);
    free(text);
    jwt_free(jwt);
    return bytes_of(kept);
}

START_TEST(a_jwt_opens_the_character_of_its_subject_under_any_listed_key) {
    struct cluster *cluster = prepare();
    const struct key old = key_make(cluster, "RSA", "rsa_keygen_bits:2048");
    const struct key new = key_make(cluster, "RSA", "rsa_keygen_bits:2048");
    trust(cluster, "RS256", TEXT(cluster, "%s%s", old.public, new.public));
    cluster_start_servers(cluster);
    const char *mira = FOR_US ",\"sub\":\"a|1\",\"preferred_username\":\"Mira\"";
    struct player *first = LOGIN(cluster, AS(.jwt = sign(cluster, JWT_ALG_RS256, old.secret, 600, mira)));
    ck_assert_str_eq(first->welcome->name, "Mira");
    struct player *again = LOGIN(cluster, AS(.jwt = sign(cluster, JWT_ALG_RS256, new.secret, 600, mira)));
    ck_assert_uint_eq(again->welcome->dbid, first->welcome->dbid);
    ck_assert_uint_eq(LOGIN(cluster, .token = again->token)->welcome->dbid, first->welcome->dbid);

    ProtobufCBinaryData namesake = sign(cluster, JWT_ALG_RS256, new.secret, 600,
                                        "\"iss\":\"https://id.example\",\"aud\":[\"shop\",\"game\"],\"sub\":\"A|1\","
                                        "\"preferred_username\":\"mira\"");
    ck_assert_int_eq(REFUSAL(cluster, AS(.jwt = namesake, .account = bytes_of("MIRA"))), GH__CODE__CODE_NAME_TAKEN);
    ck_assert_str_eq(LOGIN(cluster, AS(.jwt = namesake))->welcome->name, "player-2");
    ck_assert_int_eq(REFUSAL(cluster, .account = "Mira"), GH__CODE__CODE_BAD_CREDENTIALS);
    redis_text(cluster, "HSET gh:account:jwt:A|1 banned_until forever");
    ck_assert_int_eq(REFUSAL(cluster, AS(.jwt = namesake)), GH__CODE__CODE_BANNED);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_jwt_needs_our_algorithm_key_issuer_and_audience_and_time_left) {
    struct cluster *cluster = prepare();
    const struct key ours = curve_key(cluster), other = curve_key(cluster);
    trust(cluster, "ES256", ours.public);
    cluster_start_servers(cluster);
    const char *good = FOR_US ",\"sub\":\"1\"";
    const ProtobufCBinaryData bad[] = {
        bytes_of("not.a.jwt"),
        sign(cluster, JWT_ALG_NONE, NULL, 600, good),
        sign(cluster, JWT_ALG_HS256, ours.public, 600, good),
        sign(cluster, JWT_ALG_HS256, TEXT(cluster, "%.*s", (int)strlen(ours.public) - 1, ours.public), 600, good),
        sign(cluster, JWT_ALG_ES256, other.secret, 600, good),
        sign(cluster, JWT_ALG_ES256, ours.secret, -600, good),
        sign(cluster, JWT_ALG_ES256, ours.secret, 0, good),
        sign(cluster, JWT_ALG_ES256, ours.secret, 600, TEXT(cluster, "%s,\"nbf\":%ld", good, time(NULL) + 600)),
        sign(cluster, JWT_ALG_ES256, ours.secret, 600, FOR_US),
        sign(cluster, JWT_ALG_ES256, ours.secret, 600,
             "\"iss\":\"https://other.example\",\"aud\":\"game\",\"sub\":\"1\""),
        sign(cluster, JWT_ALG_ES256, ours.secret, 600, "\"iss\":\"https://id.example\",\"aud\":\"shop\",\"sub\":\"1\""),
        sign(cluster, JWT_ALG_ES256, ours.secret, 600, "\"iss\":\"https://id.example\",\"sub\":\"1\""),
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ck_assert_msg(REFUSAL(cluster, AS(.jwt = bad[i])) == GH__CODE__CODE_BAD_CREDENTIALS, "case %zu", i);
    LOGIN(cluster, AS(.jwt = sign(cluster, JWT_ALG_ES256, ours.secret, 600, good)));

    struct server *login = &cluster->logins[0];
    server_stop(login);
    trust(cluster, "HS256", ours.public);
    server_spawn(login);
    login->may_end = true;
    AWAIT(cluster, child_has_ended(&login->process));
    ck_assert(server_logged(login, "jwt-key does not fit jwt-algorithm HS256"));
    cluster_end(cluster);
}
END_TEST

START_TEST(a_guest_becomes_an_account_and_keeps_its_character_and_session) {
    static const char secret[] = "a shared secret of thirty-two bytes";
    struct cluster *cluster = prepare();
    trust(cluster, "HS256", secret);
    cluster_start_servers(cluster);
    struct player *viewer = LOGIN(cluster, .account = "Bo", .create = true), *guest = LOGIN(cluster, 0);
    const ProtobufCBinaryData token = bytes_of(guest->token), password = bytes_of("new secret");
    ck_assert_int_eq(
        REFUSAL(cluster, AS(.upgrade = true, .token = token, .account = bytes_of("BO"), .password = password)),
        GH__CODE__CODE_NAME_TAKEN);
    player_sync(guest);

    for (int repeat = 0; repeat < 2; repeat++) {
        struct player *mira =
            LOGIN(cluster, AS(.upgrade = true, .token = token, .account = bytes_of("Mira"), .password = password));
        ck_assert_uint_eq(mira->welcome->session_id, guest->welcome->session_id);
        ck_assert_uint_eq(mira->welcome->uid, guest->welcome->uid);
        ck_assert_str_eq(mira->welcome->name, "Mira");
    }
    AWAIT(cluster, player_sees_named(viewer, "Mira"));
    ck_assert_uint_eq(redis_number(cluster, "HGET gh:online Mira"), guest->welcome->session_id);
    ck_assert_int_eq(redis_number(cluster, "HLEN gh:online"), 2);
    ck_assert_int_eq(redis_number(cluster, "EXISTS gh:account:%s gh:guests", guest->welcome->name), 0);
    ck_assert_uint_eq(LOGIN(cluster, .account = "mira", .password = "new secret")->welcome->dbid, guest->welcome->dbid);
    ck_assert_int_eq(
        REFUSAL(cluster, AS(.upgrade = true, .token = token, .account = bytes_of("Zed"), .password = password)),
        GH__CODE__CODE_NOT_ALLOWED);

    const ProtobufCBinaryData jwt = sign(cluster, JWT_ALG_HS256, secret, 600, FOR_US ",\"sub\":\"7\"");
    guest = LOGIN(cluster, 0);
    LOGIN(cluster, AS(.upgrade = true, .token = bytes_of(guest->token), .jwt = jwt, .account = bytes_of("Ana")));
    ck_assert_uint_eq(LOGIN(cluster, AS(.jwt = jwt))->welcome->dbid, guest->welcome->dbid);
    guest = LOGIN(cluster, 0);
    ck_assert_int_eq(REFUSAL(cluster, AS(.upgrade = true, .token = bytes_of(guest->token), .jwt = jwt)),
                     GH__CODE__CODE_NOT_ALLOWED);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_new_password_ends_the_old_one_and_every_other_token) {
    struct cluster *cluster = CLUSTER(0);
    struct player *thief = LOGIN(cluster, .account = "Mira", .password = "old", .create = true);
    const ProtobufCBinaryData name = bytes_of("Mira"), new = bytes_of("new");
    ck_assert_int_eq(REFUSAL(cluster, AS(.account = name, .password = bytes_of("wrong"), .new_password = new)),
                     GH__CODE__CODE_BAD_CREDENTIALS);
    ck_assert_int_eq(REFUSAL(cluster, AS(.token = bytes_of(thief->token), .new_password = new)),
                     GH__CODE__CODE_MALFORMED);
    struct player *owner = LOGIN(cluster, AS(.account = name, .password = bytes_of("old"), .new_password = new));
    ck_assert_int_eq(player_await_end(thief), GH__CODE__CODE_REPLACED);
    ck_assert_int_eq(REFUSAL(cluster, .token = thief->token), GH__CODE__CODE_BAD_CREDENTIALS);
    ck_assert_int_eq(REFUSAL(cluster, .account = "Mira", .password = "old"), GH__CODE__CODE_BAD_CREDENTIALS);
    LOGIN(cluster, .token = owner->token);
    LOGIN(cluster, .account = "Mira", .password = "new");
    cluster_end(cluster);
}
END_TEST

START_TEST(names_in_any_one_script_work_and_none_can_pass_for_another) {
    struct cluster *cluster = CLUSTER(0);
    const char *const good[] = {"Coco", "Home", "李明", "Мира", "Μύρα",   "미라", "ミラ姫", "Neo太郎",
                                "ميرا", "מירה", "मीरा", "น้ำฝน", "Nguyễn", "bot1", "botl",   "Рара"};
    struct player *players[COUNT_OF(good)];
    for (size_t i = 0; i < COUNT_OF(good); i++) players[i] = CONNECT(cluster, .account = good[i], .create = true);
    for (size_t i = 0; i < COUNT_OF(good); i++)
        ck_assert_str_eq(player_await_playing(players[i])->welcome->name, good[i]);
    const char *const mixed[] = {"Mir\u0430", "\u039cira", "Mira1\u0661", "Mir\u0307\u0307a"};
    for (size_t i = 0; i < COUNT_OF(mixed); i++)
        ck_assert_msg(REFUSAL(cluster, .account = mixed[i], .create = true) == GH__CODE__CODE_BAD_NAME, "%s", mixed[i]);
    const char *const alike[] = {"\u0421\u043e\u0441\u043e", "\u041d\u041e\u041c\u0415", "Papa", "Co\u3164co"};
    for (size_t i = 0; i < COUNT_OF(alike); i++)
        ck_assert_msg(REFUSAL(cluster, .account = alike[i], .create = true) == GH__CODE__CODE_NAME_TAKEN, "%s",
                      alike[i]);

    ASK(players[0], gh__said,
        MESSAGE(Gh__Say, gh__say, .channel = GH__CHANNEL__CHANNEL_WHISPER, .to = bytes_of("NGUYE\u0302\u0303N"),
                .text = bytes_of("hi")));
    ck_assert_str_eq(((const Gh__Chat *)AWAIT_MESSAGE(players[12], gh__chat))->text, "hi");
    cluster_end(cluster);
}
END_TEST

SUITE("identity", a_jwt_opens_the_character_of_its_subject_under_any_listed_key,
      a_jwt_needs_our_algorithm_key_issuer_and_audience_and_time_left,
      a_guest_becomes_an_account_and_keeps_its_character_and_session,
      a_new_password_ends_the_old_one_and_every_other_token, names_in_any_one_script_work_and_none_can_pass_for_another)
