/* Steps, portals and journeys. */
#include "world/game/play/rules.h"
#include "world/shard/game.h"
#include "world/social/social.h"

struct tile travel_arrival(struct shard *shard, const struct place *place, const struct spawn *spawn) {
    if (!spawn) spawn = place_spawn(place, NULL);
    return spawn ? area_random_open(&spawn->area, place->map, &shard->random)
                 : map_random_open(place->map, &shard->random);
}

struct tile game_spawn_tile(struct player *player) {
    return travel_arrival(player->world->shard, place_of(player->world), NULL);
}

void travel_teleport(struct entity *entity, struct tile to) {
    entity_teleport(entity, to);
    skill_interrupt(entity);
    if (entity->player) companions_follow(entity);
    if (body_of(entity)->kind == GH__KIND__KIND_MONSTER) monster_wake(entity);
}

/* Parties count up from 1, and lone players down from the top. */
uint32_t travel_table(const struct player *player, const struct place *place) {
    if (!place->is_for_parties) return 0;
    return social_party_id(player) ?: UINT32_MAX - (uint32_t)(player->dbid % INT32_MAX);
}

void travel_to(struct player *player, const struct place *place, uint32_t table, const struct spawn *spawn) {
    struct tile to = travel_arrival(player->world->shard, place, spawn);
    if (place == place_of(player->world) && table == player->world->table)
        travel_teleport(player->entity, to);
    else
        player_travel(player, place->is.key, table, &to);
}

bool game_may_walk(struct player *player, uint32_t seq, struct tile goal) {
    struct entity *entity = player->entity;
    if (!entity->body) return true;
    if (is_dead(entity) || is_stunned(entity)) {
        player_refuse(player, seq, is_dead(entity) ? GH__CODE__CODE_DEAD : GH__CODE__CODE_BUSY, "You cannot walk now.");
        return false;
    }
    if (script_wants(content_of(player->world), EVENT_MOVE)) {
        struct transaction deal = {player->world, player};
        script_consult(&deal, &(struct call){EVENT_MOVE, NULL, {AS_ENTITY(entity), AS_TILE(goal)}});
        if (!transaction_commit(&deal)) {
            player_refuse(player, seq, deal.code, "%s", deal.problem.text);
            return false;
        }
    }
    if (!tile_equal(goal, entity->at)) skill_interrupt(entity);
    return true;
}

/* If the script forbids it, the walk ends, and the player is told why. */
static bool is_allowed(struct player *player, struct call *call) {
    struct transaction deal = {player->world, player};
    script_consult(&deal, call);
    if (transaction_commit(&deal)) return true;
    walk_stop(player->entity);
    report_notice(player, deal.problem.text);
    return false;
}

static const struct portal *portal_at(const struct place *place, struct tile at) {
    EACH (const struct portal, portal, &place->portals)
        if (area_holds(&portal->area, at)) return portal;
    return NULL;
}

static void player_step(struct entity *entity, struct tile to) {
    struct player *player = entity->player;
    const struct content *content = content_of(entity->world);
    const struct place *place = place_of(entity->world);
    const struct portal *portal = portal_at(place, to);
    const struct tile from = entity->at;
    if (is_dead(entity) || is_stunned(entity)) {
        walk_stop(entity);
        return;
    }
    if (script_wants(content, EVENT_STEP) &&
        !is_allowed(player, &(struct call){EVENT_STEP, NULL, {AS_ENTITY(entity), AS_TILE(to)}}))
        return;
    if (portal && script_wants(content, EVENT_PORTAL) &&
        !is_allowed(player, &(struct call){EVENT_PORTAL, NULL, {AS_ENTITY(entity), AS_TEXT(portal->to->is.key)}}))
        return;
    if (!tile_equal(from, entity->at)) return; /* The script has put it somewhere else. */
    walk_put(entity, to);
    companions_follow(entity);
    if (portal)
        travel_to(player, portal->to, portal->to == place ? entity->world->table : travel_table(player, portal->to),
                  portal->spawn);
}

void game_step(struct entity *entity, struct tile to) {
    const struct body *body = entity->body;
    if (body && entity->player) {
        player_step(entity, to);
        return;
    }
    walk_put(entity, to);
    if (body && body->kind == GH__KIND__KIND_MONSTER) monster_stepped(entity);
}

void game_wake(struct entity *entity) {
    if (entity->body && body_of(entity)->kind == GH__KIND__KIND_MONSTER && !body_of(entity)->due_tick)
        monster_wake(entity);
}
