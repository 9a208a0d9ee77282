/* deploy/admin/moderation.h: the commands that keep order: who may play, who may speak, and what all are told. */
#pragma once
#include "deploy/cli/command.h"

command_run kick_run, ban_run, unban_run, mute_run, unmute_run, announce_run, maintenance_run, staff_run;
