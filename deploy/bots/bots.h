/* deploy/bots/bots.h: `gatehold bots`. docs/bots.md says what it does and reports. */
#pragma once

/* argv[0] is the command's name. Returns the exit status. */
int bots_command(int argc, char **argv);
