/* gateway/tcp.h: the plain TCP transport (transport.h). Writing is nearly all that a gateway costs, so each socket
 * gets one write for whatever has gathered, and many sockets' writes, like their reads, share a system call. */
#pragma once
#include "gateway/transport.h"

#include <uv.h>

struct tcp;
struct tcp *tcp_open(uv_loop_t *loop, struct gateway *gateway, bool use_io_uring);

/* A listener_accepted, whose context is the struct tcp. */
void tcp_adopt(void *context, int fd, const char *address);

/* Writes all that has gathered. */
void tcp_flush(struct tcp *tcp);

/* No session may be left. The memory goes once the loop has run. */
void tcp_close(struct tcp *tcp);
