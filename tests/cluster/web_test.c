/* The web port, TLS and proxies. */
#include "tests/support/outsider.h"
#include "tests/support/suite.h"

#include <errno.h>
#include <netinet/in.h>
#include <unistd.h>

enum { BIG_FILE = 3 << 20 };

static const char *loopback(struct cluster *cluster, uint16_t port) {
    return TEXT(cluster, "127.0.0.1:%u", port);
}

static bool has_heard(struct raw *raw, const char *end) {
    ssize_t size;
    while ((size = recv(raw->fd, buffer_reserve(&raw->in, BUFSIZ + 1), BUFSIZ, MSG_DONTWAIT)) > 0)
        raw->in.size += (size_t)size;
    raw->in.data[raw->in.size] = 0;
    return size == 0 || errno != EAGAIN || (end && strstr((char *)raw->in.data, end));
}

/* All that comes back for a request, up to `end` or the close. */
static const char *exchange(struct cluster *cluster, const char *request, const char *end) {
    struct raw raw = raw_connect(cluster, cluster->gateways[0].web_port);
    raw_send(&raw, request, strlen(request));
    AWAIT(cluster, has_heard(&raw, end));
    const char *answer = TEXT(cluster, "%s", (char *)raw.in.data);
    raw_close(&raw);
    return answer;
}

static const char *get(struct cluster *cluster, const char *path) {
    return exchange(cluster, TEXT(cluster, "GET %s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n", path),
                    NULL);
}

static bool admits_origin(struct cluster *cluster, const char *host, const char *origin) {
    const char *answer = exchange(cluster,
                                  TEXT(cluster,
                                       "GET /ws HTTP/1.1\r\nHost: %s\r\nOrigin: %s\r\nUpgrade: websocket\r\n"
                                       "Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
                                       "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n",
                                       host, origin),
                                  "\r\n\r\n");
    if (!strstr(answer, " 101 ")) assert_contains(answer, " 403 ");
    return strstr(answer, " 101 ");
}

static struct cluster *prepare(void) {
    return cluster_prepare(&(struct cluster_options){0});
}

static const char *start_with_tls(struct cluster *cluster, const char *setting) {
    const char *certificate = certificate_make(cluster, "first");
    cluster->gateways[0].settings[0] = TEXT(cluster, "tls-certificate=%s", certificate);
    cluster->gateways[0].settings[1] = setting;
    cluster_start_servers(cluster);
    return certificate;
}

static bool can_listen_on_ipv6(void) {
    const struct sockaddr_in6 address = {AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    int fd = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool can = fd >= 0 && bind(fd, (const struct sockaddr *)&address, sizeof address) == 0;
    if (fd >= 0) close(fd);
    return can;
}

START_TEST(players_on_websocket_and_tcp_share_a_world_and_a_burst_loses_nothing) {
    struct cluster *cluster = CLUSTER(0);
    struct player *web = LOGIN(cluster, .address = loopback(cluster, cluster->gateways[0].web_port), .websocket = true);
    struct player *plain = LOGIN(cluster, 0);
    AWAIT(cluster, player_sees(web, plain) && player_sees(plain, web));
    static uint8_t echo[REQUEST_MAX - 3];
    uint64_t last = 0;
    for (int i = 0; i < 60; i++)
        last = gh_client_send(web->client, MESSAGE(Gh__Ping, gh__ping, .echo = {sizeof echo, echo}));
    ck_assert_int_eq(player_await_fate(web, last)->kind, GH_REPLY);
    player_drop(web);
    AWAIT(cluster, strcmp(player_session(web, "state"), "away") == 0);
    cluster_end(cluster);
}
END_TEST

START_TEST(the_web_port_serves_its_folder_and_nothing_outside_it) {
    struct cluster *cluster = prepare();
    char *big = memset(NEW_ARRAY(char, BIG_FILE + 1), 'x', BIG_FILE);
    scratch_write(&cluster->scratch, "site/big.js", big);
    scratch_write(&cluster->scratch, "site/index.html", "<p>front");
    scratch_write(&cluster->scratch, "site/zo\u00eb s.css", "accents");
    scratch_write(&cluster->scratch, "site/.env", "secret");
    const char *secret = scratch_write(&cluster->scratch, "site-private/secret", "secret");
    ck_assert_int_eq(symlink(secret, TEXT(cluster, "%s/site/link", cluster->dir)), 0);
    cluster->gateways[0].settings[0] = TEXT(cluster, "web-folder=%s/site", cluster->dir);
    cluster_start_servers(cluster);

    const char *front = get(cluster, "/?from=link");
    assert_contains(front, "<p>front");
    assert_contains(front, "text/html; charset=utf-8");
    assert_contains(front, "content-security-policy: default-src 'self';");
    assert_contains(get(cluster, "/zo%C3%AB%20s.css"), "accents");
    ck_assert(strcmp(strstr(get(cluster, "/big.js"), "\r\n\r\n") + 4, big) == 0);
    const char *tag = strstr(front, "etag: ") + strlen("etag: ");
    assert_contains(
        exchange(cluster, TEXT(cluster, "GET / HTTP/1.1\r\nIf-None-Match: %.*s\r\n\r\n", (int)strcspn(tag, "\r"), tag),
                 "\r\n\r\n"),
        " 304 ");
    const char *const escapes[] = {"/../site-private/secret",
                                   "/%2e%2e/site-private/secret",
                                   "/..%2fsite-private/secret",
                                   "-private/secret",
                                   "/link",
                                   "/.env",
                                   "/%2eenv",
                                   secret};
    for (size_t i = 0; i < COUNT_OF(escapes); i++) {
        const char *answer = get(cluster, escapes[i]);
        ck_assert_msg(!strstr(answer, " 200 ") && !strstr(answer, "secret"), "%s: %s", escapes[i], answer);
    }
    assert_contains(exchange(cluster, "POST / HTTP/1.1\r\nContent-Length: 0\r\n\r\n", NULL), " 405 ");
    ck_assert(!strstr(exchange(cluster, "CONNECT x:1 HTTP/1.1\r\n\r\nbytes", NULL), " 200 "));
    ck_assert(!strstr(get(cluster, TEXT(cluster, "/?%.20000s", big)), " 200 "));
    assert_contains(get(cluster, "/healthz"), " 200 ");
    server_stop(&cluster->logins[0]);
    AWAIT(cluster, strstr(get(cluster, "/healthz"), " 503 "));
    free(big);
    cluster_end(cluster);
}
END_TEST

START_TEST(pages_of_other_origins_are_refused_unless_listed) {
    struct cluster *cluster = CLUSTER(.settings = {"origins=https://studio.example/, http://localhost:5173"});
    ck_assert(admits_origin(cluster, "127.0.0.1:7180", "http://127.0.0.1:7180"));
    ck_assert(admits_origin(cluster, "localhost:7180", "http://localhost:7180"));
    ck_assert(admits_origin(cluster, "[::1]:7180", "http://[::1]:7180"));
    ck_assert(admits_origin(cluster, "play.example", "https://play.example"));
    ck_assert(admits_origin(cluster, "play.example", "https://studio.example"));
    ck_assert(admits_origin(cluster, "localhost:7180", "http://localhost:5173"));
    ck_assert(!admits_origin(cluster, "localhost:7180", "http://localhost:5174"));
    ck_assert(!admits_origin(cluster, "play.example", "https://studio.example.other.example"));
    ck_assert(!admits_origin(cluster, "127.0.0.1:7180", "null"));
    ck_assert(!admits_origin(cluster, "rebound.example:7180", "http://rebound.example:7180"));
    ck_assert(!admits_origin(cluster, "localhost.rebound.example", "http://localhost.rebound.example"));
    cluster_end(cluster);
}
END_TEST

START_TEST(a_stock_websocket_client_plays_over_wss) {
    struct cluster *cluster = prepare();
    const char *certificate = start_with_tls(cluster, NULL);
    struct command played = RUN(cluster, "/usr/bin/python3", (SOURCE_DIR "/tests/cluster/stock_client.py"),
                                TEXT(cluster, "wss://127.0.0.1:%u/ws", cluster->gateways[0].web_port), certificate);
    ck_assert_msg(played.status == 0, "%s", played.err);
    ck_assert_str_eq(played.out, "Requests must count seq up from 1.\nclosed with 1000\ntext closed with 1003\n");
    cluster_end(cluster);
}
END_TEST

START_TEST(a_new_certificate_is_taken_up_and_drops_nobody) {
    struct cluster *cluster = prepare();
    struct server *gateway = &cluster->gateways[0];
    const char *live = start_with_tls(cluster, NULL), *web = loopback(cluster, gateway->web_port);
    char *first_text = file_text(live);
    const char *first = scratch_write(&cluster->scratch, "kept.pem", first_text);
    struct player *early[] = {LOGIN(cluster, .ca_file = first),
                              LOGIN(cluster, .ca_file = first, .address = web, .websocket = true)};
    ck_assert_int_eq(REFUSAL(cluster, 0), GH__CODE__CODE_NONE); /* Nobody is heard in the clear. */

    scratch_write(&cluster->scratch, "first.pem", "half written");
    AWAIT(cluster, server_logged(gateway, "The old certificate stays in use"));
    LOGIN(cluster, .ca_file = first);
    ck_assert_int_eq(rename(certificate_make(cluster, "second"), live), 0);
    AWAIT(cluster, server_logged(gateway, "loaded the new certificate"));
    LOGIN(cluster, .ca_file = live);
    LOGIN(cluster, .ca_file = live, .address = web, .websocket = true);
    ck_assert_int_eq(REFUSAL(cluster, .ca_file = first), GH__CODE__CODE_NONE);
    for (size_t i = 0; i < COUNT_OF(early); i++) player_sync(early[i]);
    server_stop(gateway);
    for (size_t i = 0; i < COUNT_OF(early); i++) ck_assert_int_eq(player_await_end(early[i]), GH__CODE__CODE_RETRY);
    free(first_text);
    cluster_end(cluster);
}
END_TEST

START_TEST(handshakes_wait_their_turn_and_silent_sockets_keep_nobody_out) {
    enum { ROOM = 24, SILENT = 2 * ROOM, PLAYERS = 20 };
    struct cluster *cluster = cluster_prepare(&(struct cluster_options){.settings = {"half-open-max=24"}});
    const char *certificate = start_with_tls(cluster, "handshakes-per-tick=2");
    struct raw silent[SILENT];
    for (int i = 0; i < SILENT; i++) {
        silent[i] = raw_connect(cluster, cluster->gateways[0].web_port);
        if (i % 2) raw_send(&silent[i], "\x16", 1);
    }
    for (int i = 0; i < SILENT - ROOM; i++) raw_await_close(&silent[i]);
    uint64_t began_ms = gh_now_ms();
    struct player *players[PLAYERS];
    for (int i = 0; i < PLAYERS; i++) players[i] = CONNECT(cluster, .ca_file = certificate, .resume = true);
    for (int i = 0; i < PLAYERS; i++) player_await_playing(players[i]);
    ck_assert_uint_ge(gh_now_ms() - began_ms, (PLAYERS / 2 - 2) * UINT64_C(50));
    for (int i = 0; i < SILENT; i++) raw_close(&silent[i]);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_session_outlives_the_time_for_its_handshake) {
    struct cluster *cluster = prepare();
    const char *certificate = start_with_tls(cluster, "login-timeout-s=1");
    struct player *bare = LOGIN(cluster, .ca_file = certificate);
    struct player *web = LOGIN(cluster, .ca_file = certificate, .websocket = true,
                               .address = loopback(cluster, cluster->gateways[0].web_port));
    player_await_ticks(bare, 50);
    player_sync(web);
    cluster_end(cluster);
}
END_TEST

/* With these buffers the kernel takes far less than the pongs, so the gateway has to stop in the middle of a message.
 */
START_TEST(a_reader_that_lags_gets_every_byte_in_order) {
    enum { PINGS = 60 };
    struct cluster *cluster = cluster_prepare(&(struct cluster_options){.gateways = 2});
    const char *certificate = start_with_tls(cluster, NULL);
    struct player *players[] = {
        LOGIN(cluster, .ca_file = certificate, .gateway = &cluster->gateways[0]),
        LOGIN(cluster, .ca_file = certificate, .address = loopback(cluster, cluster->gateways[0].web_port),
              .websocket = true),
        LOGIN(cluster, .address = loopback(cluster, cluster->gateways[1].web_port), .websocket = true),
    };
    struct player *clock = LOGIN(cluster, .gateway = &cluster->gateways[1]);
    uint8_t echo[REQUEST_MAX - 3];
    for (size_t i = 0; i < COUNT_OF(players); i++) {
        players[i]->deaf = true;
        setsockopt(gh_client_fd(players[i]->client), SOL_SOCKET, SO_RCVBUF, &(int){40000}, sizeof(int));
        for (int ping = 0; ping < PINGS; ping++)
            gh_client_send(players[i]->client,
                           MESSAGE(Gh__Ping, gh__ping, .echo = {sizeof echo, memset(echo, ping, sizeof echo)}));
    }
    for (int tick = 0; tick < PINGS / 2; tick++) {
        for (size_t i = 0; i < COUNT_OF(players); i++) gh_client_flush(players[i]->client);
        player_sync(clock);
    }
    for (size_t i = 0; i < COUNT_OF(players); i++) {
        players[i]->deaf = false;
        for (int ping = 0; ping < PINGS; ping++) {
            const Gh__Pong *pong = AWAIT_MESSAGE(players[i], gh__pong);
            ck_assert(pong->echo.len == sizeof echo &&
                      memcmp(pong->echo.data, memset(echo, ping, sizeof echo), sizeof echo) == 0);
        }
    }
    cluster_end(cluster);
}
END_TEST

START_TEST(a_request_that_never_ends_is_cut_off) {
    struct cluster *cluster = CLUSTER(.settings = {"login-timeout-s=1"});
    ck_assert_str_eq(exchange(cluster, "", NULL), "");
    ck_assert_str_eq(exchange(cluster, "GET / HTTP/1.1\r\nHost: ", NULL), "");
    cluster_end(cluster);
}
END_TEST

START_TEST(a_gateway_that_would_be_unsafe_or_cannot_work_says_why) {
    static const char *const cases[][2] = {
        {"listen=192.0.2.1", "in the clear"},         {"tls-certificate=/nowhere.pem", "No such file"},
        {"tls-key=key.pem", "needs tls-certificate"}, {"proxies=10.0.0.0/33", "\"10.0.0.0/33\""},
        {"origins=example.com", "\"example.com\""},   {"web-folder=/nowhere", "web-folder"},
    };
    struct cluster *cluster = prepare();
    struct server *gateway = &cluster->gateways[0];
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        gateway->settings[0] = cases[i][0];
        server_spawn(gateway);
        gateway->may_end = true;
        AWAIT(cluster, child_has_ended(&gateway->process));
        ck_assert_int_eq(gateway->process.status, 2);
        ck_assert_msg(server_logged(gateway, cases[i][1]), "%s", cases[i][0]);
    }
    cluster_end(cluster);
}
END_TEST

START_TEST(both_ports_serve_ipv6) {
    if (!can_listen_on_ipv6()) SKIP("this machine has no IPv6 loopback");
    struct cluster *cluster = CLUSTER(.settings = {"listen=::1"});
    const struct server *gateway = &cluster->gateways[0];
    struct player *player = LOGIN(cluster, .address = TEXT(cluster, "[::1]:%u", gateway->port));
    ck_assert_str_eq(player_session(player, "address"), "::1");
    LOGIN(cluster, .address = TEXT(cluster, "[::1]:%u", gateway->web_port), .websocket = true);
    cluster_end(cluster);
}
END_TEST

START_TEST(behind_haproxy_the_gateway_knows_each_client_by_its_own_address) {
    struct cluster *cluster =
        cluster_prepare(&(struct cluster_options){.gateways = 2, .settings = {"proxies=127.0.0.2/31"}});
    const char *certificate = start_with_tls(cluster, NULL);
    const struct server *secure = &cluster->gateways[0], *plain = &cluster->gateways[1];
    const struct {
        uint16_t front, back;
        const char *bind, *version, *client, *ca_file;
        bool websocket;
    } routes[] = {
        {free_port(), plain->port, "", "send-proxy", "192.0.2.1"},
        {free_port(), plain->web_port, TEXT(cluster, "ssl crt %s", certificate), "send-proxy-v2-ssl", "192.0.2.2",
         certificate, true},
        {free_port(), secure->port, "", "send-proxy-v2", "2001:db8::3", certificate},
        {free_port(), secure->web_port, "", "send-proxy", "2001:db8::4", certificate, true},
    };
    const char *config = "defaults\n mode tcp\n timeout connect 60s\n timeout client 60s\n timeout server 60s\n";
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        config = TEXT(cluster,
                      "%slisten route%zu\n bind 127.0.0.1:%u %s\n tcp-request connection set-src %s(%s)\n"
                      " server gateway 127.0.0.1:%u source 127.0.0.3 %s\n",
                      config, i, routes[i].front, routes[i].bind, strchr(routes[i].client, ':') ? "ipv6" : "ipv4",
                      routes[i].client, routes[i].back, routes[i].version);
    struct command proxy = SPAWN(cluster, "/usr/sbin/haproxy", "-db", "-n", "100", "-f",
                                 scratch_write(&cluster->scratch, "haproxy.cfg", config));
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        struct player *player = LOGIN(cluster, .address = loopback(cluster, routes[i].front), .resume = true,
                                      .ca_file = routes[i].ca_file, .websocket = routes[i].websocket);
        ck_assert_str_eq(player_session(player, "address"), routes[i].client);
    }
    kill(proxy.process.pid, SIGTERM);
    command_finish(proxy);

    struct raw unlisted = outsider_connect(cluster, plain->port, "192.0.2.9");
    ck_assert_int_eq(((const Gh__Error *)RAW_AWAIT(&unlisted, gh__error, NULL))->code, GH__CODE__CODE_TOO_LARGE);
    raw_close(&unlisted);
    cluster_end(cluster);
}
END_TEST

START_TEST(bots_play_over_websocket_with_tls) {
    struct cluster *cluster = prepare();
    const char *certificate = start_with_tls(cluster, NULL);
    AWAIT(cluster, redis_number(cluster, "HEXISTS gh:process:%s web_port", cluster->gateways[0].id));
    struct command bots = GATEHOLD(cluster, "bots", "--websocket", "--ca-file", certificate, "--workload", "crowd",
                                   "--map", "field", "--players", "10", "--seconds", "1", "--warmup-s", "0");
    ck_assert_msg(bots.status == 0, "%s%s", bots.out, bots.err);
    cluster_end(cluster);
}
END_TEST

SUITE("web", players_on_websocket_and_tcp_share_a_world_and_a_burst_loses_nothing,
      the_web_port_serves_its_folder_and_nothing_outside_it, pages_of_other_origins_are_refused_unless_listed,
      a_stock_websocket_client_plays_over_wss, a_new_certificate_is_taken_up_and_drops_nobody,
      handshakes_wait_their_turn_and_silent_sockets_keep_nobody_out, a_session_outlives_the_time_for_its_handshake,
      a_reader_that_lags_gets_every_byte_in_order, a_request_that_never_ends_is_cut_off,
      a_gateway_that_would_be_unsafe_or_cannot_work_says_why, both_ports_serve_ipv6,
      behind_haproxy_the_gateway_knows_each_client_by_its_own_address, bots_play_over_websocket_with_tls)
