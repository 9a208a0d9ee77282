#include "gateway/tcp.h"

#include <errno.h>
#include <liburing.h>
#include <stdio.h>
#include <unistd.h>
#include <utlist.h>

enum { READ_SIZE = 8 << 10, SENT_AT_ONCE = 256, LINGER_MS = 1000, SEND_FLAGS = MSG_NOSIGNAL | MSG_DONTWAIT };

struct tcp_socket {
    struct connection connection;
    struct tcp *tcp;
    struct tcp_socket *next_written;
    int fd, events;
    bool is_listed, is_reading, is_blocked, has_failed, is_closed;
    uint64_t linger_until_ms;
    struct tcp_socket *prev, *next; /* Among those that linger. */
    uv_poll_t poll;
};

struct tcp {
    uv_timer_t linger_timer;
    struct gateway *gateway;
    struct tcp_socket *written, **written_end, *lingering;
    bool has_ring;
    struct io_uring ring;
};

static struct tcp_socket *socket_of(struct connection *connection) {
    return CONTAINER_OF(connection, struct tcp_socket, connection);
}

static void on_poll(uv_poll_t *poll, int status, int events);

static void watch(struct tcp_socket *socket) {
    int events = (socket->is_reading ? UV_READABLE : 0) | (socket->is_blocked ? UV_WRITABLE : 0);
    if (events != socket->events) uv_poll_start(&socket->poll, socket->events = events, on_poll);
}

static void list_for_flush(struct tcp_socket *socket) {
    if (socket->is_listed) return;
    socket->is_listed = true;
    socket->next_written = NULL;
    *socket->tcp->written_end = socket;
    socket->tcp->written_end = &socket->next_written;
}

static void on_write(struct connection *connection) {
    if (!socket_of(connection)->is_blocked) list_for_flush(socket_of(connection));
}

static void on_set_reading(struct connection *connection, bool reading) {
    socket_of(connection)->is_reading = reading;
    watch(socket_of(connection));
}

static void on_close(struct connection *connection) {
    socket_of(connection)->is_closed = true;
    list_for_flush(socket_of(connection));
}

static void free_socket(uv_handle_t *poll) {
    free(poll->data);
}

static void destroy(struct tcp_socket *socket) {
    if (socket->linger_until_ms) DL_DELETE(socket->tcp->lingering, socket);
    buffer_free(&socket->connection.unsent);
    uv_close((uv_handle_t *)&socket->poll, free_socket);
    close(socket->fd);
}

static void on_linger_timer(uv_timer_t *timer) {
    struct tcp *tcp = timer->data;
    while (tcp->lingering && tcp->lingering->linger_until_ms <= uv_now(timer->loop)) destroy(tcp->lingering);
    if (!tcp->lingering) uv_timer_stop(timer);
}

/* Closing with input unread would reset the connection, and could cost the client the Error that says why. */
static void linger(struct tcp_socket *socket) {
    struct tcp *tcp = socket->tcp;
    shutdown(socket->fd, SHUT_WR);
    buffer_free(&socket->connection.unsent);
    socket->is_reading = true;
    socket->is_blocked = false;
    watch(socket);
    if (!tcp->lingering) uv_timer_start(&tcp->linger_timer, on_linger_timer, LINGER_MS / 4, LINGER_MS / 4);
    socket->linger_until_ms = uv_now(tcp->linger_timer.loop) + LINGER_MS;
    DL_APPEND(tcp->lingering, socket);
}

static void on_failure(struct tcp_socket *socket) {
    socket->has_failed = true;
    if (socket->linger_until_ms)
        destroy(socket);
    else if (socket->connection.session)
        session_drop(socket->connection.session);
}

static void on_poll(uv_poll_t *poll, int status, int events) {
    struct tcp_socket *socket = poll->data;
    if (status < 0) {
        on_failure(socket);
        return;
    }
    if (events & UV_WRITABLE) list_for_flush(socket);
    if (!(events & UV_READABLE) || !socket->is_reading) return;
    uint8_t bytes[READ_SIZE];
    ssize_t size = recv(socket->fd, bytes, sizeof bytes, 0);
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR))
        on_failure(socket);
    else if (size > 0 && socket->connection.session)
        session_receive(socket->connection.session, bytes, (size_t)size);
}

/* `sent` is a count of bytes, or a negative errno. */
static void note_sent(struct tcp_socket *socket, ssize_t sent) {
    if (sent > 0) buffer_consume(&socket->connection.unsent, (size_t)sent);
    if (sent < 0 && sent != -EAGAIN && sent != -EINTR) on_failure(socket);
    socket->is_listed = false;
    socket->is_blocked = socket->connection.unsent.size > 0;
    if (socket->has_failed)
        destroy(socket);
    else if (socket->is_closed)
        linger(socket);
    else
        watch(socket);
}

static void send_together(struct tcp *tcp) {
    unsigned count = 0;
    for (; tcp->written && count < SENT_AT_ONCE; count++, tcp->written = tcp->written->next_written) {
        const struct buffer *unsent = &tcp->written->connection.unsent;
        struct io_uring_sqe *entry = io_uring_get_sqe(&tcp->ring);
        io_uring_prep_send(entry, tcp->written->fd, unsent->data, unsent->size, SEND_FLAGS);
        io_uring_sqe_set_data(entry, tcp->written);
    }
    if (!tcp->written) tcp->written_end = &tcp->written;
    while (io_uring_cq_ready(&tcp->ring) < count) io_uring_submit_and_wait(&tcp->ring, count);
    unsigned head;
    struct io_uring_cqe *done;
    io_uring_for_each_cqe (&tcp->ring, head, done) note_sent(io_uring_cqe_get_data(done), done->res);
    io_uring_cq_advance(&tcp->ring, count);
}

static void send_one(struct tcp *tcp) {
    struct tcp_socket *socket = tcp->written;
    if (!(tcp->written = socket->next_written)) tcp->written_end = &tcp->written;
    ssize_t sent = send(socket->fd, socket->connection.unsent.data, socket->connection.unsent.size, SEND_FLAGS);
    note_sent(socket, sent < 0 ? -errno : sent);
}

void tcp_flush(struct tcp *tcp) {
    while (tcp->written) (tcp->has_ring ? send_together : send_one)(tcp);
}

void tcp_adopt(void *context, int fd, const char *address) {
    static const struct transport transport = {on_write, on_set_reading, on_close};
    struct tcp *tcp = context;
    struct tcp_socket *socket = NEW(struct tcp_socket);
    *socket = (struct tcp_socket){.connection.transport = &transport, .tcp = tcp, .fd = fd, .is_reading = true};
    snprintf(socket->connection.address, sizeof socket->connection.address, "%s", address);
    if (uv_poll_init(tcp->linger_timer.loop, &socket->poll, fd) != 0) {
        close(fd);
        free(socket);
        return;
    }
    socket->poll.data = socket;
    watch(socket);
    session_accept(tcp->gateway, &socket->connection);
}

struct tcp *tcp_open(uv_loop_t *loop, struct gateway *gateway, bool use_io_uring) {
    struct tcp *tcp = NEW(struct tcp);
    tcp->gateway = gateway;
    tcp->written_end = &tcp->written;
    uv_timer_init(loop, &tcp->linger_timer);
    tcp->linger_timer.data = tcp;
    /* Containers often forbid it, and kernels before 6.1 lack these flags. */
    tcp->has_ring = use_io_uring && io_uring_queue_init(SENT_AT_ONCE, &tcp->ring,
                                                        IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN) == 0;
    return tcp;
}

static void free_tcp(uv_handle_t *timer) {
    free(timer->data);
}

void tcp_close(struct tcp *tcp) {
    tcp_flush(tcp);
    while (tcp->lingering) destroy(tcp->lingering);
    if (tcp->has_ring) io_uring_queue_exit(&tcp->ring);
    uv_close((uv_handle_t *)&tcp->linger_timer, free_tcp);
}
