/* deploy/admin/map.h: `gatehold map`, a picture of one world as its shard has it (world/shard/survey.h). */
#pragma once
#include "deploy/cli/command.h"

command_run map_run;
command_print map_print;
