#include "world/tools.h"

#include "common/install.h"
#include "common/text.h"
#include "world/game/content/content.h"
#include "world/map/tiled.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>
#include <uv.h>

static int complain(const struct problem *problem, bool as_json) {
    struct buffer text = {0};
    text_append_printable(&text, problem->text);
    fprintf(stderr, "%s\n", (char *)text.data);
    if (as_json) {
        json_t *report = json_pack("{ss}", "error", (char *)text.data);
        json_dumpf(report, stdout, JSON_COMPACT);
        putchar('\n');
        json_decref(report);
    }
    buffer_free(&text);
    return EXIT_FAILURE;
}

static json_t *describe_map(const struct map *map) {
    return json_pack("{sisisi}", "width", map->width, "height", map->height, "blocked", (int)map->blocked_count);
}

static json_t *check_map(const char *path, struct buffer *summary, struct problem *problem) {
    struct map *map = tiled_load(path, problem);
    if (!map) return NULL;
    json_t *report = describe_map(map);
    buffer_printf(summary, "%u x %u tiles, %u blocked", map->width, map->height, map->blocked_count);
    map_free(map);
    return report;
}

static json_t *check_game(const char *folder, struct buffer *summary, struct problem *problem) {
    static const struct {
        enum definition_kind kind;
        const char *plural;
    } counted[] = {{DEFINE_ITEM, "items"}, {DEFINE_SKILL, "skills"}, {DEFINE_MONSTER, "monsters"},
                   {DEFINE_NPC, "npcs"},   {DEFINE_QUEST, "quests"}, {DEFINE_MESSAGE, "messages"}};
    struct content *content = content_load(folder, problem);
    if (!content) return NULL;
    json_t *maps = must(json_object()), *report = json_pack("{ssso}", "entry", content->entry->is.key, "maps", maps);
    EACH_DEFINITION (const struct place, place, content, DEFINE_MAP)
        json_object_set_new(maps, place->is.key, describe_map(place->map));
    buffer_printf(summary, "%zu map%s", json_object_size(maps), json_object_size(maps) == 1 ? "" : "s");
    for (size_t i = 0; i < COUNT_OF(counted); i++) {
        unsigned count =
            HASH_COUNT(content->defined[counted[i].kind]) - (counted[i].kind == DEFINE_ITEM && content->experience);
        json_object_set_new(report, counted[i].plural, json_integer(count));
        if (count)
            buffer_printf(summary, ", %u %s%s", count, definition_kind_name(counted[i].kind), count == 1 ? "" : "s");
    }
    json_t *warnings = must(json_array());
    json_object_set_new(report, "warnings", warnings);
    EACH (const char *, warning, &content->warnings) {
        fprintf(stderr, "warning: %s\n", *warning);
        json_array_append_new(warnings, json_string(*warning));
    }
    content_free(content);
    return report;
}

int tool_check(const char *path, bool as_json) {
    struct problem problem;
    struct buffer summary = {0};
    struct stat status;
    char *copy = must(strdup(path));
    const char *dot = strrchr(path, '.');
    bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode),
         is_script = dot && strcasecmp(dot, ".lua") == 0;
    json_t *report = is_folder || is_script ? check_game(is_folder ? path : dirname(copy), &summary, &problem)
                                            : check_map(path, &summary, &problem);
    free(copy);
    if (!report) return complain(&problem, as_json);
    if (as_json)
        json_dumpf(report, stdout, JSON_COMPACT);
    else
        printf("%s is fine: %s.", path, (char *)summary.data);
    putchar('\n');
    json_decref(report);
    buffer_free(&summary);
    return EXIT_SUCCESS;
}

static int is_entry(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static bool copy_tree(const char *from, const char *to, struct problem *problem) { // NOLINT(misc-no-recursion)
    struct dirent **entries = NULL;
    int count = scandir(from, &entries, is_entry, alphasort);
    if (count < 0 && errno == ENOTDIR) {
        uv_fs_t request;
        int error = uv_fs_copyfile(NULL, &request, from, to, UV_FS_COPYFILE_EXCL, NULL);
        uv_fs_req_cleanup(&request);
        return !error || fail(problem, "cannot write %s: %s", to, uv_strerror(error));
    }
    bool is_copied = count >= 0 || fail(problem, "cannot read %s: %s", from, strerror(errno));
    if (is_copied && mkdir(to, 0777) && errno != EEXIST)
        is_copied = fail(problem, "cannot make %s: %s", to, strerror(errno));
    for (int i = 0; i < count; i++) {
        char *source = text_format("%s/%s", from, entries[i]->d_name),
             *target = text_format("%s/%s", to, entries[i]->d_name);
        is_copied = is_copied && copy_tree(source, target, problem);
        free(source);
        free(target);
        free(entries[i]);
    }
    free(entries);
    return is_copied;
}

static void make_parents(const char *folder) {
    char *path = must(strdup(folder));
    for (char *slash = path; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0777); /* If it fails, so will the folder itself, which is then reported. */
    }
    free(path);
}

int tool_new(const char *folder) {
    struct problem problem;
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_entry, NULL);
    for (int i = 0; i < count; i++) free(entries[i]);
    free(entries);
    char *template = install_find("template", "world/template");
    make_parents(folder);
    bool is_made = count > 0 ? fail(&problem, "%s is not empty, and is left as it is. Name a new folder.", folder)
                             : copy_tree(template, folder, &problem);
    free(template);
    if (!is_made) return complain(&problem, false);
    printf(
        "Made a game in %s. Its rules are in game.lua, and its map opens in Tiled.\nPlay it: gatehold up --game %s\n",
        folder, folder);
    return EXIT_SUCCESS;
}
