/* Runs docs/recipes.md: each line after "$ " must print what the page shows under it. */
#include "proto/buffer.h"
#include "tests/admin/checks.h"

#include <fnmatch.h>

static void append_pattern(struct buffer *pattern, const char *line) {
    static const char varies[] = "…";
    for (const char *at; (at = strstr(line, varies)); line = at + strlen(varies))
        buffer_printf(pattern, "%.*s*", (int)(at - line), line);
    buffer_printf(pattern, "%s\n", line);
}

static void check_recipe(struct cluster *cluster, const char *function, const char *recipe, const char *pattern) {
    const char *out =
        succeeded(RUN(cluster, "bash", "-c", TEXT(cluster, "DIR=$0; %s; %s", function, recipe), cluster->dir));
    ck_assert_msg(fnmatch(pattern, out, 0) == 0 && !strstr(out, "ERR") && !strstr(out, "WRONGTYPE") && *out != '\n',
                  "%s printed:\n%.1000s", recipe, out);
}

START_TEST(every_recipe_prints_what_the_page_shows) {
    struct cluster *cluster = CLUSTER(.files = {SHOP_GAME});
    LOGIN(cluster, .account = "Mira", .create = true);
    LOGIN(cluster, .account = "Bo", .create = true);
    DONE(cluster, "grant", "Mira", "gold", "25", "--key", "purchase-1");
    AWAIT(cluster, redis_number(cluster, "XLEN gh:ledger"));
    DONE(cluster, "mute", "Bo");

    char *page = file_text(SOURCE_DIR "/docs/recipes.md"), *rest = page;
    const char *function = "", *recipe = NULL;
    struct buffer pattern = {0};
    int count = 0;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        bool is_recipe = strncmp(line, "$ ", 2) == 0;
        if (strncmp(line, "r() ", strlen("r() ")) == 0) function = line;
        if (recipe && !is_recipe && strcmp(line, "```") != 0) {
            append_pattern(&pattern, line);
            continue;
        }
        if (recipe) check_recipe(cluster, function, recipe, (const char *)pattern.data);
        count += is_recipe;
        recipe = is_recipe ? line + 2 : NULL;
        pattern.size = 0;
    }
    ck_assert_int_gt(count, 0);
    buffer_free(&pattern);
    free(page);
    cluster_end(cluster);
}
END_TEST

SUITE("recipes", every_recipe_prints_what_the_page_shows)
