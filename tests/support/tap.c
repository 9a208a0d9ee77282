#include "tests/support/tap.h"

#include <errno.h>
#include <glob.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { LISTENERS = 2, PIPES_MAX = 64, CHUNK = 64 << 10, LOOK_EVERY_MS = 20 };

/* One direction of a connection. The other is its neighbour, at index ^ 1. */
struct pipe {
    int from;
    enum tap_line line; /* 0 while it is unused. */
    size_t start, end;
    uint8_t bytes[CHUNK];
};

struct tap {
    pthread_t thread;
    atomic_uint held, to_cut;
    atomic_bool is_closing;
    const char *folder;
    struct listener {
        int fd;
        struct sockaddr_un own, target;
    } listeners[LISTENERS]; /* In the order of enum tap_line. */
    struct pipe pipes[PIPES_MAX];
};

static struct sockaddr_un address_of(const char *path, const char *ending) {
    struct sockaddr_un address = {AF_UNIX};
    if (snprintf(address.sun_path, sizeof address.sun_path, "%s%s", path, ending) >= (int)sizeof address.sun_path)
        abort();
    return address;
}

static int new_socket(void) {
    return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static void listen_at(struct listener *listener, struct sockaddr_un own, struct sockaddr_un target) {
    *listener = (struct listener){new_socket(), own, target};
    if (bind(listener->fd, (struct sockaddr *)&own, sizeof own) || listen(listener->fd, PIPES_MAX)) abort();
}

/* A server binds its link socket before it reaches for Redis, so no gateway has heard of it yet. */
static void take_over_link_socket(struct tap *tap) {
    struct listener *listener = &tap->listeners[1];
    glob_t found = {0};
    glob(address_of(tap->folder, "/links/*.sock").sun_path, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        if (strcmp(found.gl_pathv[i], listener->own.sun_path) == 0) continue;
        struct sockaddr_un moved = address_of(found.gl_pathv[i], ".real");
        if (rename(found.gl_pathv[i], moved.sun_path)) continue;
        if (listener->fd >= 0) close(listener->fd);
        unlink(listener->own.sun_path);
        listen_at(listener, address_of(found.gl_pathv[i], ""), moved);
        break;
    }
    globfree(&found);
}

static void admit(struct tap *tap, int index) {
    const struct listener *listener = &tap->listeners[index];
    int near = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK), free_at = 0;
    if (near < 0) return;
    int far = new_socket();
    while (free_at < PIPES_MAX && tap->pipes[free_at].line) free_at += 2;
    if (free_at == PIPES_MAX || connect(far, (const struct sockaddr *)&listener->target, sizeof listener->target)) {
        close(near);
        close(far);
        return;
    }
    for (int side = 0; side < 2; side++) {
        struct pipe *pipe = &tap->pipes[free_at + side];
        pipe->from = side ? far : near;
        pipe->line = 1 << index;
        pipe->start = pipe->end = 0;
    }
    if (index == 0) take_over_link_socket(tap);
}

static void hang_up(struct tap *tap, int index) {
    for (int each = index & ~1; each <= (index | 1); each++) {
        close(tap->pipes[each].from);
        tap->pipes[each].line = 0;
    }
}

/* False if either end has gone. */
static bool pass_on(struct pipe *pipe, int to) {
    if (pipe->start == pipe->end) {
        ssize_t got = read(pipe->from, pipe->bytes, CHUNK);
        if (got <= 0) return got < 0 && errno == EAGAIN;
        pipe->start = 0;
        pipe->end = (size_t)got;
    }
    ssize_t sent = send(to, pipe->bytes + pipe->start, pipe->end - pipe->start, MSG_NOSIGNAL);
    if (sent > 0) pipe->start += (size_t)sent;
    return sent > 0 || errno == EAGAIN;
}

static void serve_once(struct tap *tap) {
    struct pollfd waits[PIPES_MAX + LISTENERS];
    unsigned held = tap->held, to_cut = tap->to_cut;
    for (int i = 0; i < PIPES_MAX; i++) {
        const struct pipe *pipe = &tap->pipes[i];
        if (pipe->line & to_cut) hang_up(tap, i);
        waits[i] = pipe->start < pipe->end ? (struct pollfd){tap->pipes[i ^ 1].from, POLLOUT}
                                           : (struct pollfd){pipe->from, POLLIN};
        if (!pipe->line || (pipe->line & held)) waits[i].fd = -1;
    }
    tap->to_cut &= ~to_cut;
    for (int i = 0; i < LISTENERS; i++) waits[PIPES_MAX + i] = (struct pollfd){tap->listeners[i].fd, POLLIN};
    if (poll(waits, COUNT_OF(waits), LOOK_EVERY_MS) <= 0) return;
    for (int i = 0; i < PIPES_MAX; i++)
        if (waits[i].revents && (tap->pipes[i].line & ~tap->held) && !pass_on(&tap->pipes[i], tap->pipes[i ^ 1].from))
            hang_up(tap, i);
    for (int i = 0; i < LISTENERS; i++)
        if (waits[PIPES_MAX + i].revents) admit(tap, i);
}

static void *serve(void *context) {
    struct tap *tap = context;
    while (!tap->is_closing) serve_once(tap);
    for (int i = 0; i < PIPES_MAX; i++)
        if (tap->pipes[i].line) hang_up(tap, i);
    for (int i = 0; i < LISTENERS; i++)
        if (tap->listeners[i].fd >= 0) close(tap->listeners[i].fd);
    return NULL;
}

struct tap *tap_open(struct server *server) {
    struct cluster *cluster = server->cluster;
    struct tap *tap = NEW(struct tap);
    tap->folder = TEXT(cluster, "%s.tap", server->log);
    ck_assert_int_eq(mkdir(tap->folder, S_IRWXU), 0);
    const char **setting = server->settings;
    while (*setting) setting++;
    *setting = TEXT(cluster, "dir=%s", tap->folder);
    listen_at(&tap->listeners[0], address_of(tap->folder, "/redis.sock"), address_of(cluster->dir, "/redis.sock"));
    tap->listeners[1].fd = -1;
    ck_assert_int_eq(pthread_create(&tap->thread, NULL, serve, tap), 0);
    return tap;
}

void tap_close(struct tap *tap) {
    tap->is_closing = true;
    pthread_join(tap->thread, NULL);
    free(tap);
}

void tap_hold(struct tap *tap, unsigned lines) {
    tap->held = lines;
}

void tap_cut(struct tap *tap, unsigned lines) {
    tap->to_cut |= lines;
    while (tap->to_cut) usleep(1000);
}
