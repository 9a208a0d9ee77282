/* deploy/supervisor/supervisor.h: keeps one machine's cluster running.
 *
 *   CONNECTING --> CLEARING --> STARTING --> RUNNING
 *        `------------+-------------+-----------+--> STOPPING --> SWEEPING --> ENDING
 *
 * It clears away what an earlier run left in Redis, starts the servers, and replaces any child that dies. It stops
 * gateways, shards, login and Redis in that order, so that each still has what it needs to save. While all is well it
 * sleeps. It takes these letters (common/mail.h) addressed to "up":
 *
 *   {"command":"children"}                     answered with {"host":…,"children":[{"role":…,"pid":…,"ready":…}]}
 *   {"command":"spawn","role":"world"}         answered with its "id" once it is ready; never replaced before that
 *   {"command":"spawn","role":"admin"}         the same, and it replaces the old one; no "id" without an admin port
 *   {"command":"retire","host":…,"pid":…}      drains it for good; answered with "retired" once it has gone */
#pragma once
#include "deploy/admin/port/door.h"

/* Returns the exit status, when the last child has gone. `lock` is the claim on the folder. The problem is left as it
 * was if the cause has been logged. */
int supervise(const struct settings *settings, const struct door *door, int lock, struct problem *problem);
