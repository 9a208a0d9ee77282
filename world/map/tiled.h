/* world/map/tiled.h: reads a map as Tiled saves it, in TMX or JSON. */
#pragma once
#include "world/map/map.h"

/* NULL if the map is refused; the problem then starts with the file and, where there is one, the line. */
struct map *tiled_load(const char *path, struct problem *problem);
