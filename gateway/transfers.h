/* gateway/transfers.h: reads or writes many sockets at once, without blocking: in one system call through io_uring
 * where that is allowed, and in one each where it is not. */
#pragma once
#include "common/base.h"

#include <sys/types.h>

enum { TRANSFERS_MAX = 128 };

struct transfer {
    int fd;
    uint8_t *bytes;
    size_t size;
    ssize_t result; /* A count of bytes, or a negative errno. */
};

struct transfers;
struct transfers *transfers_open(bool use_io_uring);
void transfers_close(struct transfers *transfers);

void transfers_send(struct transfers *transfers, struct transfer *list, unsigned count);
void transfers_receive(struct transfers *transfers, struct transfer *list, unsigned count);
