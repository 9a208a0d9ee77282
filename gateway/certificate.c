#include "gateway/certificate.h"

#include "common/key_pair.h"

/* The porch paces handshakes by their first byte. Clients who hold back the rest, to let it all go at once, are
 * refused past this many times its pace in one round of the loop. */
enum { CHECK_EVERY_MS = 1000, PACE_TOLERANCE = 2 };

struct certificate {
    uv_timer_t timer;
    const struct settings *settings;
    struct key_pair pair;
    uint64_t round_ms;
    uint32_t signed_in_round;
};

static void on_timer(uv_timer_t *timer) {
    key_pair_refresh(&((struct certificate *)timer->data)->pair);
}

static int present(SSL *tls, void *context) {
    struct certificate *certificate = context;
    uint64_t round_ms = uv_now(certificate->timer.loop);
    if (round_ms != certificate->round_ms) certificate->signed_in_round = 0;
    certificate->round_ms = round_ms;
    if (++certificate->signed_in_round > PACE_TOLERANCE * certificate->settings->handshakes_per_tick) return 0;
    return key_pair_present(&certificate->pair, tls);
}

const char *certificate_key_path(const struct certificate *certificate) {
    return certificate->pair.key_path;
}

void certificate_install(struct certificate *certificate, SSL_CTX *tls) {
    SSL_CTX_set_cert_cb(tls, present, certificate);
    SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
    SSL_CTX_set_cipher_list(tls, "ECDHE+AESGCM:ECDHE+CHACHA20");
    SSL_CTX_set_ciphersuites(tls, "TLS_AES_128_GCM_SHA256:TLS_CHACHA20_POLY1305_SHA256:TLS_AES_256_GCM_SHA384");
    SSL_CTX_set_options(tls, SSL_OP_NO_RENEGOTIATION | SSL_OP_PRIORITIZE_CHACHA);
    SSL_CTX_set_mode(tls, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
    SSL_CTX_set_session_cache_mode(tls, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(tls, 1);
}

struct certificate *certificate_open(uv_loop_t *loop, const struct settings *settings, struct problem *problem) {
    struct certificate *certificate = NEW(struct certificate);
    certificate->settings = settings;
    if (!key_pair_open(&certificate->pair, "tls", settings->tls_certificate, settings->tls_key, problem)) {
        free(certificate);
        return NULL;
    }
    uv_timer_init(loop, &certificate->timer);
    certificate->timer.data = certificate;
    uv_timer_start(&certificate->timer, on_timer, CHECK_EVERY_MS, CHECK_EVERY_MS);
    return certificate;
}

static void free_certificate(uv_handle_t *timer) {
    struct certificate *certificate = timer->data;
    key_pair_close(&certificate->pair);
    free(certificate);
}

void certificate_close(struct certificate *certificate) {
    if (certificate) uv_close((uv_handle_t *)&certificate->timer, free_certificate);
}
