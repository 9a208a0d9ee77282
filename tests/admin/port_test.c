/* The admin port: its API, who may use it, and its life under `up`. */
#include "tests/admin/checks.h"
#include "tests/support/outsider.h"

#include <sys/stat.h>
#include <unistd.h>

#define SHOP_TOKEN "shop-0123456789abcdef"
#define METRICS_TOKEN "metrics-0123456789abcdef"
#define assert_status(response, status) assert_contains(response, "HTTP/1.1 " #status " ")

START_TEST(the_api_runs_the_commands_and_says_what_went_wrong) {
    struct cluster *cluster = CLUSTER();
    struct port port = PORT(cluster, NULL);
    struct player *mira = LOGIN(cluster, .account = "Mira", .create = true);
    LOGIN(cluster);
    ck_assert_str_eq(body_of(port_post(&port, "sessions", "")), DONE(cluster, "sessions", "--json"));
    json_t *one = parsed(body_of(port_post(&port, "sessions", "{\"limit\": 1}")));
    ck_assert_uint_eq(json_array_size(json_object_get(one, "sessions")), 1);
    json_decref(one);
    assert_status(CURL(cluster, "-X", "POST", "-H", port.bearer, TEXT(cluster, "%s/api/worlds", port.url)), 200);
    assert_status(CURL(cluster, "-H", port.bearer, TEXT(cluster, "%s/api/kick", port.url)), 405);
    assert_contains(port_post(&port, "kik", "{}"), "the nearest is \\\"kick\\\"");
    assert_status(port_post(&port, "backup", TEXT(cluster, "{\"file\": \"%s/copy\"}", cluster->dir)), 404);
    assert_status(port_post(&port, "up", "{}"), 404);
    static const char *const bad[] = {"{", "[]", "{}", "{\"name\": null}", "{\"name\": \"Mira\", \"reson\": \"\"}"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) assert_status(port_post(&port, "kick", bad[i]), 400);
    assert_status(port_post(&port, "kick", "{\"name\": \"Mina\"}"), 422);
    assert_status(port_post(&port, "delete", "{\"name\": \"Mira\"}"), 422);
    assert_status(CURL(cluster, "-H", "Content-Length: 70000", "-d", "", TEXT(cluster, "%s/api/kick", port.url)), 413);
    player_sync(mira);

    assert_contains(port_post(&port, "kick", "{\"name\": \"Mira\"}"), "Kicked Mira");
    ck_assert_int_eq(player_await_end(mira), GH__CODE__CODE_KICKED);
    assert_contains(DONE(cluster, "events", "Mira"), "by api 127.0.0.1");
    assert_status(port_post(&port, "password", "{\"name\": \"Mira\", \"password\": \"new\"}"), 200);
    LOGIN(cluster, .account = "Mira", .password = "new");
    server_kill(&cluster->redis);
    assert_status(port_post(&port, "status", ""), 503);
    server_start(&cluster->redis);
    assert_status(port_post(&port, "status", ""), 200);
    port_close(&port);
    cluster_end(cluster);
}
END_TEST

START_TEST(only_a_token_in_the_header_acts_and_only_from_our_own_page) {
    struct cluster *cluster = CLUSTER();
    struct port port = PORT(cluster, "--admin-hosts", "ops.example, admin.example", "--shop-token", SHOP_TOKEN,
                            "--metrics-token", METRICS_TOKEN);
    struct player *mira = LOGIN(cluster, .account = "Mira", .create = true);
    const char *kick = TEXT(cluster, "%s/api/kick", port.url), *metrics = TEXT(cluster, "%s/metrics", port.url);
    const char *token = strrchr(port.bearer, ' ') + 1;
    const struct {
        const char *first, *second, *status;
    } refused[] = {
        {"Accept: */*", "X: y", " 401 "},
        {"Authorization: Bearer ", "X: y", " 401 "},
        {TEXT(cluster, "%.40s", port.bearer), "X: y", " 401 "},
        {TEXT(cluster, "Cookie: token=%s", token), "X: y", " 401 "},
        {"Authorization: Bearer " SHOP_TOKEN, "X: y", " 403 "},
        {"Authorization: Bearer " METRICS_TOKEN, "X: y", " 403 "},
        {port.bearer, "Origin: http://other.example", " 403 "},
        {port.bearer, "Origin: http://127.0.0.1:1", " 403 "},
        {port.bearer, "Origin: null", " 403 "},
        {port.bearer, "Host: 127.0.0.1.other.example", " 403 "},
    };
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        const char *response =
            CURL(cluster, "-H", refused[i].first, "-H", refused[i].second, "-d", "{\"name\":\"Mira\"}", kick);
        assert_contains(response, refused[i].status);
        ck_assert_ptr_null(strcasestr(response, "access-control-allow"));
    }
    assert_status(CURL(cluster, metrics), 401);
    assert_status(CURL(cluster, "--oauth2-bearer", METRICS_TOKEN, metrics), 200);
    assert_status(CURL(cluster, "--path-as-is", TEXT(cluster, "%s/../admin-token", port.url)), 404);
    const char *page = CURL(cluster, port.url);
    assert_contains(page, "default-src 'none'");
    assert_contains(page, "frame-ancestors 'none'");
    player_sync(mira);
    assert_status(CURL(cluster, "-H", port.bearer, "-H", "Host: Admin.example", "-H", "Origin: https://admin.example",
                       "-d", "{\"name\":\"Mira\"}", kick),
                  200);
    port_close(&port);
    ck_assert_ptr_null(strstr(port.command.err, token));
    cluster_end(cluster);
}
END_TEST

START_TEST(a_slow_drain_holds_up_no_other_request) {
    struct cluster *cluster = CLUSTER(.shards = 2);
    struct port port = PORT(cluster, NULL);
    struct player *mira = LOGIN(cluster);
    struct server *shard = player_shard(mira);
    shard->may_end = true;
    server_pause(shard);
    struct command drain = CURL_SPAWN(cluster, "-H", port.bearer, "-d", TEXT(cluster, "{\"id\":\"%s\"}", shard->id),
                                      TEXT(cluster, "%s/api/drain", port.url));
    AWAIT(cluster, redis_number(cluster, "EXISTS gh:scaling"));
    assert_status(port_post(&port, "status", ""), 200);
    ck_assert(!child_has_ended(&drain.process));
    server_continue(shard);
    assert_status(succeeded(command_finish(drain)), 200);
    player_sync(mira);
    assert_contains(DONE(cluster, "events"), "action drain");
    port_close(&port);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_map_shows_walls_and_players_and_stays_small_for_a_huge_world) {
    struct cluster *cluster = CLUSTER(.maps = {{"maze", .rows = "..#\n...\n"}, {"plain", 2000, 1000}});
    struct player *mira = LOGIN(cluster, .map = "maze"), *bo = LOGIN(cluster, .map = "plain");
    player_walk(mira, 1, 1);
    assert_contains(DONE(cluster, "map", TEXT(cluster, "%u", mira->welcome->world_id)), "..#\n.@.\nmaze, 3 x 2");
    struct port port = PORT(cluster, NULL);
    json_t *huge = parsed(body_of(port_post(&port, "map", TEXT(cluster, "{\"world\": %u}", bo->welcome->world_id))));
    json_t *walls = json_object_get(huge, "walls"), *first = json_array_get(json_object_get(huge, "players"), 0);
    ck_assert_uint_eq(letter_number(huge, "scale"), 8);
    ck_assert_uint_eq(json_array_size(walls), 125);
    ck_assert_uint_eq(json_string_length(json_array_get(walls, 0)), 250);
    ck_assert_int_eq(json_integer_value(json_array_get(first, 0)), bo->welcome->x);
    json_decref(huge);
    assert_contains(FAILED(cluster, "map", "99"), "gatehold worlds");
    port_close(&port);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_map_tells_what_the_others_are) {
    struct cluster *cluster = CLUSTER(.files = {{"game.lua", "game.map('field'):npc('Smith', { x = 30, y = 17 })"}});
    const char *world = TEXT(cluster, "%u", LOGIN(cluster)->welcome->world_id);
    assert_contains(DONE(cluster, "map", world, "--json"),
                    TEXT(cluster, "\"others\":[[30,17,%d]]", GH__KIND__KIND_NPC));
    cluster_end(cluster);
}
END_TEST

START_TEST(beyond_loopback_it_needs_tls) {
    struct cluster *cluster = NO_SERVERS();
    const char *pem = TEXT(cluster, "%s/certificate.pem", cluster->dir),
               *key = TEXT(cluster, "%s/key.pem", cluster->dir);
    /* An address for documentation, which no machine has, so nothing listens even if it gets that far. */
    assert_contains(FAILED(cluster, "admin", "--admin-listen", "192.0.2.1"), "in the clear");
    assert_contains(FAILED(cluster, "admin", "--admin-listen", "192.0.2.1", "--admin-proxy-ends-tls"), "cannot listen");
    assert_contains(FAILED(cluster, "admin", "--admin-token", "secret"), "16 to 256");
    assert_contains(FAILED(cluster, "admin", "--admin-certificate", pem), "No such file");
    assert_contains(FAILED(cluster, "admin", "--admin-certificate", cluster->config),
                    "cannot be read as a PEM certificate");
    succeeded(RUN(cluster, "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                  "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", pem));
    server_start(&cluster->redis);
    struct port port = PORT(cluster, "--admin-certificate", pem, "--admin-key", key);
    const char *secure = TEXT(cluster, "https%s/api/status", strchr(port.url, ':'));
    assert_status(CURL(cluster, "--cacert", pem, "-H", port.bearer, "-d", "{}", secure), 200);
    ck_assert_int_ne(command_finish(CURL_SPAWN(cluster, port.url)).status, 0);
    port_close(&port);
    cluster_end(cluster);
}
END_TEST

static bool is_trusted(const struct port *port, const char *authority) {
    struct cluster *cluster = port->command.cluster;
    const char *url = TEXT(cluster, "https%s/healthz", strchr(port->url, ':'));
    return command_finish(CURL_SPAWN(cluster, "--cacert", authority, url)).status == 0;
}

START_TEST(a_renewed_certificate_is_taken_up_and_a_broken_one_is_not) {
    struct cluster *cluster = NO_SERVERS();
    const char *old = certificate_make(cluster, "old"), *new = certificate_make(cluster, "new");
    const char *live = TEXT(cluster, "%s/live.pem", cluster->dir);
    succeeded(RUN(cluster, "cp", old, live));
    struct port port = PORT(cluster, "--admin-certificate", live);
    ck_assert(is_trusted(&port, old) && !is_trusted(&port, new));
    succeeded(RUN(cluster, "cp", new, live));
    AWAIT(cluster, is_trusted(&port, new));
    scratch_write(&cluster->scratch, "live.pem", "-----BEGIN");
    while (!file_has(port.command.err_path, "The old certificate stays")) ck_assert(is_trusted(&port, new));
    port_close(&port);
    cluster_end(cluster);
}
END_TEST

/* The port and the token in the link that `up` has printed. */
static struct port printed_port(const struct up *up) {
    struct cluster *cluster = up->command.cluster;
    char *out = file_text(up->command.out_path), url[64], token[64];
    const char *label = access(BUILD_DIR "/console", F_OK) == 0 ? "Admin console" : "Admin API";
    assert_contains(out, label);
    ck_assert_int_eq(sscanf(strstr(out, label) + strlen(label), " %63[^#]#token=%63s", url, token), 2);
    free(out);
    return (struct port){up->command, TEXT(cluster, "%.*s", (int)strlen(url) - 1, url),
                         TEXT(cluster, "Authorization: Bearer %s", token)};
}

static int admin_pid_under(const struct up *up) {
    struct cluster *cluster = up->command.cluster;
    const char *parent = TEXT(cluster, "%d", up->command.process.pid);
    return (int)strtol(succeeded(RUN(cluster, "pgrep", "-P", parent, "-f", "gatehold admin")), NULL, 10);
}

START_TEST(each_up_prints_a_link_of_its_own_that_outlasts_the_admin_process) {
    struct cluster *cluster = NO_SERVERS(), *other = NO_SERVERS();
    struct up first = UP(cluster, "--shards", "1"), second = UP(other, "--shards", "1");
    struct port port = printed_port(&first), other_port = printed_port(&second);
    ck_assert_str_ne(port.url, other_port.url);
    assert_status(port_post(&other_port, "status", ""), 200);
    other_port.bearer = port.bearer;
    assert_status(port_post(&other_port, "status", ""), 401);
    up_stop(&second);
    struct command taken =
        command_finish(UP_SPAWN(other, GATEHOLD_PROGRAM, "--admin-port", strrchr(port.url, ':') + 1).command);
    assert_refused(taken, "--admin-port");
    cluster_end(other);

    struct stat file;
    ck_assert_int_eq(stat(TEXT(cluster, "%s/admin-token", cluster->dir), &file), 0);
    ck_assert_int_eq(file.st_mode & (S_IRWXG | S_IRWXO), 0);
    int admin = admin_pid_under(&first);
    ck_assert_int_gt(admin, 0);
    kill(admin, SIGKILL);
    AWAIT(cluster, process_is_gone(admin));
    assert_status(port_post(&port, "status", ""), 200);
    admin = admin_pid_under(&first);
    up_stop(&first);
    ck_assert(process_is_gone(admin));
    cluster_end(cluster);
}
END_TEST

START_TEST(a_restart_through_the_api_is_answered_by_the_admin_process_that_it_replaces) {
    struct cluster *cluster = NO_SERVERS();
    struct up up = UP(cluster, "--shards", "1");
    struct port port = printed_port(&up);
    int old = admin_pid_under(&up);
    assert_contains(port_post(&port, "restart", ""), "Replaced 3 servers and the admin process");
    assert_status(port_post(&port, "status", ""), 200);
    AWAIT(cluster, process_is_gone(old));
    assert_status(port_post(&port, "rebalance", "{\"dry_run\": true}"), 200);
    const char *events = DONE(cluster, "events");
    assert_contains(events, "Replaced 3 servers");
    ck_assert_ptr_null(strstr(events, "rebalance"));
    up_stop(&up);
    ck_assert_ptr_null(strstr(up.command.err, "starting another"));
    cluster_end(cluster);
}
END_TEST

START_TEST(a_new_admin_process_reads_the_token_again_and_the_old_stays_if_it_cannot) {
    struct cluster *cluster = NO_SERVERS();
    struct up up = UP(cluster, "--shards", "1");
    struct port port = printed_port(&up);
    int old = admin_pid_under(&up);
    scratch_write(&cluster->scratch, "admin-token", "short");
    assert_contains(FAILED(cluster, "restart", "admin"), "16 to 256");
    assert_status(port_post(&port, "status", ""), 200);
    scratch_write(&cluster->scratch, "admin-token", SHOP_TOKEN);
    DONE(cluster, "restart", "admin");
    AWAIT(cluster, process_is_gone(old));
    assert_status(port_post(&port, "status", ""), 401);
    port.bearer = "Authorization: Bearer " SHOP_TOKEN;
    assert_status(port_post(&port, "status", ""), 200);
    up_stop(&up);

    up = UP(cluster, "--shards", "1", "--admin-port", "0");
    assert_contains(FAILED(cluster, "restart", "admin"), "runs no admin process");
    assert_contains(DONE(cluster, "restart"), "Replaced 3 servers\n");
    up_stop(&up);
    cluster_end(cluster);
}
END_TEST

SUITE("admin port", the_api_runs_the_commands_and_says_what_went_wrong,
      only_a_token_in_the_header_acts_and_only_from_our_own_page, a_slow_drain_holds_up_no_other_request,
      a_map_shows_walls_and_players_and_stays_small_for_a_huge_world, a_map_tells_what_the_others_are,
      beyond_loopback_it_needs_tls, a_renewed_certificate_is_taken_up_and_a_broken_one_is_not,
      each_up_prints_a_link_of_its_own_that_outlasts_the_admin_process,
      a_restart_through_the_api_is_answered_by_the_admin_process_that_it_replaces,
      a_new_admin_process_reads_the_token_again_and_the_old_stays_if_it_cannot)
