# Tests of world/map.
