/* A scene as JSON, for a move to another shard and for a reload. */
#include "common/mail.h"
#include "world/game/play/rules.h"

/* How long a scene waits for its players to follow it to the new shard, and a monster for its foe. */
enum { PATIENCE_MS = 3000 };

struct filling {
    struct scene *scene;
    struct world *world;
    const struct content *content;
    json_t *spawners;    /* From id to index. */
    uint32_t *accounted; /* For each spawner, its monsters that are alive or due. */
    bool *is_stood;      /* For each stand. */
    json_t *started;     /* The keys of the timers that repeat. */
};

static json_t *save_entity(const struct entity *entity) {
    const struct body *body = entity->body;
    const struct beast *beast = &body->beast;
    json_t *saved = NULL;
    if (body->kind == GH__KIND__KIND_MONSTER)
        saved = json_pack("{sOss*so*sIsI}", "monster", body->is->name, "spawner",
                          beast->spawner ? beast->spawner->id : NULL, "vitals", vitals_save(entity), "foe",
                          (json_int_t)beast->foe, "first_foe", (json_int_t)beast->first_foe);
    else if (body->kind == GH__KIND__KIND_NPC)
        saved = json_pack("{sOsb}", "npc", body->is->name, "scripted", body->is_scripted);
    else if (body->kind == GH__KIND__KIND_ITEM)
        saved = json_pack("{sosI}", "good", good_to_json(&body->heap.good), "ms",
                          (json_int_t)ms_until(entity->world, body->heap.until_ms));
    else if (body->kind == GH__KIND__KIND_PROP)
        saved = json_pack("{sOsO}", "prop", body->sign.name, "sprite", body->sign.sprite);
    else
        return NULL;
    bool has_home = body->kind == GH__KIND__KIND_MONSTER || body->kind == GH__KIND__KIND_NPC;
    struct tile home = has_home ? beast->home : entity->at;
    json_object_set_new(saved, "at", json_pack("[iiii]", entity->at.x, entity->at.y, home.x, home.y));
    if (body->fields) json_object_set(saved, "fields", body->fields);
    return saved;
}

static int by_order(const void *a, const void *b) {
    uint64_t first = ((const struct alarm *)a)->order, second = ((const struct alarm *)b)->order;
    return (first > second) - (first < second);
}

void scene_save(const struct scene *scene, json_t *snapshot) {
    const struct world *world = scene->world;
    json_t *entities = must(json_array()), *alarms = must(json_array());
    struct uid_list all = {0};
    view_gather(&world->view, (struct tile){0}, MAP_SIDE_MAX, false, &all);
    for (uint32_t i = 0; i < all.count; i++) {
        const struct entity *entity = body_find(world, all.uids[i]);
        if (entity) json_array_append_new(entities, save_entity(entity));
    }
    uid_list_free(&all);
    struct buffer as_set = {0};
    buffer_append(&as_set, scene->alarms.data, scene->alarms.size);
    if (as_set.size) qsort(as_set.data, LIST_COUNT(struct alarm, &as_set), sizeof(struct alarm), by_order);
    EACH (const struct alarm, alarm, &as_set)
        json_array_append_new(alarms, json_pack("{sssIsO*}", alarm->timer ? "timer" : "spawner",
                                                alarm->timer ? alarm->timer->is.key : alarm->spawner->id, "ms",
                                                (json_int_t)ms_until(world, alarm->due_ms), "data", alarm->data));
    buffer_free(&as_set);
    json_object_set_new(snapshot, "entities", entities);
    json_object_set_new(snapshot, "alarms", alarms);
    json_object_set_new(snapshot, "revision", json_integer(scene->trade_revision));
    if (scene->data) json_object_set(snapshot, "data", scene->data);
}

/* NULL if the map no longer has it, or it has all its monsters. */
static const struct spawner *claim_spawner(struct filling *filling, const char *id) {
    json_t *index = json_object_get(filling->spawners, id);
    if (!index) return NULL;
    const struct spawner *spawner = (struct spawner *)filling->scene->place->spawners.data + json_integer_value(index);
    uint32_t *accounted = &filling->accounted[json_integer_value(index)];
    if (*accounted == spawner->count) return NULL;
    ++*accounted;
    return spawner;
}

static struct entity *restore_monster(struct filling *filling, json_t *saved, struct tile at, struct tile home) {
    const struct monster *monster = content_find(filling->content, DEFINE_MONSTER, letter_text(saved, "monster"));
    const char *id = letter_text(saved, "spawner");
    const struct spawner *spawner = claim_spawner(filling, id);
    struct entity *entity = monster && (spawner || !*id) ? monster_spawn(filling->world, monster, spawner, at) : NULL;
    if (!entity) return NULL;
    struct body *body = entity->body;
    body->is_scripted = !spawner;
    body->beast.home = map_nearest_open(filling->world->map, home);
    body->beast.foe = letter_number(saved, "foe");
    body->beast.first_foe = letter_number(saved, "first_foe");
    body->beast.patient_until_ms = now_of(entity) + PATIENCE_MS;
    vitals_restore(entity, json_object_get(saved, "vitals"));
    vitals_refresh(entity);
    return entity;
}

static bool claim_stand(struct filling *filling, const struct npc *npc, struct tile home) {
    bool *is_stood = filling->is_stood;
    EACH (const struct stand, stand, &filling->scene->place->stands) {
        if (!*is_stood && stand->npc == npc && tile_equal(stand->at, home)) return *is_stood = true;
        is_stood++;
    }
    return false;
}

static struct entity *place_npc(struct world *world, const struct npc *npc, struct tile at, struct tile home) {
    struct entity *entity = body_spawn(world, GH__KIND__KIND_NPC, &npc->is, at);
    if (entity) body_of(entity)->beast.home = home;
    return entity;
}

static struct entity *restore_npc(struct filling *filling, json_t *saved, struct tile at, struct tile home) {
    const struct npc *npc = content_find(filling->content, DEFINE_NPC, letter_text(saved, "npc"));
    bool is_scripted = json_is_true(json_object_get(saved, "scripted"));
    if (!npc || !(is_scripted || claim_stand(filling, npc, home))) return NULL;
    struct entity *entity = place_npc(filling->world, npc, at, home);
    if (entity) body_of(entity)->is_scripted = is_scripted;
    return entity;
}

static void restore_entity(struct filling *filling, json_t *saved) {
    int x = 0, y = 0, home_x = 0, home_y = 0;
    json_unpack(saved, "{s[iiii]}", "at", &x, &y, &home_x, &home_y);
    struct tile at = map_nearest_open(filling->world->map, (struct tile){(uint16_t)x, (uint16_t)y});
    struct tile home = {(uint16_t)home_x, (uint16_t)home_y};
    struct entity *entity = NULL;
    struct good good;
    if (json_object_get(saved, "monster")) {
        entity = restore_monster(filling, saved, at, home);
    } else if (json_object_get(saved, "npc")) {
        entity = restore_npc(filling, saved, at, home);
    } else if (good_from_json(&good, json_object_get(saved, "good"), filling->content)) {
        entity = ground_put(filling->world, &good, at, letter_number(saved, "ms"));
        good_free(&good);
    } else if ((entity = body_spawn(filling->world, GH__KIND__KIND_PROP, NULL, at))) {
        body_of(entity)->is_scripted = true;
        body_of(entity)->sign =
            (struct sign){json_string(letter_text(saved, "prop")), json_string(letter_text(saved, "sprite"))};
    }
    if (entity) body_of(entity)->fields = json_incref(json_object_get(saved, "fields"));
}

static bool runs_here(const struct filling *filling, const struct timer *timer) {
    return !filling->scene->ruin && (!timer->place || timer->place == filling->scene->place);
}

static void restore_alarm(struct filling *filling, json_t *saved) {
    const struct timer *timer = content_find(filling->content, DEFINE_TIMER, letter_text(saved, "timer"));
    const struct spawner *spawner = claim_spawner(filling, letter_text(saved, "spawner"));
    uint64_t ms = letter_number(saved, "ms");
    if (timer ? !runs_here(filling, timer) : !spawner) return;
    if (spawner) ms = MIN(ms, spawner->respawn_ms);
    if (timer && timer->period_ms) {
        ms = MIN(ms, timer->period_ms);
        json_object_set(filling->started, timer->is.key, json_true());
    }
    alarm_set(filling->scene, (struct alarm){filling->world->shard->now_ms + ms, 0, timer, spawner,
                                             json_incref(json_object_get(saved, "data"))});
}

static void place_portal(struct world *world, const struct portal *portal) {
    const struct area *area = &portal->area;
    for (uint16_t y = area->at.y; y < area->at.y + area->height; y++) {
        for (uint16_t x = area->at.x; x < area->at.x + area->width; x++) {
            if (!map_is_open(world->map, x, y)) continue;
            struct entity *entity = body_spawn(world, GH__KIND__KIND_PORTAL, &portal->to->is, (struct tile){x, y});
            if (entity) body_of(entity)->sign = (struct sign){json_string(portal->title), json_string("portal")};
        }
    }
}

static void add_what_lacks(struct filling *filling) {
    const struct place *place = filling->scene->place;
    const bool *is_stood = filling->is_stood;
    const uint32_t *accounted = filling->accounted;
    EACH (const struct portal, portal, &place->portals) place_portal(filling->world, portal);
    EACH (const struct stand, stand, &place->stands)
        if (!*is_stood++) place_npc(filling->world, stand->npc, stand->at, stand->at);
    EACH_DEFINITION (const struct timer, timer, filling->content, DEFINE_TIMER)
        if (timer->period_ms && runs_here(filling, timer) && !json_object_get(filling->started, timer->is.key))
            alarm_set(filling->scene, (struct alarm){filling->world->shard->now_ms + timer->period_ms, .timer = timer});
    EACH (const struct spawner, spawner, &place->spawners)
        for (uint32_t count = *accounted++; count < spawner->count; count++) monster_return(filling->world, spawner);
}

void scene_fill(struct scene *scene, json_t *snapshot) {
    const struct place *place = scene->place;
    struct filling filling = {scene,
                              scene->world,
                              content_of(scene->world),
                              must(json_object()),
                              NEW_ARRAY(uint32_t, LIST_COUNT(struct spawner, &place->spawners)),
                              NEW_ARRAY(bool, LIST_COUNT(struct stand, &place->stands)),
                              must(json_object())};
    EACH (const struct spawner, spawner, &place->spawners)
        json_object_set_new(filling.spawners, spawner->id,
                            json_integer(spawner - (struct spawner *)place->spawners.data));
    json_replace(&scene->data, json_incref(json_object_get(snapshot, "data")));
    scene->trade_revision = (uint32_t)letter_number(snapshot, "revision");
    if (letter_number(snapshot, "players")) {
        scene->awaited = (uint32_t)letter_number(snapshot, "players");
        scene->awaited_until_ms = scene->world->shard->now_ms + PATIENCE_MS;
    }
    json_t *entities = json_object_get(snapshot, "entities"), *alarms = json_object_get(snapshot, "alarms");
    if (filling.content->script) {
        for (size_t i = 0; i < json_array_size(entities); i++) restore_entity(&filling, json_array_get(entities, i));
        for (size_t i = 0; i < json_array_size(alarms); i++) restore_alarm(&filling, json_array_get(alarms, i));
        add_what_lacks(&filling);
    }
    json_decref(filling.spawners);
    json_decref(filling.started);
    free(filling.accounted);
    free(filling.is_stood);
}
