/* deploy/admin/port/certificate.h: the admin port's TLS certificate. A handshake gets what the files held at most a
 * second ago. Files that are half written, or do not match, leave the old pair in use. */
#pragma once
#include "common/base.h"

#include <openssl/ssl.h>

struct admin_certificate {
    const char *chain_path, *key_path;
    SSL_CTX *holder; /* Of the pair in use, and nothing else. Free it with SSL_CTX_free(). */
    uint64_t read_ms;
    bool is_outdated;
};

bool admin_certificate_read(struct admin_certificate *certificate, struct problem *problem);

/* Makes `tls` present it. */
void admin_certificate_install(struct admin_certificate *certificate, SSL_CTX *tls);
