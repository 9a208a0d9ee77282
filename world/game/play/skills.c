/* Casting. A skill is paid for, and starts to cool down, when it goes off, so an interrupted one costs nothing. */
#include "world/game/play/rules.h"

enum { TARGETS_MAX = 64, RANGE_SLACK = 2 };

/* Below 0 if it harms, and above if it helps. */
static int worth_of(const struct effect *effect) {
    bool raises = effect->heal, lowers = false;
    for (size_t i = 0; i < STATS_MAX; i++) {
        raises |= effect->stats.of[i] > 0;
        lowers |= effect->stats.of[i] < 0;
    }
    return effect->stuns || effect->damage ? -1 : raises - lowers;
}

static bool is_hostile(const struct skill *skill) {
    bool is_on_ground = skill->aim == GH__AIM__AIM_GROUND;
    if (skill->aim == GH__AIM__AIM_ENEMY || skill->damage) return true;
    if (skill->aim == GH__AIM__AIM_ALLY || (!is_on_ground && !skill->radius)) return false;
    int worth = skill->effect ? worth_of(skill->effect) : 0;
    return worth ? worth < 0 : is_on_ground && !skill->heal;
}

static bool suits(const struct entity *caster, const struct entity *target, bool wants_enemy) {
    return target && can_fight(target) && !is_dead(target) && is_enemy(caster, target) == wants_enemy;
}

static void hit(struct entity *caster, struct entity *target, const struct skill *skill) {
    if (skill->damage && !combat_strike(caster, target, skill->damage, skill->is.key)) return;
    if (!skill->damage && is_hostile(skill)) combat_provoke(caster, target);
    if (skill->heal) combat_heal(caster, is_hostile(skill) ? caster : target, skill->heal, skill->is.key);
    if (!body_find(target->world, target->uid)) return;
    if (skill->effect && !is_going_home(target)) effect_apply(caster, target, skill->effect);
    if (script_wants(content_of(caster->world), EVENT_HIT))
        script_notify(
            caster->world, caster->player,
            &(struct call){EVENT_HIT, &skill->is, {AS_ENTITY(caster), AS_ENTITY(target), AS_TEXT(skill->is.key)}});
}

static void hit_area(struct entity *caster, const struct skill *skill, struct tile centre) {
    struct world *world = caster->world;
    struct uid_list near = {0};
    view_gather(&world->view, centre, skill->radius, false, &near);
    for (uint32_t i = 0, hits = 0; i < near.count && hits < TARGETS_MAX; i++) {
        struct entity *target = body_find(world, near.uids[i]);
        if (!suits(caster, target, is_hostile(skill)) || !map_in_sight(world->map, centre, target->at)) continue;
        hit(caster, target, skill);
        hits++;
    }
    uid_list_free(&near);
}

static void tell_cast(struct entity *caster, const struct cast *cast, Gh__EventKind kind, uint32_t ms) {
    Gh__Event event = GH__EVENT__INIT;
    event.kind = kind;
    event.source = caster->uid;
    event.target = cast->target;
    event.amount = ms;
    event.text = (char *)cast->skill->is.key;
    event.x = cast->at.x;
    event.y = cast->at.y;
    view_event(&caster->world->view, caster->at, &event);
}

void skill_interrupt(struct entity *caster) {
    struct cast *cast = &body_of(caster)->cast;
    if (cast->skill) tell_cast(caster, cast, GH__EVENT_KIND__EVENT_KIND_INTERRUPTED, 0);
    cast->skill = NULL;
}

void skill_think(struct entity *caster) {
    struct body *body = caster->body;
    struct cast cast = body->cast;
    const struct skill *skill = cast.skill;
    if (cast.due_ms > now_of(caster)) {
        body_think_at(caster, cast.due_ms);
        return;
    }
    struct entity *target = body_find(caster->world, cast.target);
    if (target) cast.at = target->at;
    uint32_t cost = caster->player ? skill->cost : 0;
    if ((cast.target && (!target || is_dead(target))) || body->mana < cost ||
        tiles_between(caster->at, cast.at) > skill->range + RANGE_SLACK ||
        !map_in_sight(caster->world->map, caster->at, cast.at)) {
        skill_interrupt(caster);
        return;
    }
    body->cast.skill = NULL;
    vitals_set(caster, body->health, body->mana - cost);
    cooldown_start(caster, &skill->is, skill->cooldown_ms);
    tell_cast(caster, &cast, GH__EVENT_KIND__EVENT_KIND_CAST, 0);
    if (skill->radius || !target)
        hit_area(caster, skill, cast.at);
    else
        hit(caster, target, skill);
}

void skill_begin(struct entity *caster, const struct skill *skill, const struct entity *target, struct tile at) {
    struct cast *cast = &body_of(caster)->cast;
    *cast = (struct cast){skill, target ? target->uid : 0, now_of(caster) + skill->cast_ms, at};
    if (skill->cast_ms) {
        walk_stop(caster);
        tell_cast(caster, cast, GH__EVENT_KIND__EVENT_KIND_CASTING, skill->cast_ms);
    }
    skill_think(caster);
}

static bool may_cast(struct transaction *deal, const struct entity *caster, const struct skill *skill) {
    const struct body *body = caster->body;
    if (skill->is_for_monsters)
        return transaction_refuse(deal, GH__CODE__CODE_UNDEFINED, "This game has no such skill.");
    if (!character_has_level(deal, caster->player, skill->level, &skill->is)) return false;
    if (body->cast.skill || is_stunned(caster))
        return transaction_refuse(deal, GH__CODE__CODE_BUSY, "You cannot cast now.");
    if (cooldown_runs(caster, &skill->is))
        return transaction_refuse(deal, GH__CODE__CODE_COOLING_DOWN, "%s is not ready.", skill->is.title);
    return body->mana >= skill->cost ||
           transaction_refuse(deal, GH__CODE__CODE_NOT_ENOUGH, "You have too little mana.");
}

static bool aim(struct transaction *deal, const struct skill *skill, const Gh__Cast *cast, struct entity **target,
                struct tile *at) {
    struct entity *caster = deal->actor->entity;
    if (skill->aim == GH__AIM__AIM_GROUND) {
        *at = (struct tile){(uint16_t)MIN(cast->x, UINT16_MAX), (uint16_t)MIN(cast->y, UINT16_MAX)};
    } else {
        *target = skill->aim == GH__AIM__AIM_SELF || !cast->target ? caster : body_find(deal->world, cast->target);
        if (!*target || !suits(caster, *target, skill->aim == GH__AIM__AIM_ENEMY))
            return transaction_refuse(deal, GH__CODE__CODE_NO_TARGET, "%s needs another target.", skill->is.title);
        *at = (*target)->at;
    }
    if (tiles_between(caster->at, *at) > skill->range)
        return transaction_refuse(deal, GH__CODE__CODE_TOO_FAR, "That is too far away.");
    return map_in_sight(deal->world->map, caster->at, *at) ||
           transaction_refuse(deal, GH__CODE__CODE_OUT_OF_SIGHT, "Something is in the way.");
}

enum request_result on_cast(const struct request *request) {
    const Gh__Cast *cast = request->message;
    struct entity *caster = request->player->entity, *target = NULL;
    struct transaction deal = transaction_for(request);
    struct tile at = {0};
    const struct skill *skill = value_definition(&deal, DEFINE_SKILL, cast->skill);
    if (!skill || !may_cast(&deal, caster, skill) || !aim(&deal, skill, cast, &target, &at))
        return transaction_finish(&deal);
    /* Fighting does not wait for Redis. */
    player_send(request->player, GH__ID__ID_DONE, request->seq, &((Gh__Done)GH__DONE__INIT).base);
    skill_begin(caster, skill, target, at);
    return REQUEST_TAKEN;
}
