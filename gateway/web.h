/* gateway/web.h: the transports that libwebsockets carries (transport.h): WebSocket, with or without TLS, and TCP with
 * TLS. The web port's plain HTTP is site.h's.
 *
 * The library shakes hands and parses all that comes in. Its way to send is to ask for a callback, which costs two
 * changes of the poll set and a round of the loop, so sessions' bytes are framed, sealed and sent here, in batches as
 * over plain TCP. Only a full socket waits for a callback. */
#pragma once
#include "gateway/gateway.h"
#include "gateway/porch.h"

struct web;

/* Close and free `*web` whether or not this succeeds. */
bool web_open(struct web **web, uv_loop_t *loop, struct gateway *gateway, struct problem *problem);

struct entrance web_entrance_for_http(struct web *web, struct porch *porch);
struct entrance web_entrance_for_tls(struct web *web, struct porch *porch);

/* Writes all that has gathered. */
void web_flush(struct web *web);

/* No session may be left. Free it once the loop has run. NULL is fine for both. */
void web_close(struct web *web);
void web_free(struct web *web);
