/* proto/client/websocket.h: the client's end of a WebSocket to a gateway, as a filter on the byte stream. It owns no
 * socket. A zeroed one is new. */
#pragma once
#include "proto/client/gateways.h"
#include "proto/frame.h"

enum { WEBSOCKET_HEADER_MAX = 10 };

struct websocket {
    struct buffer out;    /* What is to be written. */
    struct buffer answer; /* To the request to upgrade, or the body of a control frame. */
    bool has_asked, is_open;
    uint8_t header[WEBSOCKET_HEADER_MAX], header_size;
    uint64_t payload_left;
};

void websocket_ask(struct websocket *socket, const struct gateway_address *address);

/* Takes one byte of the answer. It and websocket_unwrap() set `failure` if the connection is of no further use. */
void websocket_hear(struct websocket *socket, uint8_t byte, const char **failure);

/* Moves all of `bytes` into one message in `out`. */
void websocket_wrap(struct websocket *socket, struct buffer *bytes);

/* Leaves only the game's bytes, and returns how many those are. */
size_t websocket_unwrap(struct websocket *socket, uint8_t *bytes, size_t size, const char **failure);

void websocket_free(struct websocket *socket);
