#include "common/key_pair.h"

#include "common/log.h"

#include <openssl/err.h>
#include <string.h>
#include <sys/stat.h>

static bool load(struct key_pair *pair, struct problem *problem) {
    SSL_CTX *holder = must(SSL_CTX_new(TLS_server_method()));
    SSL_CTX_set_default_passwd_cb_userdata(holder, ""); /* Otherwise a locked key would ask at the terminal. */
    ERR_clear_error();
    bool has_chain = SSL_CTX_use_certificate_chain_file(holder, pair->chain_path) == 1;
    if (has_chain && SSL_CTX_use_PrivateKey_file(holder, pair->key_path, SSL_FILETYPE_PEM) == 1 &&
        SSL_CTX_check_private_key(holder) == 1) {
        SSL_CTX_free(pair->holder);
        pair->holder = holder;
        return true;
    }
    unsigned long error = ERR_peek_error();
    const char *cause = ERR_SYSTEM_ERROR(error) ? strerror(ERR_GET_REASON(error)) : ERR_reason_error_string(error);
    ERR_clear_error();
    SSL_CTX_free(holder);
    return fail(problem,
                has_chain ? "%s-key: %s is not the certificate's key, in PEM and without a passphrase (%s)"
                          : "%s-certificate: %s cannot be read as a PEM certificate chain (%s)",
                pair->setting, has_chain ? pair->key_path : pair->chain_path, cause ? cause : "unknown cause");
}

static struct file_stamp stamp_of(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0) return (struct file_stamp){0};
    return (struct file_stamp){file.st_ino, (uint64_t)file.st_size, (uint64_t)file.st_ctim.tv_sec,
                               (uint64_t)file.st_ctim.tv_nsec};
}

static bool files_have_changed(struct key_pair *pair) {
    const struct file_stamp now[] = {stamp_of(pair->chain_path), stamp_of(pair->key_path)};
    bool changed = memcmp(now, pair->stamps, sizeof now) != 0;
    memcpy(pair->stamps, now, sizeof now);
    return changed;
}

bool key_pair_open(struct key_pair *pair, const char *setting, const char *chain_path, const char *key_path,
                   struct problem *problem) {
    *pair = (struct key_pair){setting, chain_path, *key_path ? key_path : chain_path};
    files_have_changed(pair);
    return load(pair, problem);
}

void key_pair_refresh(struct key_pair *pair) {
    struct problem problem;
    if (!files_have_changed(pair)) return;
    if (load(pair, &problem))
        log_info("loaded the new certificate");
    else
        log_warning("%s. The old certificate stays in use", problem.text);
}

int key_pair_present(const struct key_pair *pair, SSL *tls) {
    STACK_OF(X509) *chain = NULL;
    SSL_CTX_get0_chain_certs(pair->holder, &chain);
    SSL_certs_clear(tls);
    return SSL_use_cert_and_key(tls, SSL_CTX_get0_certificate(pair->holder), SSL_CTX_get0_privatekey(pair->holder),
                                chain, 1);
}

void key_pair_close(struct key_pair *pair) {
    SSL_CTX_free(pair->holder);
}
