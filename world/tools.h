/* world/tools.h: what gatehold-world does besides serving, for `gatehold check` and `gatehold new`. Each returns the
 * process's exit status. */
#pragma once
#include <stdbool.h>

/* `path` is a game folder or one map. */
int tool_check(const char *path, bool as_json);

/* The folder must be new or empty. */
int tool_new(const char *folder);
