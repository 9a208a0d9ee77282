/* deploy/cli/views.h: the commands that only look: status, sessions, worlds and probe. */
#pragma once
#include "deploy/cli/command.h"

command_run status_run, sessions_run, worlds_run, probe_run;
command_print status_print, sessions_print, worlds_print;
