/* world/game/game.c: the rules' answer to world/shard/game.h, for the game and its worlds.
 *
 *   content/  a game folder, loaded and checked
 *   value/    what characters and records hold, and the transactions that change it
 *   play/     scenes, bodies and the rules themselves; the calls about players are answered there */
#include "world/shard/game.h"

#include "common/mail.h"
#include "world/game/inbox.h"
#include "world/game/play/rules.h"
#include "world/game/value/record.h"
#include "world/social/social.h"

enum { HANDLES_MAX = 10000000, RECORD_SWEEP_TICKS = 10 * TICKS_PER_S };

struct game *game_load(const char *folder, struct problem *problem) {
    struct content *content = content_load(folder, problem);
    if (!content) return NULL;
    struct game *game = NEW(struct game);
    game->content = content;
    uid_array_init(&game->scenes, HANDLES_MAX, 0);
    uid_array_init(&game->record_handles, HANDLES_MAX, 0);
    return game;
}

void game_start(struct shard *shard) {
    struct game *game = shard->game;
    game->shard = shard;
    game->inbox = inbox_new(shard);
    social_start(shard);
    game_adopt(game, game->content);
}

void game_adopt(struct game *game, struct content *content) {
    game->content = content;
    EACH (const char *, warning, &content->warnings) log_warning("%s", *warning);
    if (content->script) script_start(content->script, game);
}

void game_free(struct game *game) {
    if (game->shard) social_free(game->shard);
    inbox_free(game->inbox);
    reload_free(game);
    records_free(game);
    content_free(game->content);
    uid_array_free(&game->scenes);
    uid_array_free(&game->record_handles);
    uid_list_free(&game->gathered);
    free(game);
}

void game_describe(const struct game *game, struct arguments *manifest) {
    argument_text(manifest, game->content->entry->is.key);
    argument_number(manifest, game->content->rules->client_version_min);
    EACH_DEFINITION (const struct place, place, game->content, DEFINE_MAP) {
        json_t *rules = json_pack("{sbsbsbsisisi}", "entry", place->is_entry, "tables", place->has_tables, "private",
                                  place->is_for_parties, "capacity", (int)place->capacity, "width", place->map->width,
                                  "height", place->map->height);
        argument_text(manifest, place->is.key);
        argument_json(manifest, rules);
        json_decref(rules);
    }
}

static void publish_terrain(struct game *game) {
    struct arguments arguments = {0};
    json_t *no_classes = must(json_pack("[s]", ""));
    EACH_DEFINITION (const struct place, place, game->content, DEFINE_MAP) {
        argument_text(&arguments, place->is.key);
        argument_json(&arguments, place->map->class_names ?: no_classes);
        argument_number(&arguments, LIST_COUNT(struct band, &place->bands));
        EACH (const struct band, band, &place->bands) {
            argument_number(&arguments, band->first_row);
            argument_bytes(&arguments, band->packed.data, band->packed.size);
        }
    }
    json_decref(no_classes);
    game->shard->store->call(game->shard->store, "publish_terrain", &arguments, NULL, NULL, 0);
    game->published_as = game->shard->number;
}

const struct map *game_map(const struct game *game, const char *name) {
    const struct place *place = content_find(game->content, DEFINE_MAP, name);
    return place ? place->map : NULL;
}

void game_tick(struct shard *shard) {
    struct game *game = shard->game;
    social_tick(shard);
    reload_tick(game);
    if (shard->number && game->published_as != shard->number) {
        inbox_publish_items(game->inbox);
        publish_terrain(game);
    }
    if (++game->ticks % RECORD_SWEEP_TICKS == 0) records_sweep(game);
    if (!game->content->script) return;
    inbox_tick(game->inbox);
    for (struct world *world = shard->worlds; world; world = world->by_id.next)
        if (world->scene && world->state != WORLD_LEAVING) scene_sweep(world->scene);
    script_tick(game->content->script);
}

void game_report(const struct game *game, json_t *figures) {
    report_figure(figures, "script_failures", game->script_failures);
}

static void deliver(struct shard *shard, json_t *letter) {
    const char *map = letter_text(letter, "map");
    const json_t *table = json_object_get(letter, "table");
    for (struct world *world = shard->worlds; world; world = world->by_id.next) {
        if ((world->state != WORLD_OPEN && world->state != WORLD_FREEZING) ||
            (*map && strcmp(map, world->map_name) != 0) || (table && json_integer_value(table) != world->table))
            continue;
        script_notify(
            world, NULL,
            &(struct call){EVENT_LETTER,
                           NULL,
                           {AS_WORLD, AS_TEXT(letter_text(letter, "name")), AS_JSON(json_object_get(letter, "data"))}});
    }
}

bool game_mail(struct shard *shard, const char *command, json_t *letter) {
    if (strcmp(command, "reload") == 0)
        reload_begin(shard->game, letter);
    else if (strcmp(command, "script") == 0)
        deliver(shard, letter);
    else if (strcmp(command, "inbox") == 0)
        inbox_ring(shard->game->inbox, letter_number(letter, "dbid"));
    else
        return social_mail(shard, command, letter);
    return true;
}

void game_world_open(struct world *world, json_t *snapshot) {
    struct scene *scene = world->scene = NEW(struct scene);
    scene->world = world;
    scene->handle = uid_create(&game_of(world)->scenes, scene);
    scene->place = content_find(content_of(world), DEFINE_MAP, world->map_name);
    scene_fill(scene, snapshot);
    if (!snapshot) script_notify(world, NULL, &(struct call){EVENT_OPEN, NULL, {AS_WORLD}});
}

void game_world_tick(struct world *world) {
    scene_tick(world->scene);
}

void game_world_freeze(struct world *world) {
    for (uint32_t i = 0; i < world->player_count; i++) character_interrupt(world->players[i]);
}

bool game_world_is_settled(const struct world *world) {
    const struct scene *scene = world->scene;
    return !scene->outbox.count && !scene->reading_tasks;
}

void game_world_save(struct world *world, json_t *snapshot) {
    json_int_t following = 0;
    for (uint32_t i = 0; i < world->player_count; i++) following += world->players[i]->entity != NULL;
    scene_save(world->scene, snapshot);
    json_object_set_new(snapshot, "players", json_integer(following));
}

void game_world_close(struct world *world) {
    struct scene *scene = world->scene;
    if (content_of(world)->script) script_end_readers(content_of(world)->script, scene);
    scene_clear(scene);
    outbox_free(&scene->outbox);
    ruin_free(scene);
    json_decref(scene->data);
    json_decref(scene->cancelling);
    uid_destroy(&game_of(world)->scenes, scene->handle);
    free(scene);
    world->scene = NULL;
}
