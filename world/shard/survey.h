/* world/shard/survey.h: a picture of a whole world, for the admin console. Its size and its cost have a bound, however
 * large or crowded the world is: past that, walls and entities are an even sample. */
#pragma once
#include "world/shard/shard.h"

/* "players" holds [x, y, name], and "others" [x, y, Look.kind]. "walls" holds rows of # and ., of which each character
 * stands for `scale` x `scale` tiles. */
json_t *survey_world(const struct world *world, bool with_walls);
