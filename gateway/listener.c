#include "gateway/listener.h"

#include "common/address.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

enum { BACKLOG = 8192, ACCEPTED_AT_ONCE = 256, REST_MS = 50, DESCRIPTORS_OURS = 64, SEND_BUFFER = 64 << 10 };

struct listener {
    uv_poll_t poll;
    uv_timer_t rest;
    int fd, fd_max;
    listener_accepted *accepted;
    void *context;
};

static void on_readable(uv_poll_t *poll, int status, int events);

static void on_rested(uv_timer_t *timer) {
    struct listener *listener = timer->data;
    uv_poll_start(&listener->poll, UV_READABLE, on_readable);
}

static struct address address_of_peer(const struct sockaddr_storage *from) {
    return from->ss_family == AF_INET6 ? address_of(AF_INET6, &((const struct sockaddr_in6 *)from)->sin6_addr)
                                       : address_of(AF_INET, &((const struct sockaddr_in *)from)->sin_addr);
}

static void on_readable(uv_poll_t *poll, int status UNUSED, int events UNUSED) {
    struct listener *listener = poll->data;
    for (int i = 0; i < ACCEPTED_AT_ONCE; i++) {
        struct sockaddr_storage from = {0};
        int fd =
            accept4(listener->fd, (struct sockaddr *)&from, &(socklen_t){sizeof from}, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd < 0 && (errno == EAGAIN || errno == ECONNABORTED)) return;
        if (fd >= 0) listener->accepted(listener->context, fd, address_of_peer(&from).text);
        /* The lowest free descriptor is the one given, so a high one means that few are left. */
        if (fd < 0 || fd >= listener->fd_max) {
            uv_poll_stop(poll);
            uv_timer_start(&listener->rest, on_rested, REST_MS, 0);
            return;
        }
    }
}

static void set_option(int fd, int level, int option, int value) {
    setsockopt(fd, level, option, &value, sizeof value);
}

static int open_socket(const char *address, uint32_t port, struct problem *problem) {
    struct sockaddr_storage at = {0};
    if (uv_ip4_addr(address, (int)port, (struct sockaddr_in *)&at) != 0 &&
        uv_ip6_addr(address, (int)port, (struct sockaddr_in6 *)&at) != 0) {
        fail(problem, "listen is an IP address such as 127.0.0.1, 0.0.0.0 or ::, not \"%s\"", address);
        return -1;
    }
    int fd = socket(at.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0) {
        set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
        set_option(fd, SOL_SOCKET, SO_REUSEPORT, 1);
        if (at.ss_family == AF_INET6) set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
        /* Accepted sockets inherit these. Left alone, the kernel holds megabytes for a client that does not read. */
        set_option(fd, SOL_SOCKET, SO_SNDBUF, SEND_BUFFER);
        set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
        if (bind(fd, (struct sockaddr *)&at, sizeof at) == 0 && listen(fd, BACKLOG) == 0) return fd;
    }
    fail(problem, "cannot listen on %s port %u: %s", address, port, strerror(errno));
    if (fd >= 0) close(fd);
    return -1;
}

struct listener *listener_open(uv_loop_t *loop, const char *address, uint32_t port, listener_accepted *accepted,
                               void *context, struct problem *problem) {
    int fd = open_socket(address, port, problem);
    if (fd < 0) return NULL;
    struct listener *listener = NEW(struct listener);
    *listener = (struct listener){
        .fd = fd, .fd_max = getdtablesize() - DESCRIPTORS_OURS, .accepted = accepted, .context = context};
    uv_poll_init(loop, &listener->poll, fd);
    uv_timer_init(loop, &listener->rest);
    listener->poll.data = listener->rest.data = listener;
    uv_poll_start(&listener->poll, UV_READABLE, on_readable);
    return listener;
}

static void on_rest_closed(uv_handle_t *rest) {
    free(rest->data);
}

static void on_poll_closed(uv_handle_t *poll) {
    uv_close((uv_handle_t *)&((struct listener *)poll->data)->rest, on_rest_closed);
}

void listener_close(struct listener *listener) {
    if (!listener) return;
    uv_timer_stop(&listener->rest);
    uv_close((uv_handle_t *)&listener->poll, on_poll_closed);
    close(listener->fd);
}
