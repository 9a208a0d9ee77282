/* Damage, healing, death and what a kill is worth. */
#include "world/game/play/rules.h"
#include "world/social/social.h"

enum { SHARE_REACH = 24, POINTS_MAX = 1000000000 };

/* The player who answers for what an entity does: itself, or a pet's owner. */
static struct player *master_of(const struct entity *entity) {
    if (!entity || body_of(entity)->kind != GH__KIND__KIND_PET) return entity ? entity->player : NULL;
    const struct entity *owner = body_find(entity->world, body_of(entity)->companion.owner);
    return owner ? owner->player : NULL;
}

static bool are_allies(const struct player *a, const struct player *b) {
    return a == b || (social_party_id(a) && social_party_id(a) == social_party_id(b));
}

bool is_enemy(const struct entity *entity, const struct entity *other) {
    const struct player *master = master_of(entity);
    if (!can_fight(other)) return false;
    if (!other->player || !master) return !other->player != !master;
    return place_of(entity->world)->has_pvp && !are_allies(master, other->player);
}

void combat_provoke(struct entity *source, struct entity *target) {
    struct player *master = master_of(source);
    body_of(target)->fought_ms = now_of(target);
    if (!source || source == target) return;
    if (target->player) pet_set_foe(target, source);
    if (!master) return;
    body_of(master->entity)->fought_ms = now_of(target);
    if (source->player) pet_set_foe(source, target);
    if (body_of(target)->kind == GH__KIND__KIND_MONSTER) monster_provoke(target, master);
}

static void reward(struct player *player, const struct monster *monster, int64_t experience) {
    struct transaction deal = {player->world, player};
    if (experience)
        value_give(&deal, estate_of(player), content_of(player->world)->experience, experience,
                   (struct reason){"kill", monster->is.key});
    quests_advance(&deal, player, GH__GOAL_KIND__GOAL_KIND_KILL, monster->is.key, 1);
    if (!transaction_commit(&deal)) report_notice(player, "Nothing can be saved just now, so that kill did not count.");
}

/* A kill belongs to whoever struck first, if still about, and counts for every member of their party nearby. */
static struct player *share_kill(struct entity *entity, struct player *slayer) {
    const struct monster *monster = (const struct monster *)body_of(entity)->is;
    struct player *first = shard_player_by_dbid(entity->world->shard, body_of(entity)->beast.first_foe);
    if (first && first->world == entity->world && first->entity &&
        tiles_between(first->entity->at, entity->at) <= SHARE_REACH)
        slayer = first;
    if (!slayer) return NULL;
    struct uid_list near = {0};
    uint32_t others = 0;
    if (social_party_id(slayer)) view_gather(&entity->world->view, entity->at, SHARE_REACH, true, &near);
    for (uint32_t i = 0; i < near.count; i++) {
        const struct entity *member = body_find(entity->world, near.uids[i]);
        if (member && member->player != slayer && are_allies(slayer, member->player)) near.uids[others++] = member->uid;
    }
    int64_t share = howmany(monster->experience, others + 1);
    reward(slayer, monster, share);
    for (uint32_t i = 0; i < others; i++) reward(entity_find(entity->world, near.uids[i])->player, monster, share);
    uid_list_free(&near);
    return slayer;
}

static void drop_loot(struct entity *entity) {
    struct world *world = entity->world;
    struct random *random = &world->shard->random;
    EACH (const struct loot, loot, &((const struct monster *)body_of(entity)->is)->loot) {
        if (random_below(random, POINTS_MAX) >= loot->chance * POINTS_MAX) continue;
        struct good good =
            value_mint(world, loot->item, loot->least + random_below(random, loot->most - loot->least + 1));
        ground_put(world, &good, entity->at, content_of(world)->rules->ground_ms);
        good_free(&good);
    }
}

static void die(struct entity *entity, struct entity *source) {
    struct world *world = entity->world;
    struct player *slayer = master_of(source);
    walk_stop(entity);
    skill_interrupt(entity);
    effect_remove(entity, NULL);
    body_event(entity, GH__EVENT_KIND__EVENT_KIND_DEATH, source, 0, NULL);
    if (entity->player) {
        character_interrupt(entity->player);
        commit_change(&world->shard->commit, &entity->player->holding);
    } else {
        slayer = share_kill(entity, slayer);
        drop_loot(entity);
    }
    struct call call = {
        EVENT_DEATH, body_of(entity)->is, {AS_ENTITY(entity), AS_ENTITY(slayer ? slayer->entity : source)}};
    script_notify(world, entity->player ?: slayer, &call);
    if (!entity->player) monster_remove(entity);
}

static bool can_be_hurt(const struct entity *target) {
    const struct body *body = target->body;
    return can_fight(target) && body->health && !(body->touches & TOUCH_GONE);
}

void combat_hurt(struct entity *source, struct entity *target, int64_t amount, const char *key) {
    struct body *body = target->body;
    if (!can_be_hurt(target)) return;
    /* A monster that has given up the chase cannot be picked off on its way home. */
    amount = is_going_home(target) ? 0 : MIN(MAX(amount, 0), POINTS_MAX);
    combat_provoke(source, target);
    body_event(target, GH__EVENT_KIND__EVENT_KIND_DAMAGE, source, (uint32_t)amount, key);
    vitals_set(target, body->health - amount, body->mana);
    if (!body->health)
        die(target, source);
    else if (amount && script_wants(content_of(target->world), EVENT_HURT))
        script_notify(target->world, NULL,
                      &(struct call){EVENT_HURT, body->is, {AS_ENTITY(target), AS_ENTITY(source), AS_NUMBER(amount)}});
}

bool combat_strike(struct entity *source, struct entity *target, uint32_t damage, const char *key) {
    struct world *world = target->world;
    if (!can_be_hurt(target)) return false;
    int64_t usual = (int64_t)damage + body_of(source)->stats.of[STAT_ATTACK] - body_of(target)->stats.of[STAT_DEFENCE];
    usual = MAX(usual, 1);
    if (script_wants(content_of(world), EVENT_DAMAGE)) {
        struct transaction deal = {world};
        struct call call = {EVENT_DAMAGE,
                            content_find(content_of(world), DEFINE_SKILL, key),
                            {AS_ENTITY(source), AS_ENTITY(target), AS_RESULT, AS_TEXT(key)},
                            usual};
        if (script_consult(&deal, &call)) usual = call.result;
        transaction_commit(&deal);
        if (deal.code == GH__CODE__CODE_VETOED) return false;
    }
    combat_hurt(source, target, usual, key);
    return true;
}

void combat_heal(struct entity *source, struct entity *target, int64_t amount, const char *key) {
    struct body *body = target->body;
    uint32_t before = body->health;
    if (!can_be_hurt(target)) return;
    vitals_set(target, before + MIN(MAX(amount, 0), POINTS_MAX), body->mana);
    body_event(target, GH__EVENT_KIND__EVENT_KIND_HEAL, source, body->health - before, key);
}

void combat_revive(struct entity *entity) {
    if (!entity->player || !is_dead(entity)) return;
    vitals_set(entity, INT32_MAX, INT32_MAX);
    commit_change(&entity->world->shard->commit, &entity->player->holding);
}

enum request_result on_revive(const struct request *request) {
    struct player *player = request->player;
    const struct place *here = place_of(player->world), *there = here->revives_at ?: here;
    if (!is_dead(player->entity)) {
        player_refuse(player, request->seq, GH__CODE__CODE_NOT_ALLOWED, "You are not dead.");
        return REQUEST_TAKEN;
    }
    combat_revive(player->entity);
    player_send(player, GH__ID__ID_DONE, request->seq, &((Gh__Done)GH__DONE__INIT).base);
    travel_to(player, there, there == here ? player->world->table : travel_table(player, there), NULL);
    return REQUEST_TAKEN;
}
