#include "gateway/tcp.h"

#include "gateway/transfers.h"

#include <errno.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>
#include <utlist.h>

/* A read is not a power of two in size, so that those of one batch do not fight over the same cache lines. */
enum { EVENTS_AT_ONCE = 2048, AT_ONCE = TRANSFERS_MAX, READ_SIZE = 4096 + 64, LINGER_MS = 1000 };

struct tcp_socket {
    int fd;
    uint32_t events;
    bool is_listed, is_reading, is_blocked, has_failed, is_closed;
    struct tcp *tcp;
    struct tcp_socket *next_written;
    struct connection connection;
    uint64_t linger_until_ms;
    struct tcp_socket *prev, *next; /* Among those that linger. */
};

struct tcp {
    uv_timer_t linger_timer;
    /* The sockets have an epoll of their own, which is edge-triggered: libuv's has the kernel check each one twice. */
    int epoll;
    uv_poll_t poll;
    struct gateway *gateway;
    struct tcp_socket *written, **written_end, *lingering;
    struct transfers *transfers;
    uint8_t received[AT_ONCE][READ_SIZE];
};

static struct tcp_socket *socket_of(struct connection *connection) {
    return CONTAINER_OF(connection, struct tcp_socket, connection);
}

/* Also brings a new event for whatever is ready already. */
static bool arm(struct tcp_socket *socket, int operation) {
    socket->events = (socket->is_reading ? EPOLLIN | EPOLLRDHUP : 0) | (socket->is_blocked ? EPOLLOUT : 0);
    return epoll_ctl(socket->tcp->epoll, operation, socket->fd,
                     &(struct epoll_event){socket->events | EPOLLET, {.ptr = socket}}) == 0;
}

static void watch(struct tcp_socket *socket) {
    if (socket->is_blocked || socket->events != (socket->is_reading ? EPOLLIN | EPOLLRDHUP : 0))
        arm(socket, EPOLL_CTL_MOD);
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

static void destroy(struct tcp_socket *socket) {
    if (socket->linger_until_ms) DL_DELETE(socket->tcp->lingering, socket);
    buffer_free(&socket->connection.unsent);
    close(socket->fd);
    free(socket);
}

static void end_lingering(struct tcp *tcp, uint64_t now_ms) {
    for (struct tcp_socket *socket = tcp->lingering, *next; socket && socket->linger_until_ms <= now_ms;
         socket = next) {
        next = socket->next;
        destroy(socket);
    }
}

static void on_linger_timer(uv_timer_t *timer) {
    struct tcp *tcp = timer->data;
    end_lingering(tcp, uv_now(timer->loop));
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

/* The next flush frees it. */
static void drop(struct tcp_socket *socket) {
    socket->has_failed = true;
    if (socket->connection.session) session_drop(socket->connection.session);
}

static void on_failure(struct tcp_socket *socket) {
    (socket->linger_until_ms ? destroy : drop)(socket);
}

/* `size` is a count of bytes, or a negative errno. */
static void note_received(const struct epoll_event *event, const uint8_t *bytes, ssize_t size) {
    struct tcp_socket *socket = event->data.ptr;
    if (size == 0 || (size < 0 && size != -EAGAIN)) {
        on_failure(socket);
        return;
    }
    if (size > 0 && socket->connection.session) session_receive(socket->connection.session, bytes, (size_t)size);
    /* More is waiting, or the end is: it gets its turn after everybody else's. */
    if (size == READ_SIZE || (event->events & ~(uint32_t)(EPOLLIN | EPOLLOUT))) arm(socket, EPOLL_CTL_MOD);
}

static void receive(struct tcp *tcp, const struct epoll_event *events, unsigned count) {
    struct transfer transfers[AT_ONCE];
    for (unsigned i = 0; i < count; i++) {
        const struct tcp_socket *socket = events[i].data.ptr;
        transfers[i] = (struct transfer){socket->fd, tcp->received[i], READ_SIZE};
        __builtin_prefetch(socket->connection.session); /* It arrives while the kernel reads. */
    }
    transfers_receive(tcp->transfers, transfers, count);
    for (unsigned i = 0; i < count; i++) note_received(&events[i], tcp->received[i], transfers[i].result);
}

static void on_ready(uv_poll_t *poll, int status UNUSED, int ready UNUSED) {
    struct tcp *tcp = poll->data;
    struct epoll_event events[EVENTS_AT_ONCE];
    int count = epoll_wait(tcp->epoll, events, EVENTS_AT_ONCE, 0);
    unsigned readable = 0;
    for (int i = 0; i < count; i++) {
        struct tcp_socket *socket = events[i].data.ptr;
        if (events[i].events & EPOLLOUT) list_for_flush(socket);
        if (socket->is_reading && (events[i].events & EPOLLIN))
            events[readable++] = events[i];
        else if (events[i].events & (EPOLLERR | EPOLLHUP))
            on_failure(socket);
    }
    for (unsigned at = 0; at < readable; at += AT_ONCE) receive(tcp, events + at, MIN(readable - at, AT_ONCE));
}

/* `sent` is a count of bytes, or a negative errno. */
static void note_sent(struct tcp_socket *socket, ssize_t sent) {
    if (sent > 0) buffer_consume(&socket->connection.unsent, (size_t)sent);
    if (sent < 0 && sent != -EAGAIN) drop(socket);
    socket->is_listed = false;
    socket->is_blocked = socket->connection.unsent.size > 0;
    if (socket->has_failed)
        destroy(socket);
    else if (socket->is_closed)
        linger(socket);
    else
        watch(socket);
}

void tcp_flush(struct tcp *tcp) {
    while (tcp->written) {
        struct tcp_socket *sockets[AT_ONCE];
        struct transfer transfers[AT_ONCE];
        unsigned count = 0;
        for (; tcp->written && count < AT_ONCE; count++, tcp->written = tcp->written->next_written) {
            const struct buffer *unsent = &tcp->written->connection.unsent;
            sockets[count] = tcp->written;
            transfers[count] = (struct transfer){tcp->written->fd, unsent->data, unsent->size};
        }
        if (!tcp->written) tcp->written_end = &tcp->written;
        transfers_send(tcp->transfers, transfers, count);
        for (unsigned i = 0; i < count; i++) note_sent(sockets[i], transfers[i].result);
    }
}

void tcp_adopt(void *context, int fd, const char *address) {
    static const struct transport transport = {on_write, on_set_reading, on_close};
    struct tcp *tcp = context;
    struct tcp_socket *socket = NEW(struct tcp_socket);
    *socket = (struct tcp_socket){.connection.transport = &transport, .tcp = tcp, .fd = fd, .is_reading = true};
    snprintf(socket->connection.address, sizeof socket->connection.address, "%s", address);
    if (!arm(socket, EPOLL_CTL_ADD)) {
        close(fd);
        free(socket);
        return;
    }
    session_accept(tcp->gateway, &socket->connection);
}

struct tcp *tcp_open(uv_loop_t *loop, struct gateway *gateway, bool use_io_uring) {
    struct tcp *tcp = NEW(struct tcp);
    tcp->gateway = gateway;
    tcp->written_end = &tcp->written;
    uv_timer_init(loop, &tcp->linger_timer);
    tcp->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (uv_poll_init(loop, &tcp->poll, tcp->epoll) != 0) abort();
    tcp->linger_timer.data = tcp->poll.data = tcp;
    uv_poll_start(&tcp->poll, UV_READABLE, on_ready);
    tcp->transfers = transfers_open(use_io_uring);
    return tcp;
}

static void free_tcp(uv_handle_t *timer) {
    free(timer->data);
}

static void on_poll_closed(uv_handle_t *poll) {
    uv_close((uv_handle_t *)&((struct tcp *)poll->data)->linger_timer, free_tcp);
}

void tcp_close(struct tcp *tcp) {
    tcp_flush(tcp);
    end_lingering(tcp, UINT64_MAX);
    transfers_close(tcp->transfers);
    uv_timer_stop(&tcp->linger_timer);
    uv_close((uv_handle_t *)&tcp->poll, on_poll_closed);
    close(tcp->epoll);
}
