/* proto/client/stream.h: one non-blocking connection, plain or TLS, bare or as a WebSocket. After any failure it only
 * says why. */
#pragma once
#include "proto/client/websocket.h"

struct stream {
    int fd; /* -1 while closed. */
    bool connected, blocked;
    SSL *tls;
    struct websocket websocket;
    const char *failure; /* Static text; NULL while all is well. */
};

/* The stream must stay where it is until it is closed. */
void stream_open(struct stream *stream, const struct gh_gateways *gateways, const struct gateway_address *address);

/* Goes on with connecting. True once bytes may be sent, which with TLS means that the certificate is good. */
bool stream_establish(struct stream *stream);

/* Returns how many bytes came, and whether it is worth asking again at once. */
size_t stream_read(struct stream *stream, uint8_t *into, size_t room, bool *more);

/* Takes what it can off the front of `out`. */
void stream_write(struct stream *stream, struct buffer *out);

/* As POLLIN and POLLOUT; 0 while closed. */
int stream_poll_events(const struct stream *stream);

void stream_close(struct stream *stream);
