/* gateway/certificate.h: the gateway's side of a TLS handshake. When the certificate's files change, new connections
 * get the new pair and old ones carry on. */
#pragma once
#include "common/settings.h"

#include <openssl/ssl.h>
#include <uv.h>

struct certificate;
struct certificate *certificate_open(uv_loop_t *loop, const struct settings *settings, struct problem *problem);

const char *certificate_key_path(const struct certificate *certificate);

/* Makes `tls` present it, with our choice of versions and ciphers. */
void certificate_install(struct certificate *certificate, SSL_CTX *tls);

/* NULL is fine. The memory goes once the loop has run. */
void certificate_close(struct certificate *certificate);
