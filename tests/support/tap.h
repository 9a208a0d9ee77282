/* tests/support/tap.h: sits on the connections of one of a test's servers, so that the test can cut them. The server
 * gets a folder of its own, whose sockets are the tap's, and a thread passes the bytes on. */
#pragma once
#include "tests/support/cluster.h"

enum tap_line {
    TAP_REDIS = 1, /* From the server to Redis. */
    TAP_LINKS = 2, /* From the gateways to the server. */
};

/* Before the server starts; it lasts through restarts. Close it when the server has stopped. */
struct tap *tap_open(struct server *server);
void tap_close(struct tap *tap);

/* Nothing passes on these lines until the next call, and nothing is closed. */
void tap_hold(struct tap *tap, unsigned lines);

/* Closes them, losing what was on the way. Either side may connect again. */
void tap_cut(struct tap *tap, unsigned lines);
