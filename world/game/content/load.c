/* From a folder to its content: the maps, then the script, then the checks that need both. */
#include "common/text.h"
#include "world/game/content/content.h"
#include "world/map/tiled.h"
#include "world/script/script.h"

#include <dirent.h>
#include <errno.h>

static int is_map_file(const struct dirent *entry) {
    const char *dot = strrchr(entry->d_name, '.');
    return dot && entry->d_name[0] != '.' &&
           (strcasecmp(dot, ".tmx") == 0 || strcasecmp(dot, ".tmj") == 0 || strcasecmp(dot, ".json") == 0);
}

static int is_script_file(const struct dirent *entry) {
    return strcasecmp(entry->d_name, "game.lua") == 0;
}

/* Such as main.lua or game.lua.txt. Editors' stubs and hidden files are not meant to run. */
static int is_like_a_script(const struct dirent *entry) {
    return entry->d_name[0] != '.' && strcasestr(entry->d_name, ".lua") && !strcasestr(entry->d_name, ".d.lua");
}

static bool add_map(struct content *content, const char *folder, const char *file, struct problem *problem) {
    const char *path = content_keep(content, text_format("%s/%s", folder, file));
    const char *key = content_keep(content, must(strndup(file, (size_t)(strrchr(file, '.') - file))));
    const struct place *twin = content_find(content, DEFINE_MAP, key);
    if (twin) return fail(problem, "%s: %s is the map \"%s\" already", path, twin->map->path, key);
    if (!text_is_valid((const uint8_t *)key, strlen(key))) return fail(problem, "%s: its name is not UTF-8", path);
    struct place *place = content_define(content, DEFINE_MAP, key);
    place->map = tiled_load(path, problem);
    if (!place->map) return false;
    if (place->map->blocked_count == (uint32_t)place->map->width * place->map->height)
        return fail(problem, "%s: no tile is open", path);
    terrain_pack(place);
    return true;
}

static bool load_maps(struct content *content, struct problem *problem) {
    const char *folder = content_keep(content, text_format("%s/maps", content->folder));
    struct dirent **files = NULL;
    int count = scandir(folder, &files, is_map_file, alphasort);
    bool loaded = count > 0 || fail(problem, "%s: %s", folder, count ? strerror(errno) : "no map is in it");
    for (int i = 0; i < count; i++) {
        loaded = loaded && add_map(content, folder, files[i]->d_name, problem);
        free(files[i]);
    }
    free(files);
    return loaded;
}

static bool has_no_stray_script(const char *folder, struct problem *problem) {
    struct dirent **files = NULL;
    int count = scandir(folder, &files, is_like_a_script, alphasort);
    if (count > 0) fail(problem, "%s: it has %s, but a game's script starts in game.lua", folder, files[0]->d_name);
    for (int i = 0; i < count; i++) free(files[i]);
    free(files);
    return count <= 0;
}

/* In any letter case: a script that was passed over would leave every map open to everybody. */
static bool load_script(struct content *content, struct problem *problem) {
    struct dirent **files = NULL;
    int count = scandir(content->folder, &files, is_script_file, alphasort);
    bool loaded = true;
    if (count < 0)
        loaded = fail(problem, "%s: %s", content->folder, strerror(errno));
    else if (count > 1)
        loaded = fail(problem, "%s: it has both %s and %s", content->folder, files[0]->d_name, files[1]->d_name);
    else if (count == 1)
        loaded = script_load(content, files[0]->d_name, problem);
    else
        loaded = has_no_stray_script(content->folder, problem);
    for (int i = 0; i < count; i++) free(files[i]);
    free(files);
    return loaded;
}

struct content *content_load(const char *folder, struct problem *problem) {
    struct content *content = NEW(struct content);
    content->folder = must(strdup(folder));
    content->slips = must(json_object());
    content->rules = content_define(content, DEFINE_GAME, "game");
    if (load_maps(content, problem) && load_script(content, problem) && declarations_read(content, problem) &&
        places_read(content, problem)) {
        catalogue_pack(content);
        return content;
    }
    content_free(content);
    return NULL;
}
