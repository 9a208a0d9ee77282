/* Other people's maps and path benchmarks, which are not ours to ship. Skipped where PUBLIC_MAPS is absent. */
#include "tests/map/reference.h"
#include "tests/support/suite.h"
#include "world/map/tiled.h"

#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

enum { EXIT_SKIPPED = 77 };

static void check_row(char *row) {
    char *path = text_format(PUBLIC_MAPS "/%s", strsep(&row, "\t")), *form = strrchr(row, '\t');
    struct problem problem = {0};
    struct map *map = tiled_load(path, &problem);
    if (!strncmp(row, "refused", 7)) {
        ck_assert_msg(!map, "%s was accepted", path);
        ck_assert_ptr_nonnull(strstr(problem.text, strstr(form, "hexagonal") ? "is hexagonal" : "is staggered"));
    } else {
        ck_assert_msg(map, "%s", problem.text);
        *form = 0;
        char *found = text_format("%u\t%u\t%u\t%08lx", map->width, map->height, map->blocked_count,
                                  crc32(0, map->blocked, map->width * map->height));
        ck_assert_msg(!strcmp(found, row), "%s gave %s, not %s", path, found, row);
        free(found);
    }
    map_free(map);
    free(path);
}

START_TEST(every_public_map_gives_its_expected_grid) {
    FILE *table = fopen(PUBLIC_MAPS "/expected.tsv", "re");
    ck_assert_ptr_nonnull(table);
    char row[512];
    int rows = 0;
    while (fgets(row, sizeof row, table))
        if (rows++) check_row(row);
    ck_assert_int_gt(rows, 1);
    fclose(table);
}
END_TEST

static void check_journeys(const char *map_path) {
    size_t count = 0;
    struct map *map = moving_ai_map(map_path);
    struct journey *journeys = moving_ai_journeys(map_path, &count);
    ck_assert(map && journeys);
    struct pathfinder *finder = pathfinder_new();
    struct path path = {0};
    for (const struct journey *journey = journeys; journey < journeys + count; journey++) {
        uint32_t effort = UINT32_MAX;
        ck_assert_int_eq(path_find(finder, map, journey->from, journey->to, &effort, &path), PATH_FOUND);
        ck_assert_double_eq_tol(walked_length(map, &path, journey->from, journey->to), journey->length, 0.01);
    }
    path_free(&path);
    pathfinder_free(finder);
    free(journeys);
    map_free(map);
}

START_TEST(every_published_journey_has_its_published_length) {
    check_journeys(PUBLIC_MAPS "/paths/arena.map");
    check_journeys(PUBLIC_MAPS "/paths/den520d.map");
}
END_TEST

int main(void) {
    if (access(PUBLIC_MAPS "/expected.tsv", R_OK)) {
        puts("Skipped: no public maps at " PUBLIC_MAPS);
        return EXIT_SKIPPED;
    }
    const TTest *const tests[] = {every_public_map_gives_its_expected_grid,
                                  every_published_journey_has_its_published_length};
    return suite_run("public maps", tests, COUNT_OF(tests));
}
