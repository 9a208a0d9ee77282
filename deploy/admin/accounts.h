/* deploy/admin/accounts.h: the commands for what an account's owner may ask: a new password, a copy of all that is
 * stored, and deletion. */
#pragma once
#include "deploy/cli/command.h"

command_run password_run, export_run, delete_run;
bool password_prompt(json_t *arguments, struct admin *admin, struct problem *problem);
bool delete_prompt(json_t *arguments, struct admin *admin, struct problem *problem);
