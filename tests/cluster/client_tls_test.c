/* The client library's TLS, against OpenSSL run by the test. */
#include "tests/support/raw.h"
#include "tests/support/suite.h"

#include <fcntl.h>
#include <openssl/ssl.h>
#include <unistd.h>

struct stage {
    struct cluster *cluster;
    int listener;
    uint16_t port;
    struct raw socket;
    SSL *tls;
};

static struct stage stage_open(void) {
    struct stage stage = {.cluster = cluster_prepare(&(struct cluster_options){0}), .socket.fd = -1};
    stage.listener = raw_listen(&stage.port);
    return stage;
}

static void hang_up(struct stage *stage) {
    SSL_free(stage->tls);
    stage->tls = NULL;
    raw_close(&stage->socket);
}

static void stage_close(struct stage *stage) {
    hang_up(stage);
    close(stage->listener);
    cluster_end(stage->cluster);
}

/* One file with a key and its self-signed certificate. */
static const char *certify(struct cluster *cluster, const char *file, const char *names) {
    const char *path = TEXT(cluster, "%s/%s", cluster->dir, file);
    ck_assert_int_eq(RUN(cluster, "openssl", "req", "-x509", "-newkey", "ed25519", "-noenc", "-subj", "/CN=test",
                         "-addext", TEXT(cluster, "subjectAltName=%s", names), "-keyout", path, "-out", path)
                         .status,
                     0);
    return path;
}

static struct player *meet(struct stage *stage, const char *host, const char *shown, const char *trusted) {
    hang_up(stage);
    struct cluster *cluster = stage->cluster;
    struct player *player =
        CONNECT(cluster, .address = TEXT(cluster, "%s:%u", host, stage->port), .ca_file = trusted, .resume = true);
    stage->socket = raw_accept(cluster, stage->listener);
    player_forget(player); /* "localhost" may have tried IPv6 first. */
    fcntl(stage->socket.fd, F_SETFL, O_NONBLOCK);
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    ck_assert(SSL_CTX_use_certificate_chain_file(context, shown) &&
              SSL_CTX_use_PrivateKey_file(context, shown, SSL_FILETYPE_PEM));
    stage->tls = SSL_new(context);
    SSL_CTX_free(context);
    SSL_set_fd(stage->tls, stage->socket.fd);
    SSL_set_accept_state(stage->tls);
    return player;
}

/* Whether the client sent anything inside TLS before it gave up. */
static bool hears_login(struct stage *stage) {
    uint8_t bytes[LOGIN_MAX];
    int size;
    AWAIT(stage->cluster, (size = SSL_read(stage->tls, bytes, sizeof bytes)) > 0 ||
                              SSL_get_error(stage->tls, size) != SSL_ERROR_WANT_READ);
    return size > FRAME_HEADER && bytes[4] == GH__ID__ID_LOGIN;
}

START_TEST(it_plays_over_tls_by_name_and_by_address) {
    enum { STEPS = 30000 }; /* A Tick of several records. */
    struct stage stage = stage_open();
    const char *good = certify(stage.cluster, "good.pem", "DNS:localhost,IP:127.0.0.1");
    const char *const hosts[] = {"localhost", "127.0.0.1"};
    static uint32_t steps[STEPS];
    struct buffer frames = {0};
    frame_append_message(&frames, GH__ID__ID_WELCOME, 1, MESSAGE(Gh__Welcome, gh__welcome));
    frame_append_message(&frames, GH__ID__ID_TICK, 0,
                         MESSAGE(Gh__Tick, gh__tick, .number = 7, .n_steps = STEPS, .steps = steps));
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        struct player *player = meet(&stage, hosts[i], good, good);
        ck_assert(hears_login(&stage));
        ck_assert_pstr_eq(SSL_get_servername(stage.tls, TLSEXT_NAMETYPE_host_name), i ? NULL : "localhost");
        AWAIT(stage.cluster, SSL_write(stage.tls, frames.data, (int)frames.size) > 0);
        AWAIT(stage.cluster, player->tick == 7);
        hang_up(&stage);
        signal(SIGPIPE, SIG_DFL); /* As in a game, which a write to a closed socket must not kill. */
        for (int writes = 0; writes < 3; writes++) player_send(player, MESSAGE(Gh__Ping, gh__ping));
        player_await(player, GH_DISCONNECTED);
        signal(SIGPIPE, SIG_IGN);
        player_drop(player);
    }
    buffer_free(&frames);
    stage_close(&stage);
}
END_TEST

START_TEST(no_login_goes_to_an_untrusted_or_misnamed_certificate) {
    struct stage stage = stage_open();
    const char *good = certify(stage.cluster, "good.pem", "DNS:localhost,IP:127.0.0.1");
    const char *other = certify(stage.cluster, "other.pem", "DNS:other.invalid");
    const struct {
        const char *host, *shown, *trusted, *reason;
    } cases[] = {{"localhost", other, other, "hostname mismatch"},
                 {"127.0.0.1", other, other, "IP address mismatch"},
                 {"localhost", good, other, "self-signed"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct player *player = meet(&stage, cases[i].host, cases[i].shown, cases[i].trusted);
        ck_assert(!hears_login(&stage));
        assert_contains(player_await(player, GH_DISCONNECTED)->reason, cases[i].reason);
        player_drop(player);
        close(stage.listener); /* With any second try that is waiting in it. */
        stage.listener = raw_listen(&stage.port);
    }
    stage_close(&stage);
}
END_TEST

SUITE("client TLS", it_plays_over_tls_by_name_and_by_address, no_login_goes_to_an_untrusted_or_misnamed_certificate)
