/* deploy/cli/scaling.h: the commands that change a running cluster's shape. One runs at a time, each takes one step at
 * a time, and no step leaves players with nowhere to go, so a command that is interrupted leaves a sound cluster. */
#pragma once
#include "deploy/cli/command.h"

command_run drain_run, scale_run, restart_run, rebalance_run;
command_print restart_print, rebalance_print;
