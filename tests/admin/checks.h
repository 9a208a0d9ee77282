/* tests/admin/checks.h: what the tests of admins' tools share. */
#pragma once
#include "common/mail.h"
#include "tests/support/suite.h"
#include "tests/support/up.h"

/* A game with a bag of three slots. */
extern const char shop_script[];
#define SHOP_GAME \
    { "game.lua", shop_script }

/* A command that must succeed, and its output. */
#define DONE(cluster, ...) succeeded(GATEHOLD(cluster, __VA_ARGS__))
const char *succeeded(struct command command);

/* A command that must fail, and its message. */
#define FAILED(cluster, ...) failed(GATEHOLD(cluster, __VA_ARGS__))
const char *failed(struct command command);

/* The result of a command, which the caller releases. */
#define RESULT(cluster, ...) parsed(DONE(cluster, __VA_ARGS__, "--json"))
json_t *parsed(const char *text);

/* A `gatehold admin` of the test's own. */
struct port {
    struct command command;
    const char *url, *bearer; /* The second is a whole header. */
};

#define PORT(cluster, ...) port_open(cluster, (const char *const[]){__VA_ARGS__, NULL})
struct port port_open(struct cluster *cluster, const char *const *words);
void port_close(struct port *port);

/* What curl got: all headers and the body. The words go to curl. */
#define CURL(cluster, ...) succeeded(command_finish(CURL_SPAWN(cluster, __VA_ARGS__)))
#define CURL_SPAWN(cluster, ...) SPAWN(cluster, "curl", "-q", "-sSi", "--noproxy", "*", __VA_ARGS__)
const char *port_post(const struct port *port, const char *command, const char *arguments);
const char *body_of(const char *response);

/* All that Redis holds, as one text, but for the processes' figures and the sweeper's clock. */
const char *everything_stored(struct cluster *cluster);
