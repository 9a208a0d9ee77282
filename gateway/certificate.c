#include "gateway/certificate.h"

#include "common/log.h"

#include <openssl/err.h>
#include <sys/stat.h>

/* The porch paces handshakes by their first byte. Clients who hold back the rest, to let it all go at once, are
 * refused past this many times its pace in one round of the loop. */
enum { CHECK_EVERY_MS = 1000, PACE_TOLERANCE = 2 };

struct stamp {
    uint64_t inode, size, changed_s, changed_ns;
};

struct certificate {
    uv_timer_t timer;
    const struct settings *settings;
    SSL_CTX *holder; /* Of the pair in use, and nothing else. */
    struct stamp stamps[2];
    uint64_t round_ms;
    uint32_t signed_in_round;
};

static const char *key_path(const struct settings *settings) {
    return *settings->tls_key ? settings->tls_key : settings->tls_certificate;
}

static int no_passphrase(char *into UNUSED, int size UNUSED, int writing UNUSED, void *context UNUSED) {
    return -1;
}

static SSL_CTX *load(const struct settings *settings, struct problem *problem) {
    SSL_CTX *holder = must(SSL_CTX_new(TLS_server_method()));
    SSL_CTX_set_default_passwd_cb(holder, no_passphrase);
    ERR_clear_error();
    bool has_chain = SSL_CTX_use_certificate_chain_file(holder, settings->tls_certificate) == 1;
    if (has_chain && SSL_CTX_use_PrivateKey_file(holder, key_path(settings), SSL_FILETYPE_PEM) == 1 &&
        SSL_CTX_check_private_key(holder) == 1)
        return holder;
    unsigned long error = ERR_peek_error();
    const char *cause = ERR_SYSTEM_ERROR(error) ? strerror(ERR_GET_REASON(error)) : ERR_reason_error_string(error);
    fail(problem,
         has_chain ? "tls-key: %s is not the certificate's key, in PEM and without a passphrase (%s)"
                   : "tls-certificate: %s cannot be read as a PEM certificate chain (%s)",
         has_chain ? key_path(settings) : settings->tls_certificate, cause ? cause : "unknown cause");
    ERR_clear_error();
    SSL_CTX_free(holder);
    return NULL;
}

static struct stamp stamp_of(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0) return (struct stamp){0};
    return (struct stamp){file.st_ino, (uint64_t)file.st_size, (uint64_t)file.st_ctim.tv_sec,
                          (uint64_t)file.st_ctim.tv_nsec};
}

static bool files_have_changed(struct certificate *certificate) {
    const struct stamp now[] = {stamp_of(certificate->settings->tls_certificate),
                                stamp_of(key_path(certificate->settings))};
    bool changed = memcmp(now, certificate->stamps, sizeof now) != 0;
    memcpy(certificate->stamps, now, sizeof now);
    return changed;
}

static void on_timer(uv_timer_t *timer) {
    struct certificate *certificate = timer->data;
    struct problem problem;
    if (!files_have_changed(certificate)) return;
    SSL_CTX *holder = load(certificate->settings, &problem);
    if (!holder) {
        log_warning("%s. The old certificate stays in use", problem.text);
        return;
    }
    SSL_CTX_free(certificate->holder);
    certificate->holder = holder;
    log_info("loaded the new certificate");
}

static int present(SSL *tls, void *context) {
    struct certificate *certificate = context;
    uint64_t round_ms = uv_now(certificate->timer.loop);
    if (round_ms != certificate->round_ms) certificate->signed_in_round = 0;
    certificate->round_ms = round_ms;
    if (++certificate->signed_in_round > PACE_TOLERANCE * certificate->settings->handshakes_per_tick) return 0;
    STACK_OF(X509) *chain = NULL;
    SSL_CTX_get0_chain_certs(certificate->holder, &chain);
    SSL_certs_clear(tls);
    return SSL_use_cert_and_key(tls, SSL_CTX_get0_certificate(certificate->holder),
                                SSL_CTX_get0_privatekey(certificate->holder), chain, 1);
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
    files_have_changed(certificate);
    if (!(certificate->holder = load(settings, problem))) {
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
    SSL_CTX_free(certificate->holder);
    free(certificate);
}

void certificate_close(struct certificate *certificate) {
    if (certificate) uv_close((uv_handle_t *)&certificate->timer, free_certificate);
}
