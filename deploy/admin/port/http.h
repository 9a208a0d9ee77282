/* deploy/admin/port/http.h: carries the admin port's requests (api.h), one to a connection, through libwebsockets.
 * Each command has a thread of its own, so a slow one holds up no other. */
#pragma once
#include "deploy/admin/port/api.h"

/* Logs `greeting` once it serves. False if it cannot start. `signals` is a signalfd: after SIGQUIT it takes no new
 * connection, and returns when the last has had its answer. After any other it stops at once, and ends the process if
 * a command is still running: every command can be cut off, as by Ctrl-C. */
bool http_serve(const struct api *api, int listener, int signals, const char *greeting, struct problem *problem);
