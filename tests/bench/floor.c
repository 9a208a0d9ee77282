/* tests/bench/floor.c: what the kernel alone charges for a workload. One process with no game and no store reads every
 * request, and each tick makes one write to each player: its Pongs, and a Tick with its ack and NEWS bytes of padding.
 * It uses the cheapest ways known: reads gathered over a few milliseconds, and sends batched through io_uring where
 * that is allowed. It listens on loopback.
 *
 *   floor PORT SIDE NEWS */
#include "common/base.h"
#include "proto/frame.h"

#include "gatehold.pb-c.h"

#include <arpa/inet.h>
#include <errno.h>
#include <liburing.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>
#include <uv.h>

enum { TICK_US = 50000, GATHER_US = 5000, SOCKETS_MAX = 1 << 16, BATCH = 512, READ_SIZE = 16 << 10 };
enum { TAG_ACK = 2 << 3, TAG_PADDING = 15 << 3 | 2 };

struct peer {
    bool playing;
    uint32_t ack;
    struct buffer in, out;
};

struct floor {
    struct peer peers[SOCKETS_MAX]; /* By descriptor. */
    int listener, epoll, highest;
    uint32_t side, news;
    struct io_uring ring;
    bool has_ring;
};

static void watch(struct floor *floor, int fd) {
    epoll_ctl(floor->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.fd = fd}});
    floor->highest = MAX(floor->highest, fd);
}

static void answer(const struct floor *floor, struct peer *peer, const struct frame *frame) {
    if (frame->id == GH__ID__ID_PING) {
        memcpy(frame_append(&peer->out, GH__ID__ID_PONG, frame->seq, frame->size), frame->body, frame->size);
    } else if (frame->id == GH__ID__ID_LOGIN) {
        Gh__Welcome welcome = GH__WELCOME__INIT;
        welcome.width = welcome.height = floor->side;
        welcome.x = welcome.y = floor->side / 2;
        frame_append_message(&peer->out, GH__ID__ID_WELCOME, frame->seq, &welcome.base);
        peer->playing = true;
    } else if (frame->id == GH__ID__ID_LOGOUT) {
        Gh__Error error = GH__ERROR__INIT;
        error.code = GH__CODE__CODE_LOGGED_OUT;
        frame_append_message(&peer->out, GH__ID__ID_ERROR, frame->seq, &error.base);
    }
    peer->ack = frame->seq;
}

static void receive(struct floor *floor, int fd) {
    struct peer *peer = &floor->peers[fd];
    uint8_t bytes[READ_SIZE];
    ssize_t size = recv(fd, bytes, sizeof bytes, 0);
    if (size < 0 && errno == EAGAIN) return;
    if (size <= 0) {
        buffer_free(&peer->in);
        buffer_free(&peer->out);
        peer->playing = false;
        close(fd);
        return;
    }
    buffer_append(&peer->in, bytes, (size_t)size);
    struct span rest = {peer->in.data, peer->in.size};
    for (struct frame frame; frame_take(&rest, LOGIN_MAX, &frame) == FRAME_WHOLE;) answer(floor, peer, &frame);
    buffer_consume(&peer->in, peer->in.size - rest.size);
}

static void read_all(struct floor *floor) {
    struct epoll_event ready[BATCH];
    for (int count = BATCH; count == BATCH;) {
        count = epoll_wait(floor->epoll, ready, BATCH, 0);
        for (int i = 0; i < count; i++) {
            int fd = ready[i].data.fd;
            if (fd != floor->listener) {
                receive(floor, fd);
                continue;
            }
            while ((fd = accept4(floor->listener, NULL, NULL, SOCK_NONBLOCK)) >= 0 && fd < SOCKETS_MAX)
                watch(floor, fd);
        }
    }
}

static void append_tick(const struct floor *floor, struct peer *peer) {
    uint8_t head[2 * (1 + VARINT32_MAX)] = {TAG_ACK};
    uint8_t *end = varint_put(head + 1, peer->ack);
    *end++ = TAG_PADDING;
    size_t size = (size_t)(varint_put(end, floor->news) - head);
    memset(mempcpy(frame_append(&peer->out, GH__ID__ID_TICK, 0, size + floor->news), head, size), 0, floor->news);
}

static void note_sent(struct peer *peer, ssize_t size) {
    if (size > 0) buffer_consume(&peer->out, (size_t)size);
}

static void submit(struct floor *floor) {
    unsigned count = io_uring_sq_ready(&floor->ring);
    if (count) io_uring_submit_and_wait(&floor->ring, count);
    for (struct io_uring_cqe *done; count && io_uring_wait_cqe(&floor->ring, &done) == 0; count--) {
        note_sent(io_uring_cqe_get_data(done), done->res);
        io_uring_cqe_seen(&floor->ring, done);
    }
}

static void write_all(struct floor *floor) {
    for (int fd = 0; fd <= floor->highest; fd++) {
        struct peer *peer = &floor->peers[fd];
        if (peer->playing && floor->news) append_tick(floor, peer);
        if (!peer->out.size) continue;
        if (!floor->has_ring) {
            note_sent(peer, send(fd, peer->out.data, peer->out.size, MSG_NOSIGNAL));
            continue;
        }
        if (!io_uring_sq_space_left(&floor->ring)) submit(floor);
        struct io_uring_sqe *entry = must(io_uring_get_sqe(&floor->ring));
        io_uring_prep_send(entry, fd, peer->out.data, peer->out.size, MSG_NOSIGNAL | MSG_DONTWAIT);
        io_uring_sqe_set_data(entry, peer);
    }
    if (floor->has_ring) submit(floor);
}

int main(int argc, char **argv) {
    static struct floor floor;
    if (argc != 4) return fputs("Usage: floor PORT SIDE NEWS\n", stderr), EXIT_FAILURE;
    const struct sockaddr_in address = {AF_INET, htons((uint16_t)strtoul(argv[1], NULL, 10)), {htonl(INADDR_LOOPBACK)}};
    floor.side = (uint32_t)strtoul(argv[2], NULL, 10);
    floor.news = (uint32_t)strtoul(argv[3], NULL, 10);
    floor.listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    setsockopt(floor.listener, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)); /* Connections inherit it. */
    if (bind(floor.listener, (const struct sockaddr *)&address, sizeof address) < 0 ||
        listen(floor.listener, SOMAXCONN) < 0)
        return perror("floor"), EXIT_FAILURE;
    floor.epoll = epoll_create1(0);
    floor.has_ring = io_uring_queue_init(BATCH, &floor.ring, 0) == 0;
    watch(&floor, floor.listener);
    dprintf(STDOUT_FILENO, "ready, sending %s\n", floor.has_ring ? "through io_uring" : "by plain writes");

    for (uint64_t tick = 0;;) {
        usleep((useconds_t)(GATHER_US - uv_hrtime() / 1000 % GATHER_US));
        read_all(&floor);
        uint64_t now = uv_hrtime() / 1000 / TICK_US;
        if (now != tick) write_all(&floor);
        tick = now;
    }
}
