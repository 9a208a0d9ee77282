/* gateway/listener.h: a listening socket, which the gateways of one host share, and which hands on what it accepts. */
#pragma once
#include "common/base.h"

#include <uv.h>

/* Descriptors that no client gets: links, Redis, files, and clients who are being told that the server is full. */
enum { DESCRIPTORS_KEPT = 192 };

/* Takes over a non-blocking socket. */
typedef void listener_accepted(void *context, int fd, const char *address);

struct listener;
struct listener *listener_open(uv_loop_t *loop, const char *address, uint32_t port, listener_accepted *accepted,
                               void *context, struct problem *problem);

/* NULL is fine. The memory goes once the loop has run. */
void listener_close(struct listener *listener);
