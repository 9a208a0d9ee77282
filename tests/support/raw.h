/* tests/support/raw.h: a bare socket that sends any bytes and reads frames: a client that breaks the rules, or the
 * server's end in a test of the client. */
#pragma once
#include "tests/support/player.h"

struct raw {
    struct cluster *cluster;
    int fd;
    uint32_t seq; /* Of the last raw_request(). */
    bool closed;  /* By the other end. */
    struct buffer in;
    size_t handed_out;
    ProtobufCMessage *message;
};

struct raw raw_connect(struct cluster *cluster, uint16_t port);

/* Connects to the first gateway, logs in as a guest, and waits for the Welcome. */
struct raw raw_login(struct cluster *cluster);

/* A socket that listens on a free loopback port, and the next connection to it. */
int raw_listen(uint16_t *port);
struct raw raw_accept(struct cluster *cluster, int listener);

/* These return when all is written, or the other end has closed. */
void raw_send(struct raw *raw, const void *bytes, size_t size);
void raw_send_frame(struct raw *raw, uint32_t id, uint32_t seq, const void *body, size_t size);
void raw_send_message(struct raw *raw, uint32_t seq, const ProtobufCMessage *message);
uint32_t raw_request(struct raw *raw, const ProtobufCMessage *message); /* With the next seq, which it returns. */

/* Waits for the next frame; false if the other end closes instead. What is read is valid until the next read. */
bool raw_read(struct raw *raw, struct frame *frame);

/* Skips to the next frame of this type, and decodes it. `seq` may be NULL. */
#define RAW_AWAIT(raw, type, seq) raw_await(raw, &type##__descriptor, seq)
const void *raw_await(struct raw *raw, const ProtobufCMessageDescriptor *type, uint32_t *seq);

/* Skips frames until the other end closes. */
void raw_await_close(struct raw *raw);

void raw_close(struct raw *raw);
