/* gateway/transport.h: what the gateway's core and a kind of socket know of each other. The transport owns the
 * connection, and the core the session on it. Neither calls back from within the other's call. */
#pragma once
#include "common/base.h"
#include "proto/buffer.h"

#include <netinet/in.h>

struct connection {
    const struct transport *transport;
    struct session *session;        /* NULL once either side has closed it. */
    struct buffer unsent;           /* The core appends whole frames, and the transport consumes. */
    char address[INET6_ADDRSTRLEN]; /* The client's. */
};

struct transport {
    /* There is more in `unsent`. All that gathers before the loop sleeps should leave in one write. */
    void (*write)(struct connection *connection);
    void (*set_reading)(struct connection *connection, bool reading);
    /* Sends what is left if that takes no long wait, and frees the connection in its own time. */
    void (*close)(struct connection *connection);
};

struct gateway;

/* This and the next may close the connection. */
void session_accept(struct gateway *gateway, struct connection *connection);
void session_receive(struct session *session, const uint8_t *bytes, size_t size);

/* The socket has ended. The transport's `close` still follows. */
void session_drop(struct session *session);
