#include "deploy/admin/port/certificate.h"

#include "common/log.h"
#include "deploy/cli/admin.h"

#include <openssl/err.h>

enum { FRESH_MS = 1000 };

bool admin_certificate_read(struct admin_certificate *certificate, struct problem *problem) {
    SSL_CTX *holder = must(SSL_CTX_new(TLS_server_method()));
    SSL_CTX_set_default_passwd_cb_userdata(holder, ""); /* Otherwise a locked key would ask at the terminal. */
    bool is_good = SSL_CTX_use_certificate_chain_file(holder, certificate->chain_path) == 1 &&
                   SSL_CTX_use_PrivateKey_file(holder, certificate->key_path, SSL_FILETYPE_PEM) == 1 &&
                   SSL_CTX_check_private_key(holder) == 1;
    ERR_clear_error();
    SSL_CTX_free(is_good ? certificate->holder : holder);
    if (is_good) certificate->holder = holder;
    certificate->read_ms = monotonic_ms();
    return is_good || fail(problem,
                           "cannot use %s as a PEM certificate chain with its key in %s. Check --admin-certificate "
                           "and --admin-key",
                           certificate->chain_path, certificate->key_path);
}

static int present(SSL *tls, void *context) {
    struct admin_certificate *certificate = context;
    struct problem problem;
    if (monotonic_ms() - certificate->read_ms >= FRESH_MS) {
        bool was_outdated = certificate->is_outdated;
        certificate->is_outdated = !admin_certificate_read(certificate, &problem);
        if (certificate->is_outdated && !was_outdated) log_warning("%s. The old pair stays in use", problem.text);
    }
    STACK_OF(X509) *chain = NULL;
    SSL_CTX_get0_chain_certs(certificate->holder, &chain);
    SSL_certs_clear(tls);
    return SSL_use_cert_and_key(tls, SSL_CTX_get0_certificate(certificate->holder),
                                SSL_CTX_get0_privatekey(certificate->holder), chain, 1);
}

void admin_certificate_install(struct admin_certificate *certificate, SSL_CTX *tls) {
    SSL_CTX_set_cert_cb(tls, present, certificate);
}
