/* A monster's mind.
 *
 *   asleep <--nobody sees it-- wandering --aggro, or a blow--> chasing --leash, or no way--> returning --> wandering */
#include "world/game/play/rules.h"

enum {
    IDLE_THINK_MS = 500,
    WANDER_THINK_MS = 1500, /* For one that never attacks first. */
    WANDER_EVERY_MS = 6000,
    CHASE_THINK_MS = 200,
    SHARD_FULL_MS = 5000,
    WANDER_EFFORT = 500,
    CHASE_EFFORT = 20000,
    RALLY_REACH = 8,
};

static const struct monster *monster_of(const struct entity *entity) {
    return (const struct monster *)body_of(entity)->is;
}

struct entity *monster_spawn(struct world *world, const struct monster *monster, const struct spawner *spawner,
                             struct tile at) {
    struct entity *entity = body_spawn(world, GH__KIND__KIND_MONSTER, &monster->is, at);
    if (!entity) return NULL;
    body_of(entity)->level = monster->level;
    body_of(entity)->beast = (struct beast){spawner, at};
    vitals_refresh(entity);
    if (view_is_watched(&world->view, at)) monster_wake(entity);
    return entity;
}

void monster_wake(struct entity *entity) {
    body_think_at(entity, now_of(entity) + random_below(&entity->world->shard->random, IDLE_THINK_MS));
}

void monster_announce(struct entity *entity) {
    if (script_wants(content_of(entity->world), EVENT_SPAWN))
        script_notify(entity->world, NULL, &(struct call){EVENT_SPAWN, body_of(entity)->is, {AS_ENTITY(entity)}});
}

void monster_return(struct world *world, const struct spawner *spawner) {
    struct tile at = area_random_open(&spawner->area, world->map, &world->shard->random);
    struct entity *entity = monster_spawn(world, spawner->monster, spawner, at);
    if (entity)
        monster_announce(entity);
    else
        alarm_set(world->scene, (struct alarm){world->shard->now_ms + SHARD_FULL_MS, .spawner = spawner});
}

void monster_remove(struct entity *entity) {
    const struct spawner *spawner = body_of(entity)->beast.spawner;
    if (body_of(entity)->touches & TOUCH_GONE) return;
    body_remove(entity);
    if (spawner)
        alarm_set(entity->world->scene, (struct alarm){now_of(entity) + spawner->respawn_ms, .spawner = spawner});
}

void monster_provoke(struct entity *entity, const struct player *foe) {
    struct beast *beast = &body_of(entity)->beast;
    if (beast->is_returning) return;
    if (!beast->first_foe) beast->first_foe = foe->dbid;
    if (beast->foe) return;
    beast->foe = foe->dbid;
    walk_stop(entity);
    body_think_at(entity, 0);
}

/* A foe further off than the leash may have struck from there, and is chased as far as the leash goes. */
static struct entity *foe_of(const struct entity *entity) {
    struct beast *beast = &body_of(entity)->beast;
    const struct player *player = shard_player(entity->world->shard, beast->foe_handle);
    if (!player || player->dbid != beast->foe) player = shard_player_by_dbid(entity->world->shard, beast->foe);
    if (player) beast->foe_handle = player->handle;
    bool is_here = player && player->world == entity->world && player->entity && player->entity->body;
    return is_here && !is_dead(player->entity) ? player->entity : NULL;
}

static struct entity *nearest_prey(const struct entity *entity, uint32_t reach, bool must_be_fighting) {
    struct world *world = entity->world;
    struct uid_list *near = &game_of(world)->gathered;
    struct entity *best = NULL;
    view_gather(&world->view, entity->at, reach, true, near);
    for (uint32_t i = 0; i < near->count; i++) {
        struct entity *player = body_find(world, near->uids[i]);
        if (!player || is_dead(player) ||
            (must_be_fighting && body_of(player)->fought_ms + WANDER_EVERY_MS < now_of(entity)) ||
            tiles_between(body_of(entity)->beast.home, player->at) > monster_of(entity)->leash ||
            (best && tiles_between(entity->at, player->at) >= tiles_between(entity->at, best->at)))
            continue;
        if (map_in_sight(world->map, entity->at, player->at)) best = player;
    }
    return best;
}

static void give_up(struct entity *entity) {
    struct beast *beast = &body_of(entity)->beast;
    beast->foe = beast->first_foe = 0;
    beast->is_returning = true;
    skill_interrupt(entity);
    effect_remove(entity, NULL);
    vitals_set(entity, INT32_MAX, INT32_MAX);
    if (walk_to(entity, beast->home, CHASE_EFFORT) != PATH_FOUND) entity_teleport(entity, beast->home);
}

static bool can_reach(const struct entity *entity, const struct entity *foe, uint32_t range) {
    return tiles_between(entity->at, foe->at) <= range && map_in_sight(entity->world->map, entity->at, foe->at);
}

static bool try_skill(struct entity *entity, struct entity *foe, const struct skill *skill) {
    const struct body *body = entity->body;
    bool is_on_self = skill->aim == GH__AIM__AIM_SELF || skill->aim == GH__AIM__AIM_ALLY;
    if (cooldown_runs(entity, &skill->is)) return false;
    if (is_on_self && skill->heal && body->health * 2 > (uint32_t)body->stats.of[STAT_HEALTH]) return false;
    if (is_on_self ? skill->damage && !can_reach(entity, foe, skill->radius) : !can_reach(entity, foe, skill->range))
        return false;
    struct entity *target = is_on_self ? entity : foe;
    skill_begin(entity, skill, skill->aim == GH__AIM__AIM_GROUND ? NULL : target, target->at);
    return true;
}

static void attack(struct entity *entity, struct entity *foe) {
    const struct monster *monster = monster_of(entity);
    struct body *body = entity->body;
    bool has_struck = false;
    if (body->next_blow_ms > now_of(entity)) return;
    EACH (const struct skill *, skill, &monster->skills) has_struck = has_struck || try_skill(entity, foe, *skill);
    if (!has_struck && !can_reach(entity, foe, monster->range)) return;
    body->next_blow_ms = now_of(entity) + monster->blow_ms;
    if (!has_struck) combat_strike(entity, foe, 0, NULL);
}

static void chase(struct entity *entity, struct entity *foe) {
    struct body *body = entity->body;
    if (tiles_between(entity->at, body->beast.home) > monster_of(entity)->leash) {
        give_up(entity);
        return;
    }
    attack(entity, foe);
    if (body->cast.skill || body->touches & TOUCH_GONE) return;
    if (can_reach(entity, foe, monster_of(entity)->range)) {
        walk_stop(entity);
        body_think_at(entity, body->next_blow_ms);
    } else if (shard_may_search(entity->world->shard) &&
               !(is_walking(entity) && tile_equal(body->beast.chased, foe->at))) {
        body->beast.chased = foe->at;
        /* Its own speed: one that an effect has slowed to nothing must not heal and shake the effect off. */
        if (!monster_of(entity)->stats.of[STAT_SPEED] || walk_to(entity, foe->at, CHASE_EFFORT) != PATH_FOUND)
            give_up(entity);
    }
}

static void fight(struct entity *entity) {
    struct beast *beast = &body_of(entity)->beast;
    struct entity *foe = foe_of(entity);
    if (!foe && beast->patient_until_ms > now_of(entity)) return;
    if (!foe) foe = nearest_prey(entity, MAX(monster_of(entity)->aggro, (uint32_t)RALLY_REACH), true);
    if (!foe) {
        give_up(entity);
        return;
    }
    beast->foe = foe->player->dbid;
    beast->patient_until_ms = 0;
    chase(entity, foe);
}

static void wander(struct entity *entity, uint32_t think_ms) {
    struct world *world = entity->world;
    struct random *random = &world->shard->random;
    const struct body *body = entity->body;
    uint32_t reach = monster_of(entity)->wander;
    if (!reach || !body->stats.of[STAT_SPEED] || is_walking(entity) ||
        random_below(random, WANDER_EVERY_MS) >= think_ms)
        return;
    uint32_t x = body->beast.home.x + random_below(random, 2 * reach + 1) - reach;
    uint32_t y = body->beast.home.y + random_below(random, 2 * reach + 1) - reach;
    if (map_is_open(world->map, x, y) && shard_may_search(world->shard))
        walk_to(entity, (struct tile){(uint16_t)x, (uint16_t)y}, WANDER_EFFORT);
}

void monster_think(struct entity *entity) {
    struct body *body = entity->body;
    struct beast *beast = &body->beast;
    uint32_t aggro = monster_of(entity)->aggro, think_ms = CHASE_THINK_MS;
    if (body->cast.skill || is_stunned(entity)) {
        /* It only waits. */
    } else if (beast->is_returning) {
        beast->is_returning = is_walking(entity);
    } else if (beast->foe) {
        fight(entity);
    } else if (!view_is_watched(&entity->world->view, entity->at)) {
        return;
    } else {
        const struct entity *prey = aggro ? nearest_prey(entity, aggro, false) : NULL;
        think_ms = prey ? TICK_MS : aggro ? IDLE_THINK_MS : WANDER_THINK_MS;
        if (prey)
            beast->foe = prey->player->dbid;
        else
            wander(entity, think_ms);
    }
    body_think_at(entity, now_of(entity) + think_ms);
}

void monster_stepped(struct entity *entity) {
    const struct body *body = entity->body;
    const struct entity *foe = body->beast.foe ? foe_of(entity) : NULL;
    if (foe && can_reach(entity, foe, monster_of(entity)->range)) {
        walk_stop(entity);
        body_think_at(entity, 0);
    } else if (!body->due_tick) {
        monster_wake(entity); /* It fell asleep on its way, and may be walking into somebody's sight. */
    }
}
