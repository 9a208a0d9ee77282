/* deploy/cli/keygen.h: `gatehold keygen`, which makes the key of a cluster on several machines. */
#pragma once
#include "deploy/cli/command.h"

command_run keygen_run;
