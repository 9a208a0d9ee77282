/* A body's life, and what viewers see of it. */
#include "world/game/play/rules.h"

enum { EFFECTS_SHOWN_MAX = 16 };

void body_attach(struct entity *entity, Gh__Kind kind, const struct definition *is) {
    struct body *body = entity->body = NEW(struct body);
    body->kind = kind;
    body->is = is;
    body->health = body->mana = UINT32_MAX; /* Full, whatever its stats turn out to be. */
    body_touch(entity, TOUCH_LOOK);
}

struct entity *body_spawn(struct world *world, Gh__Kind kind, const struct definition *is, struct tile at) {
    struct entity *entity = entity_spawn(world, at, NULL);
    if (entity) body_attach(entity, kind, is);
    return entity;
}

struct entity *body_find(const struct world *world, uint64_t uid) {
    struct entity *entity = entity_find(world, uid);
    return entity && entity->body && !(body_of(entity)->touches & TOUCH_GONE) ? entity : NULL;
}

struct entity *body_reach(struct transaction *deal, uint64_t uid, Gh__Kind kind, uint32_t reach) {
    struct entity *entity = body_find(deal->world, uid);
    struct tile from = deal->actor->entity->at;
    if (!entity || body_of(entity)->kind != kind || entity->player == deal->actor)
        transaction_refuse(deal, GH__CODE__CODE_NO_TARGET, "That is not there.");
    else if (tiles_between(from, entity->at) > reach)
        transaction_refuse(deal, GH__CODE__CODE_TOO_FAR, "That is too far away.");
    else if (kind == GH__KIND__KIND_ITEM && !map_connects(deal->world->map, from, entity->at))
        transaction_refuse(deal, GH__CODE__CODE_OUT_OF_SIGHT, "There is no way to that.");
    return deal->code ? NULL : entity;
}

void body_touch(struct entity *entity, enum touch touch) {
    struct body *body = entity->body;
    if (!body->touches) uid_list_add(&((struct scene *)entity->world->scene)->touched, entity->uid);
    body->touches |= touch;
}

void body_remove(struct entity *entity) {
    walk_stop(entity);
    body_touch(entity, TOUCH_GONE);
}

void body_free(struct entity *entity) {
    struct body *body = entity->body;
    if (!body) return;
    if (body->kind == GH__KIND__KIND_PLAYER) {
        buffer_free(&body->hero.offered);
    } else if (body->kind == GH__KIND__KIND_ITEM) {
        good_free(&body->heap.good);
        ((struct scene *)entity->world->scene)->ground_count--;
    } else if (body->kind == GH__KIND__KIND_PORTAL || body->kind == GH__KIND__KIND_PROP) {
        json_decref(body->sign.name);
        json_decref(body->sign.sprite);
    }
    json_decref(body->fields);
    buffer_free(&body->effects);
    buffer_free(&body->cooldowns);
    free(body);
    entity->body = NULL;
}

void body_think_at(struct entity *entity, uint64_t due_ms) {
    struct world *world = entity->world;
    struct scene *scene = world->scene;
    struct body *body = entity->body;
    uint64_t ticks = howmany(ms_until(world, due_ms), TICK_MS);
    uint32_t due_tick = world->tick + (uint32_t)MIN(MAX(ticks, 1U), WHEEL_TICKS - 1U);
    if (body->due_tick && body->due_tick <= due_tick) return;
    if (!scene->wheel) scene->wheel = NEW_ARRAY(struct uid_list, WHEEL_TICKS);
    body->due_tick = due_tick;
    uid_list_add(&scene->wheel[due_tick % WHEEL_TICKS], entity->uid);
}

const char *body_name(const struct entity *entity) {
    const struct body *body = entity->body;
    if (entity->player) return entity->player->name;
    if (body->kind == GH__KIND__KIND_PORTAL || body->kind == GH__KIND__KIND_PROP)
        return json_string_value(body->sign.name);
    return body->is ? body->is->title : json_string_value(body->heap.good.name);
}

void body_event(const struct entity *at, Gh__EventKind kind, const struct entity *source, uint32_t amount,
                const char *text) {
    Gh__Event event = GH__EVENT__INIT;
    event.kind = kind;
    event.source = source ? source->uid : 0;
    event.target = at->uid;
    event.amount = amount;
    event.text = (char *)text;
    event.x = at->at.x;
    event.y = at->at.y;
    view_event(&at->world->view, at->at, &event);
}

static void describe_kind(const struct body *body, Gh__Look *look, struct buffer *quests) {
    switch (body->kind) {
    case GH__KIND__KIND_ITEM: look->count = body->heap.good.count; break;
    case GH__KIND__KIND_PET:
    case GH__KIND__KIND_MOUNT: look->owner = body->companion.owner; break;
    case GH__KIND__KIND_PORTAL:
    case GH__KIND__KIND_PROP: look->sprite = (char *)json_string_value(body->sign.sprite); break;
    case GH__KIND__KIND_NPC:
        look->shop = ((const struct npc *)body->is)->wares.size > 0;
        EACH (const struct quest *, quest, &((const struct npc *)body->is)->quests)
            LIST_ADD(const char *, quests, (*quest)->is.key);
        look->quests = (char **)quests->data;
        look->n_quests = LIST_COUNT(char *, quests);
        break;
    default: break;
    }
}

void body_show(struct entity *entity) {
    const struct body *body = entity->body;
    Gh__Look look = GH__LOOK__INIT;
    struct buffer quests = {0};
    char *effects[EFFECTS_SHOWN_MAX], *fields = NULL;
    look.name = (char *)body_name(entity);
    if (body) {
        look.kind = body->kind;
        look.key = body->is ? (char *)body->is->key : NULL;
        look.sprite = body->is ? (char *)body->is->sprite : NULL;
        look.health_max = (uint32_t)body->stats.of[STAT_HEALTH];
        look.health = MIN(body->health, look.health_max);
        look.level = look.health_max ? body->level : 0;
        look.step_ms = entity->step_ms == DEFAULT_STEP_MS ? 0 : entity->step_ms;
        look.fields = fields =
            json_object_size(body->fields) ? json_dumps(body->fields, JSON_COMPACT | JSON_SORT_KEYS) : NULL;
        look.effects = effects;
        EACH (const struct affliction, affliction, &body->effects)
            if (look.n_effects < COUNT_OF(effects)) effects[look.n_effects++] = (char *)affliction->effect->is.key;
        describe_kind(body, &look, &quests);
    }
    entity_set_look(entity, &look);
    buffer_free(&quests);
    free(fields);
}
