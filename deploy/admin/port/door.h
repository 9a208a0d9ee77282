/* deploy/admin/port/door.h: the admin port's listening socket and its token. `up` opens them itself and hands the
 * socket to `gatehold admin`, so the link that it prints is good at once, and stays good when that child is replaced.
 */
#pragma once
#include "common/settings.h"

struct door {
    int socket; /* -1 if the settings ask for no admin port. */
    uint16_t port;
    char *token;
};

/* `handed` is a socket that listens already, or 0. Close the door whether or not this succeeds. */
bool door_open(struct door *door, const struct settings *settings, int handed, struct problem *problem);
void door_close(struct door *door);

/* How a link names the address that is listened on. The caller frees it. */
char *link_host(const char *listening);

/* The console's address, which the caller frees. A token that came from the settings is never shown. */
char *door_link(const struct door *door, const struct settings *settings, bool with_token);
