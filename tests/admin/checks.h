/* tests/admin/checks.h: what the tests of admins' tools share. */
#pragma once
#include "common/mail.h"
#include "tests/support/player.h"
#include "tests/support/suite.h"

/* A command that must succeed, and its output. */
#define DONE(cluster, ...) succeeded(GATEHOLD(cluster, __VA_ARGS__))
const char *succeeded(struct command command);

/* A command that must fail, and its message. */
#define FAILED(cluster, ...) failed(GATEHOLD(cluster, __VA_ARGS__))
const char *failed(struct command command);

/* The result of a command, which the caller releases. */
#define RESULT(cluster, ...) parsed(DONE(cluster, __VA_ARGS__, "--json"))
json_t *parsed(const char *text);

/* All that Redis holds, as one text, but for the processes' own changing figures. */
const char *everything_stored(struct cluster *cluster);
