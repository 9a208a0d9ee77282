/* Walks, sight and open tiles, on drawn maps and against plain references on random ones. */
#include "tests/map/fixture.h"
#include "tests/map/reference.h"

#include <math.h>

enum { MAPS = 400, QUESTIONS = 25 };

/* Sides reach past two words of bits. Walls go from specks to blocks, and from none to nearly all. */
static struct map *random_map(struct random *random) {
    uint16_t width = 1 + random_below(random, 150), height = 1 + random_below(random, 150);
    unsigned percent = random_below(random, 2) ? random_below(random, 60) : random_below(random, 6);
    return scattered_map(random, width, height, percent, random_below(random, 2) ? 1 : 20);
}

static enum path_result find(const struct map *map, struct tile from, struct tile to, uint32_t *effort,
                             struct path *path) {
    struct pathfinder *finder = pathfinder_new();
    enum path_result result = path_find(finder, map, from, to, effort, path);
    pathfinder_free(finder);
    return result;
}

START_TEST(a_path_is_legal_and_as_short_as_plain_a_star_finds) {
    struct pathfinder *finder = pathfinder_new();
    struct path path = {0};
    int found = 0, unreachable = 0, given_up = 0;
    for (uint64_t seed = 0; seed < MAPS; seed++) {
        struct random random = {seed};
        struct map *map = random_map(&random);
        struct plain_search *plain = plain_search_new(map);
        for (int i = 0; i < QUESTIONS; i++) {
            struct tile from = map_random_open(map, &random), to = map_random_open(map, &random);
            double shortest = plain_search_length(plain, from, to);
            uint32_t effort = i % 4 ? UINT32_MAX : random_below(&random, 3000);
            enum path_result result = path_find(finder, map, from, to, &effort, &path);
            double length = result == PATH_FOUND ? walked_length(map, &path, from, to) : -1;
            bool right = result == PATH_TOO_COSTLY ? !effort && shortest >= 0 : fabs(length - shortest) < 1e-6;
            ck_assert_msg(right && map_connects(map, from, to) == (shortest >= 0), "seed %d, question %d: %f, not %f",
                          (int)seed, i, length, shortest);
            found += result == PATH_FOUND, unreachable += result == PATH_UNREACHABLE,
                given_up += result == PATH_TOO_COSTLY;
        }
        plain_search_free(plain);
        map_free(map);
    }
    ck_assert(found > MAPS && unreachable > MAPS / 4 && given_up > MAPS / 4);
    path_free(&path);
    pathfinder_free(finder);
}
END_TEST

START_TEST(an_unreachable_goal_costs_no_search_and_keeps_the_old_path) {
    struct map *map = map_of_picture("..#. ..#. ##..");
    struct path path = {0};
    uint32_t effort = 100;
    ck_assert_int_eq(find(map, (struct tile){0, 0}, (struct tile){1, 1}, &effort, &path), PATH_FOUND);
    const struct tile goals[] = {{2, 2}, {2, 0}, {4, 0}, {UINT16_MAX, UINT16_MAX}};
    effort = 100;
    for (size_t i = 0; i < COUNT_OF(goals); i++)
        ck_assert_int_eq(find(map, (struct tile){1, 1}, goals[i], &effort, &path), PATH_UNREACHABLE);
    ck_assert_uint_eq(effort, 100);
    ck_assert_double_eq(walked_length(map, &path, (struct tile){0, 0}, (struct tile){1, 1}), M_SQRT2);
    path_free(&path);
    map_free(map);
}
END_TEST

START_TEST(a_clear_line_is_walked_with_no_effort_left_but_a_detour_is_not) {
    struct map *map = map_of_picture(".... .#.. ....");
    struct path path = {0};
    const struct tile from = {0, 0}, clear[] = {{0, 0}, {1, 0}, {0, 2}, {3, 1}};
    uint32_t effort = 0;
    for (size_t i = 0; i < COUNT_OF(clear); i++) {
        ck_assert_int_eq(find(map, from, clear[i], &effort, &path), PATH_FOUND);
        ck_assert_double_ge(walked_length(map, &path, from, clear[i]), 0);
    }
    ck_assert_int_eq(find(map, from, (struct tile){2, 2}, &effort, &path), PATH_TOO_COSTLY);
    path_free(&path);
    map_free(map);
}
END_TEST

START_TEST(the_longest_winding_walk_is_found) {
    uint8_t *blocked = NEW_ARRAY(uint8_t, (size_t)MAP_SIDE_MAX * MAP_SIDE_MAX);
    for (size_t y = 1; y < MAP_SIDE_MAX; y += 2) memset(blocked + y * MAP_SIDE_MAX + (y % 4 == 3), 1, MAP_SIDE_MAX - 1);
    struct map *map = map_from_grid(MAP_SIDE_MAX, MAP_SIDE_MAX, blocked);
    struct tile from = {0, 0}, to = {0, MAP_SIDE_MAX - 1};
    struct path path = {0};
    uint32_t effort = UINT32_MAX;
    ck_assert_int_eq(find(map, from, to, &effort, &path), PATH_FOUND);
    ck_assert_double_eq(walked_length(map, &path, from, to), MAP_SIDE_MAX * MAP_SIDE_MAX - map->blocked_count - 1);
    path_free(&path);
    map_free(map);
}
END_TEST

/* A segment touches a square of its bounding box if the square's corners are not all on one side of it. */
static bool plainly_in_sight(const struct map *map, struct tile a, struct tile b) {
    int dx = b.x - a.x, dy = b.y - a.y;
    for (int y = MIN(a.y, b.y); y <= MAX(a.y, b.y); y++)
        for (int x = MIN(a.x, b.x); x <= MAX(a.x, b.x); x++)
            if (!map_is_open(map, x, y) && 2 * abs((x - a.x) * dy - (y - a.y) * dx) <= abs(dx) + abs(dy)) return false;
    return true;
}

static int64_t distance_squared(struct tile a, struct tile b) {
    return (int64_t)(a.x - b.x) * (a.x - b.x) + (int64_t)(a.y - b.y) * (a.y - b.y);
}

static bool is_nearest_open(const struct map *map, struct tile near, struct tile found) {
    for (struct tile at = {0, 0}; at.y < map->height; at.y++)
        for (at.x = 0; at.x < map->width; at.x++)
            if (map_is_open(map, at.x, at.y) && distance_squared(at, near) < distance_squared(found, near))
                return false;
    return map_is_open(map, found.x, found.y);
}

START_TEST(sight_and_the_nearest_open_tile_match_brute_force) {
    for (uint64_t seed = 0; seed < MAPS / 2; seed++) {
        struct random random = {seed};
        struct map *map = random_map(&random);
        for (int i = 0; i < QUESTIONS; i++) {
            struct tile a = map_random_open(map, &random),
                        near = {random_below(&random, 160), random_below(&random, 160)};
            struct tile b = {a.x + random_below(&random, 12), abs(a.y + 6 - (int)random_below(&random, 12))};
            bool seen = plainly_in_sight(map, a, b);
            ck_assert_msg(map_in_sight(map, a, b) == seen && map_in_sight(map, b, a) == seen, "seed %d", (int)seed);
            if (!i) near = (struct tile){UINT16_MAX, UINT16_MAX};
            ck_assert_msg(is_nearest_open(map, near, map_nearest_open(map, near)), "seed %d", (int)seed);
        }
        map_free(map);
    }
}
END_TEST

START_TEST(every_open_tile_is_equally_likely_and_no_wall_is_chosen) {
    enum { WIDTH = 130, HEIGHT = 5, TILES = WIDTH * HEIGHT, EACH = 400 };
    struct random random = {1};
    struct map *map = scattered_map(&random, WIDTH, HEIGHT, 250, 40);
    int chosen[TILES] = {0};
    for (uint32_t i = 0; i < (TILES - map->blocked_count) * EACH; i++) {
        struct tile tile = map_random_open(map, &random);
        chosen[tile.y * WIDTH + tile.x]++;
    }
    for (int i = 0; i < TILES; i++) ck_assert(map->blocked[i] ? !chosen[i] : abs(chosen[i] - EACH) < EACH / 4);
    map_free(map);
}
END_TEST

SUITE("paths", a_path_is_legal_and_as_short_as_plain_a_star_finds,
      an_unreachable_goal_costs_no_search_and_keeps_the_old_path,
      a_clear_line_is_walked_with_no_effort_left_but_a_detour_is_not, the_longest_winding_walk_is_found,
      sight_and_the_nearest_open_tile_match_brute_force, every_open_tile_is_equally_likely_and_no_wall_is_chosen)
