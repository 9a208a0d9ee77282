#include "gateway/transfers.h"

#include <errno.h>
#include <liburing.h>

enum { FLAGS = MSG_NOSIGNAL | MSG_DONTWAIT };

struct transfers {
    bool has_ring;
    struct io_uring ring;
};

struct transfers *transfers_open(bool use_io_uring) {
    struct transfers *transfers = NEW(struct transfers);
    /* Containers often forbid it, and kernels before 6.1 lack these flags. */
    unsigned flags = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN | IORING_SETUP_SUBMIT_ALL;
    transfers->has_ring = use_io_uring && io_uring_queue_init(TRANSFERS_MAX, &transfers->ring, flags) == 0;
    return transfers;
}

void transfers_close(struct transfers *transfers) {
    if (transfers->has_ring) io_uring_queue_exit(&transfers->ring);
    free(transfers);
}

static void run_together(struct io_uring *ring, bool sends, struct transfer *list, unsigned count) {
    for (struct transfer *one = list; one < list + count; one++) {
        struct io_uring_sqe *entry = io_uring_get_sqe(ring);
        if (sends)
            io_uring_prep_send(entry, one->fd, one->bytes, one->size, FLAGS);
        else
            io_uring_prep_recv(entry, one->fd, one->bytes, one->size, MSG_DONTWAIT);
        io_uring_sqe_set_data(entry, one);
    }
    while (io_uring_cq_ready(ring) < count) io_uring_submit_and_wait(ring, count);
    unsigned head;
    struct io_uring_cqe *done;
    io_uring_for_each_cqe (ring, head, done) {
        ((struct transfer *)io_uring_cqe_get_data(done))->result = done->res;
    }
    io_uring_cq_advance(ring, count);
}

static void run(struct transfers *transfers, bool sends, struct transfer *list, unsigned count) {
    if (transfers->has_ring) {
        run_together(&transfers->ring, sends, list, count);
        return;
    }
    for (struct transfer *one = list; one < list + count; one++) {
        one->result =
            sends ? send(one->fd, one->bytes, one->size, FLAGS) : recv(one->fd, one->bytes, one->size, MSG_DONTWAIT);
        if (one->result < 0) one->result = -errno;
    }
}

void transfers_send(struct transfers *transfers, struct transfer *list, unsigned count) {
    run(transfers, true, list, count);
}

void transfers_receive(struct transfers *transfers, struct transfer *list, unsigned count) {
    run(transfers, false, list, count);
}
