/* deploy/cli/game.h: the commands about a game's files. Only shards read those, so each is passed on to one. */
#pragma once
#include "deploy/cli/command.h"

command_run reload_run;
int check_main(int argc, char **argv);
int new_main(int argc, char **argv);
