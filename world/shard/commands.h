/* world/shard/commands.h: the letters (common/mail.h) that a shard answers, whatever its game. */
#pragma once
#include "world/shard/shard.h"

/* False if there is no such command. */
bool commands_run(struct shard *shard, const char *command, json_t *letter);
