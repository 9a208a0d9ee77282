/* Swaps the game while people play. The folder is loaded on another thread, so a slow or bad one harms nobody. Then,
 * between two ticks, each scene is saved as for a move between shards, and filled again from the new content. */
#include "common/mail.h"
#include "common/text.h"
#include "world/game/play/rules.h"
#include "world/game/value/record.h"
#include "world/shard/game.h"

#include <pthread.h>
#include <stdatomic.h>

struct reload {
    pthread_t thread;
    atomic_bool is_loaded;
    char *folder;
    struct content *content;
    struct problem problem;
    json_t *letter;
    uint32_t ticks_waited;
};

static void answer(struct game *game, const json_t *letter, const char *error) {
    struct buffer printable = {0};
    if (error) text_append_printable(&printable, error);
    mail_answer(game->shard->store, game->shard->commit.shard, letter,
                json_pack("{ss*}", "error", (char *)printable.data));
    buffer_free(&printable);
}

static void *load(void *context) {
    struct reload *reload = context;
    reload->content = content_load(reload->folder, &reload->problem);
    reload->is_loaded = true;
    return NULL;
}

void reload_begin(struct game *game, json_t *letter) {
    if (game->reload) {
        answer(game, letter, "a reload is under way already");
        return;
    }
    struct reload *reload = game->reload = NEW(struct reload);
    reload->folder = must(strdup(game->content->folder));
    reload->letter = json_incref(letter);
    if (pthread_create(&reload->thread, NULL, load, reload)) abort();
}

void reload_free(struct game *game) {
    struct reload *reload = game->reload;
    if (!reload) return;
    pthread_join(reload->thread, NULL);
    content_free(reload->content);
    json_decref(reload->letter);
    free(reload->folder);
    free(reload);
    game->reload = NULL;
}

void ruin_free(struct scene *scene) {
    if (!scene->ruin) return;
    map_free(scene->ruin->map);
    free(scene->ruin);
    scene->ruin = NULL;
}

/* The old walls, and nothing else. */
static struct place *make_ruin(const struct world *world) {
    const struct map *map = world->map;
    size_t size = (size_t)map->width * map->height;
    struct place *ruin = NEW(struct place);
    ruin->is = (struct definition){DEFINE_MAP, world->map_name, world->map_name};
    ruin->map = map_from_grid(map->width, map->height, memcpy(must(malloc(size)), map->blocked, size));
    return ruin;
}

static bool look_the_same(const struct place *a, const struct place *b) {
    const struct map *one = a->map, *other = b->map;
    size_t size = (size_t)one->width * one->height;
    if (one->width != other->width || one->height != other->height || memcmp(one->blocked, other->blocked, size) != 0)
        return false;
    return one->classes && other->classes
               ? json_equal(one->class_names, other->class_names) && memcmp(one->classes, other->classes, size) == 0
               : one->classes == other->classes;
}

static void change_place(struct scene *scene) {
    struct world *world = scene->world;
    const struct place *place = content_find(content_of(world), DEFINE_MAP, world->map_name);
    if (!place && !scene->ruin) scene->ruin = make_ruin(world);
    if (place && !look_the_same(scene->place, place)) world_change_map(world, place->map);
    scene->place = place ?: scene->ruin;
    world->map = scene->place->map;
    if (place) ruin_free(scene);
}

/* Leaves nothing in the scene that points into the content. */
static json_t *take_down(struct scene *scene) {
    struct world *world = scene->world;
    json_t *snapshot = must(json_object()), *fields = must(json_array());
    if (content_of(world)->script) script_end_readers(content_of(world)->script, scene);
    scene_sweep(scene);
    scene_save(scene, snapshot);
    for (uint32_t i = 0; i < world->player_count; i++) {
        struct player *player = world->players[i];
        const struct body *body = player->entity ? player->entity->body : NULL;
        json_array_append(fields, body && body->fields ? body->fields : json_null());
        if (body) character_disembody(player);
    }
    scene_clear(scene);
    json_object_set_new(snapshot, "player_fields", fields);
    return snapshot;
}

static void put_up(struct scene *scene, json_t *snapshot) {
    struct world *world = scene->world;
    Gh__Catalogue stale = GH__CATALOGUE__INIT;
    stale.stale = true;
    change_place(scene);
    /* The players come first, since the script may be told of a new monster, and look at them. */
    json_replace(&scene->data, json_incref(json_object_get(snapshot, "data")));
    for (uint32_t i = 0; i < world->player_count; i++) {
        struct player *player = world->players[i];
        json_t *fields = json_array_get(json_object_get(snapshot, "player_fields"), i);
        if (!player->entity) continue;
        character_embody(player, character_of(player)->vitals);
        if (player->entity->body && json_is_object(fields) && !body_of(player->entity)->fields)
            body_of(player->entity)->fields = json_incref(fields);
    }
    scene_fill(scene, snapshot);
    for (uint32_t i = 0; i < world->player_count; i++) {
        struct player *player = world->players[i];
        if (!player->entity) continue;
        player_send(player, GH__ID__ID_CATALOGUE, 0, &stale.base);
        if (scene->ruin)
            player_travel(player, content_of(world)->entry->is.key, 0, NULL);
        else
            character_greet(player);
    }
}

/* Returns the old content. */
static struct content *swap(struct game *game, struct content *content) {
    struct shard *shard = game->shard;
    struct content *old = game->content;
    json_t *snapshots = must(json_array());
    size_t next = 0;
    for (struct world *world = shard->worlds; world; world = world->by_id.next)
        if (world->scene) json_array_append_new(snapshots, take_down(world->scene));
    game_adopt(game, content);
    for (struct player *player = shard->by_dbid; player; player = player->by_dbid.next)
        if (player->character) estate_rebind(estate_of(player), content);
    for (struct record *record = game->records; record; record = record->hh.next)
        estate_rebind(&record->estate, content);
    for (struct world *world = shard->worlds; world; world = world->by_id.next)
        if (world->scene) put_up(world->scene, json_array_get(snapshots, next++));
    json_decref(snapshots);
    shard_publish_game(shard);
    game->published_as = 0;
    return old;
}

/* A world whose snapshot is on its way must stay as it is. Handlers that wait for a record get a second to finish. */
static bool must_wait(const struct game *game) {
    bool is_patient = game->reload->ticks_waited++ < TICKS_PER_S;
    for (const struct world *world = game->shard->worlds; world; world = world->by_id.next)
        if (world->state == WORLD_LEAVING ||
            (is_patient && world->scene && ((struct scene *)world->scene)->reading_tasks))
            return true;
    return false;
}

void reload_tick(struct game *game) {
    struct reload *reload = game->reload;
    if (!reload || !reload->is_loaded) return;
    const struct content *content = reload->content;
    bool is_good = content && (!content->script || content->rules->version >= game->content->rules->version ||
                               fail(&reload->problem, "%s: this is version %u, which cannot load what version %u saved",
                                    reload->folder, content->rules->version, game->content->rules->version));
    if (is_good && must_wait(game)) return;
    if (is_good) {
        reload->content = swap(game, reload->content);
        log_info("reloaded the game");
    } else {
        log_warning("the game was not reloaded: %s", reload->problem.text);
    }
    answer(game, reload->letter, is_good ? NULL : reload->problem.text);
    reload_free(game);
}
