/* Pets and mounts. The character names which are out, and the entities are made to match wherever it goes, so one can
 * be neither left behind nor doubled. Neither can be hurt. */
#include "world/game/play/rules.h"

enum { HEEL = 2, STRAY = 12, PET_THINK_MS = 200, PET_EFFORT = 5000 };

static void match(struct entity *owner, uint64_t *uid, const json_t *name, enum item_class class) {
    const struct item *item = content_find(content_of(owner->world), DEFINE_ITEM, json_string_value(name));
    struct entity *companion = body_find(owner->world, *uid);
    if (item && item->class != class) item = NULL;
    if (companion && item && body_of(companion)->is == &item->is) return;
    if (companion) body_remove(companion);
    Gh__Kind kind = class == ITEM_PET ? GH__KIND__KIND_PET : GH__KIND__KIND_MOUNT;
    companion = item ? body_spawn(owner->world, kind, &item->is, owner->at) : NULL;
    *uid = companion ? companion->uid : 0;
    if (companion) body_of(companion)->companion.owner = owner->uid;
}

void companions_refresh(struct entity *owner) {
    const struct estate *estate = estate_of(owner->player);
    match(owner, &body_of(owner)->hero.pet, estate->pet, ITEM_PET);
    match(owner, &body_of(owner)->hero.mount, estate->mount, ITEM_MOUNT);
}

static void keep_pace(struct entity *companion, uint32_t step_ms) {
    if (companion->step_ms != step_ms) body_touch(companion, TOUCH_LOOK);
    companion->step_ms = step_ms;
}

void companions_follow(struct entity *owner) {
    const struct hero *hero = &body_of(owner)->hero;
    struct entity *mount = body_find(owner->world, hero->mount), *pet = body_find(owner->world, hero->pet);
    if (mount) {
        keep_pace(mount, owner->step_ms);
        if (!tile_equal(mount->at, owner->at)) walk_put(mount, owner->at);
    }
    if (!pet) return;
    keep_pace(pet, owner->step_ms * 9 / 10);
    if (tiles_between(pet->at, owner->at) > STRAY) entity_teleport(pet, owner->at);
    body_think_at(pet, now_of(owner) + PET_THINK_MS);
}

/* It finishes one foe before it turns to the next. */
void pet_set_foe(struct entity *owner, const struct entity *foe) {
    struct entity *pet = body_find(owner->world, body_of(owner)->hero.pet);
    if (!pet || body_find(owner->world, body_of(pet)->companion.foe) || !is_enemy(owner, foe)) return;
    body_of(pet)->companion.foe = foe->uid;
    body_think_at(pet, 0);
}

/* To the tile before `goal`, so that it does not stand on what it follows. */
static bool approach(struct entity *pet, struct tile goal) {
    struct tile beside = {(uint16_t)(goal.x + (pet->at.x > goal.x) - (pet->at.x < goal.x)),
                          (uint16_t)(goal.y + (pet->at.y > goal.y) - (pet->at.y < goal.y))};
    const struct map *map = pet->world->map;
    return !shard_may_search(pet->world->shard) ||
           walk_to(pet, map_in_sight(map, goal, beside) ? beside : goal, PET_EFFORT) == PATH_FOUND;
}

static bool fight(struct entity *pet, const struct entity *owner) {
    struct body *body = pet->body;
    const struct item *item = (const struct item *)body->is;
    struct entity *foe = body_find(pet->world, body->companion.foe);
    if (!foe || is_dead(foe) || is_dead(owner) || !is_enemy(owner, foe) || !item->stats.of[STAT_ATTACK] ||
        tiles_between(owner->at, foe->at) >= STRAY)
        return false;
    if (tiles_between(pet->at, foe->at) > item->range || !map_in_sight(pet->world->map, pet->at, foe->at))
        return approach(pet, foe->at);
    walk_stop(pet);
    if (body->next_blow_ms > now_of(pet)) return true;
    body->next_blow_ms = now_of(pet) + item->blow_ms;
    body->stats.of[STAT_ATTACK] = item->stats.of[STAT_ATTACK];
    combat_strike(pet, foe, 0, NULL);
    return true;
}

void pet_think(struct entity *pet) {
    const struct entity *owner = body_find(pet->world, body_of(pet)->companion.owner);
    if (!owner) return;
    if (!fight(pet, owner)) {
        body_of(pet)->companion.foe = 0;
        if (tiles_between(pet->at, owner->at) <= HEEL) return;
        if (!approach(pet, owner->at)) entity_teleport(pet, owner->at);
    }
    body_think_at(pet, now_of(pet) + PET_THINK_MS);
}

bool companion_summon(struct transaction *deal, struct player *player, const struct item *item, bool dismiss) {
    struct estate *estate = estate_of(player);
    json_t **out = item->class == ITEM_PET ? &estate->pet : &estate->mount;
    if (item->class != ITEM_PET && item->class != ITEM_MOUNT)
        return transaction_refuse(deal, GH__CODE__CODE_NOT_ALLOWED, "%s is neither a pet nor a mount.", item->is.title);
    if (!estate_count(estate, item))
        return transaction_refuse(deal, GH__CODE__CODE_NOT_ENOUGH, "You have no %s.", item->is.title);
    if (!dismiss && !character_has_level(deal, player, item->level, &item->is)) return false;
    if (!transaction_touch(deal, estate)) return false;
    if (json_equal(*out, item->is.name) == dismiss) json_replace(out, dismiss ? NULL : json_incref(item->is.name));
    return true;
}

enum request_result on_summon(const struct request *request) {
    const Gh__Summon *summon = request->message;
    struct transaction deal = transaction_for(request);
    const struct item *item = value_definition(&deal, DEFINE_ITEM, summon->what);
    if (item) companion_summon(&deal, request->player, item, summon->dismiss);
    return transaction_finish(&deal);
}
