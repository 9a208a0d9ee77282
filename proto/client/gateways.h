/* proto/client/gateways.h: the addresses that clients connect to, looked up once, and whom they trust. */
#pragma once
#include "proto/client/client.h"

#include <netdb.h>
#include <openssl/ssl.h>

struct gateway_address {
    struct sockaddr_storage socket;
    socklen_t size;
    char host[NI_MAXHOST]; /* As it was written, which is what a certificate must name. */
    bool is_numeric;
};

struct gh_gateways {
    struct gateway_address *addresses;
    size_t count;
    SSL_CTX *tls; /* NULL for plain TCP. */
    bool websocket;
};
