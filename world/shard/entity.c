#include "world/shard/entity.h"

#include "world/shard/shard.h"
#include "world/shard/walk.h"

struct entity *entity_spawn(struct world *world, struct tile at, struct player *player) {
    struct entity *entity = NEW(struct entity);
    *entity = (struct entity){.uid = uid_create(&world->shard->entities, entity),
                              .world = world,
                              .player = player,
                              .at = at,
                              .step_ms = DEFAULT_STEP_MS};
    if (entity->uid == UID_NONE) {
        free(entity);
        return NULL;
    }
    view_add(&world->view, entity);
    return entity;
}

void entity_remove(struct entity *entity) {
    view_remove(&entity->world->view, entity);
    uid_destroy(&entity->world->shard->entities, entity->uid);
    path_free(&entity->path);
    free(entity->look);
    free(entity);
}

struct entity *entity_find(const struct world *world, uint64_t uid) {
    struct entity *entity = uid_find(&world->shard->entities, uid);
    return entity && entity->world == world ? entity : NULL;
}

void entity_teleport(struct entity *entity, struct tile to) {
    walk_stop(entity);
    walk_put(entity, to);
}

void entity_set_look(struct entity *entity, const Gh__Look *look) {
    Gh__Entity only_look = GH__ENTITY__INIT;
    only_look.look = (Gh__Look *)look;
    size_t size = gh__entity__get_packed_size(&only_look);
    uint8_t *encoded = must(malloc(size));
    gh__entity__pack(&only_look, encoded);
    if (size != entity->look_size || memcmp(encoded, entity->look, size) != 0) {
        entity->look_changed = true;
        view_touch(&entity->world->view, entity);
    }
    free(entity->look);
    entity->look = encoded;
    entity->look_size = (uint32_t)size;
}
