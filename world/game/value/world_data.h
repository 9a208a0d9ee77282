/* world/game/value/world_data.h: takes back what a refused write had changed in world.data, so that a stake which
 * returns to its owner does not also stay in the pot.
 *
 * It goes by top-level field. One that a handler which was not refused has changed since is left as it is. */
#pragma once
#include "world/game/value/transaction.h"

/* The action for a transaction that turned `before`, which may be NULL, into `after`. */
struct action world_data_undoing(json_t *before, json_t *after);
