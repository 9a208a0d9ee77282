/* deploy/admin/history.h: the commands that read the past: the ledger and the events (common/functions/history.lua).
 * Results are oldest first, and a row's id is a cursor. */
#pragma once
#include "deploy/cli/command.h"

command_run history_run, events_run;
command_print history_print, events_print;

/* Adds all of a character's "ledger" and "events" to an object. */
bool history_add_all(json_t *object, struct admin *admin, uint64_t dbid, struct problem *problem);
