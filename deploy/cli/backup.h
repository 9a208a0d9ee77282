/* deploy/cli/backup.h: `gatehold backup` and `restore`.
 *
 * A backup is an RDB file, taken at one instant as a replica would take it. Its database 0 has the cluster's keys,
 * with every session ended, and nobody else's. Database 1 has the hash "gatehold-backup": format, prefix and time. */
#pragma once
#include "deploy/cli/command.h"

command_run backup_run, restore_run;
