/* gateway/porch.h: every socket between its listener and its session.
 *
 *   accepted --> PROXY header --> first bytes --> its turn --> HTTP, TLS or WebSocket handshake --> a session
 *                (listed proxies)                 (TLS)
 *
 * Plain TCP goes straight from its PROXY header to its transport. The porch has a size, and a share of that for each
 * address. When it is full the oldest leaves, so sockets that say nothing cannot keep a newcomer out. */
#pragma once
#include "common/address.h"
#include "common/settings.h"
#include "gateway/listener.h"

struct arrival;

/* What a listener's sockets are for. One of the two functions takes them over. */
struct entrance {
    struct porch *porch;
    listener_accepted *adopt;
    /* For a transport with a handshake. The arrival stays on the porch until arrival_end(). */
    void (*greet)(void *context, int fd, const char *address, struct arrival *arrival);
    void (*expel)(void *guest); /* Must lead to arrival_end(). */
    void *context;
    bool is_tls;
};

/* NULL if the list of proxies cannot be read. */
struct porch *porch_open(uv_loop_t *loop, const struct settings *settings, struct problem *problem);

/* A listener_accepted, whose context is a struct entrance. */
void porch_accept(void *context, int fd, const char *address);

/* Before the transports. The memory goes once the loop has run. NULL is fine. */
void porch_close(struct porch *porch);

/* Says what to pass to `expel`. */
void arrival_set_guest(struct arrival *arrival, void *guest);

/* It has made a whole HTTP request, and needs no deadline any more. */
void arrival_note_request(struct arrival *arrival);

/* It has become a session, or closed. */
void arrival_end(struct arrival *arrival);
