/* deploy/admin/port/http.h: carries the admin port's requests (api.h), one to a connection, through libwebsockets.
 * Each command has a thread of its own, so a slow one holds up no other. */
#pragma once
#include "deploy/admin/port/api.h"

/* Serves until `stop` is readable. False if it cannot start. It ends the process if a command is still running then:
 * every command can be cut off, as by Ctrl-C. */
bool http_serve(const struct api *api, int listener, int stop, struct problem *problem);
