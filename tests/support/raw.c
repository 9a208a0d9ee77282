#include "tests/support/raw.h"

#include "proto/client/owned.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <unistd.h>

enum { READ_SIZE = 64 << 10 };

static struct sockaddr_in loopback(uint16_t port) {
    return (struct sockaddr_in){AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
}

static struct raw adopt(struct cluster *cluster, int fd) {
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return (struct raw){cluster, fd};
}

struct raw raw_connect(struct cluster *cluster, uint16_t port) {
    const struct sockaddr_in address = loopback(port);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_msg(connect(fd, (const struct sockaddr *)&address, sizeof address) == 0, "cannot connect: %m");
    return adopt(cluster, fd);
}

struct raw raw_login(struct cluster *cluster) {
    struct raw raw = raw_connect(cluster, cluster->gateways[0].port);
    raw_request(&raw, MESSAGE(Gh__Login, gh__login, .version = PROTOCOL_VERSION, .guest = true));
    RAW_AWAIT(&raw, gh__welcome, NULL);
    return raw;
}

int raw_listen(uint16_t *port) {
    const struct sockaddr_in address = loopback(*port = free_port());
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    ck_assert(bind(fd, (const struct sockaddr *)&address, sizeof address) == 0 && listen(fd, SOMAXCONN) == 0);
    return fd;
}

struct raw raw_accept(struct cluster *cluster, int listener) {
    int fd;
    AWAIT(cluster, (fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0);
    return adopt(cluster, fd);
}

static bool is_all_sent(struct raw *raw, struct span *rest) {
    ssize_t sent = send(raw->fd, rest->data, rest->size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0) return errno != EAGAIN;
    span_take(rest, (size_t)sent);
    return !rest->size;
}

void raw_send(struct raw *raw, const void *bytes, size_t size) {
    struct span rest = {bytes, size};
    AWAIT(raw->cluster, is_all_sent(raw, &rest));
}

void raw_send_frame(struct raw *raw, uint32_t id, uint32_t seq, const void *body, size_t size) {
    struct buffer bytes = {0};
    uint8_t *room = frame_append(&bytes, id, seq, size);
    if (size) memcpy(room, body, size);
    raw_send(raw, bytes.data, bytes.size);
    buffer_free(&bytes);
}

void raw_send_message(struct raw *raw, uint32_t seq, const ProtobufCMessage *message) {
    struct buffer body = message_bytes(message);
    raw_send_frame(raw, gh_message_id(message->descriptor), seq, body.data, body.size);
    buffer_free(&body);
}

uint32_t raw_request(struct raw *raw, const ProtobufCMessage *message) {
    raw_send_message(raw, ++raw->seq, message);
    return raw->seq;
}

static bool has_frame(struct raw *raw, struct frame *frame) {
    while (frame_take(&(struct span){raw->in.data, raw->in.size}, SERVER_FRAME_MAX, frame) != FRAME_WHOLE) {
        ssize_t size = recv(raw->fd, buffer_reserve(&raw->in, READ_SIZE), READ_SIZE, MSG_DONTWAIT);
        raw->closed = size == 0 || (size < 0 && errno != EAGAIN);
        if (size <= 0) return false;
        raw->in.size += (size_t)size;
    }
    raw->handed_out = FRAME_HEADER + frame->size;
    return true;
}

bool raw_read(struct raw *raw, struct frame *frame) {
    buffer_consume(&raw->in, raw->handed_out);
    raw->handed_out = 0;
    AWAIT(raw->cluster, has_frame(raw, frame) || raw->closed);
    return raw->handed_out > 0;
}

const void *raw_await(struct raw *raw, const ProtobufCMessageDescriptor *type, uint32_t *seq) {
    struct frame frame = {0};
    while (frame.id != gh_message_id(type))
        if (!raw_read(raw, &frame)) ck_abort_msg("the connection closed before a %s came", type->short_name);
    if (seq) *seq = frame.seq;
    message_free(raw->message);
    raw->message = protobuf_c_message_unpack(type, NULL, frame.size, frame.body);
    if (!raw->message) ck_abort_msg("a malformed %s came", type->short_name);
    return raw->message;
}

void raw_await_close(struct raw *raw) {
    for (struct frame frame; raw_read(raw, &frame);) continue;
}

void raw_close(struct raw *raw) {
    close(raw->fd);
    buffer_free(&raw->in);
    message_free(raw->message);
    *raw = (struct raw){.fd = -1};
}
