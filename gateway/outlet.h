/* gateway/outlet.h: takes over the writing side of a TLS connection, so that the records of many connections can be
 * sealed first and then sent together (transfers.h). Whatever else OpenSSL writes, such as an alert, keeps its order.
 */
#pragma once
#include "common/base.h"
#include "proto/buffer.h"

#include <openssl/ssl.h>

struct outlet {
    SSL *tls;
    int fd;
    struct buffer backlog;  /* Sealed, but the socket had no room for it. The owner adds to it, and frees it. */
    struct buffer *capture; /* During outlet_seal(). */
};

BIO_METHOD *outlet_method_new(void);

/* The outlet must stay where it is for as long as `tls` lives. */
void outlet_attach(struct outlet *outlet, const BIO_METHOD *method, SSL *tls);

/* Appends the records for `bytes` to `records`. False if the connection has failed. */
bool outlet_seal(struct outlet *outlet, const uint8_t *bytes, size_t size, struct buffer *records);

/* Sends what it can of the backlog, and returns whether none is left. */
bool outlet_drain(struct outlet *outlet);
