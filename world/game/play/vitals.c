/* Health, mana, stats, timed effects and cooldowns. None of it is value: it changes at once, without Redis. */
#include "world/game/play/rules.h"

enum { PULSE_MS = 1000, REST_MS = 5000, EFFECTS_MAX = 16, STAT_LIMIT = 1000000000 };

static int32_t clamped(int64_t value, int64_t least, int64_t most) {
    return (int32_t)MIN(MAX(value, least), most);
}

/* Lua's division and powers make 5.0 of 5. */
static int64_t stat_in(const json_t *table, const char *name) {
    double value = json_number_value(json_object_get(table, name));
    return (int64_t)MIN(MAX(value, -STAT_LIMIT), STAT_LIMIT);
}

static void add_stats(int64_t *sum, const struct stats *stats, int64_t times) {
    for (size_t i = 0; i < STATS_MAX; i++) sum[i] += stats->of[i] * times;
}

static void sum_player(const struct player *player, int64_t *sum) {
    const struct rules *rules = content_of(player->world)->rules;
    const struct body *body = player->entity->body;
    const struct entity *mount = body_find(player->world, body->hero.mount);
    add_stats(sum, &rules->stats, 1);
    add_stats(sum, &rules->growth, body->level - 1);
    if (mount) add_stats(sum, &((const struct item *)body_of(mount)->is)->stats, 1);
    EACH (const struct good, good, &estate_of(player)->goods) {
        if (!good->is_worn || !good->item || !good->item->slot) continue;
        add_stats(sum, &good->item->stats, 1);
        for (uint32_t i = 0; good->data && i < rules->stat_count; i++)
            sum[i] += stat_in(good->data, rules->stat_names[i]);
    }
}

/* The script only looks here: whatever else it does is undone. */
static void consult_script(struct player *player, int64_t *sum) {
    const struct rules *rules = content_of(player->world)->rules;
    struct transaction deal = {player->world, player};
    json_t *table = must(json_object());
    for (uint32_t i = 0; i < rules->stat_count; i++)
        json_object_set_new(table, rules->stat_names[i], json_integer(sum[i]));
    struct call call = {EVENT_STATS, NULL, {AS_ENTITY(player->entity), AS_EDITED(&table)}};
    if (script_consult(&deal, &call))
        for (uint32_t i = 0; i < rules->stat_count; i++) sum[i] = stat_in(table, rules->stat_names[i]);
    transaction_undo(&deal);
    json_decref(table);
}

void vitals_refresh(struct entity *entity) {
    const struct content *content = content_of(entity->world);
    struct body *body = entity->body;
    int64_t sum[STATS_MAX] = {0};
    if (entity->player)
        sum_player(entity->player, sum);
    else
        add_stats(sum, &((const struct monster *)body->is)->stats, 1);
    EACH (const struct affliction, affliction, &body->effects) add_stats(sum, &affliction->effect->stats, 1);
    if (entity->player && script_wants(content, EVENT_STATS)) consult_script(entity->player, sum);

    const struct stats before = body->stats;
    for (size_t i = 0; i < STATS_MAX; i++) body->stats.of[i] = clamped(sum[i], -STAT_LIMIT, STAT_LIMIT);
    body->stats.of[STAT_HEALTH] = content->has_fighting ? clamped(sum[STAT_HEALTH], 1, STAT_LIMIT) : 0;
    body->stats.of[STAT_MANA] = content->has_fighting ? clamped(sum[STAT_MANA], 0, STAT_LIMIT) : 0;
    body->stats.of[STAT_SPEED] = clamped(sum[STAT_SPEED], 0, 1000);
    entity->step_ms = DEFAULT_STEP_MS * 100U / (uint32_t)MAX(body->stats.of[STAT_SPEED], 10);
    if (memcmp(&before, &body->stats, sizeof before) != 0) body_touch(entity, TOUCH_STATS | TOUCH_LOOK);
    if (content->has_fighting) vitals_set(entity, body->health, body->mana);
    if (entity->player) companions_follow(entity);
}

static bool is_whole(const struct body *body) {
    return body->health >= (uint32_t)body->stats.of[STAT_HEALTH] && body->mana >= (uint32_t)body->stats.of[STAT_MANA];
}

void vitals_set(struct entity *entity, int64_t health, int64_t mana) {
    struct body *body = entity->body;
    uint32_t new_health = (uint32_t)clamped(health, 0, body->stats.of[STAT_HEALTH]);
    uint32_t new_mana = (uint32_t)clamped(mana, 0, body->stats.of[STAT_MANA]);
    if (new_health != body->health) body_touch(entity, TOUCH_LOOK | TOUCH_VITALS);
    if (new_mana != body->mana) body_touch(entity, TOUCH_VITALS);
    body->health = new_health;
    body->mana = new_mana;
    if (!entity->player || !body->health || is_whole(body) || !content_of(entity->world)->rules->regeneration) return;
    if (!body->hero.next_recovery_ms) body->hero.next_recovery_ms = now_of(entity) + PULSE_MS;
    body_think_at(entity, body->hero.next_recovery_ms);
}

static void recover(struct entity *entity) {
    struct body *body = entity->body;
    if (!body->hero.next_recovery_ms) return;
    if (body->hero.next_recovery_ms > now_of(entity)) {
        body_think_at(entity, body->hero.next_recovery_ms);
        return;
    }
    body->hero.next_recovery_ms = 0;
    if (!body->health) return;
    int64_t percent = content_of(entity->world)->rules->regeneration;
    bool is_resting = now_of(entity) - body->fought_ms >= REST_MS;
    vitals_set(entity, body->health + (is_resting ? howmany(body->stats.of[STAT_HEALTH] * percent, 100) : 0),
               body->mana + howmany(body->stats.of[STAT_MANA] * percent, 100));
}

struct affliction *affliction_of(const struct entity *entity, const struct effect *effect) {
    EACH (struct affliction, affliction, &body_of(entity)->effects)
        if (affliction->effect == effect) return affliction;
    return NULL;
}

static void effects_changed(struct entity *entity) {
    body_touch(entity, TOUCH_LOOK | TOUCH_VITALS);
    vitals_refresh(entity);
}

void effect_apply(const struct entity *source, struct entity *target, const struct effect *effect) {
    struct body *body = target->body;
    struct affliction *affliction = affliction_of(target, effect);
    if (!can_fight(target) || is_dead(target)) return;
    if (!affliction && LIST_COUNT(struct affliction, &body->effects) == EFFECTS_MAX) return;
    if (!affliction)
        affliction = LIST_ADD(struct affliction, &body->effects, effect, .next_pulse_ms = now_of(target) + PULSE_MS);
    affliction->source = source ? source->uid : 0;
    affliction->until_ms = now_of(target) + effect->duration_ms;
    body_think_at(target, MIN(affliction->next_pulse_ms, affliction->until_ms));
    if (effect->stuns) {
        walk_stop(target);
        skill_interrupt(target);
    }
    effects_changed(target);
}

/* It ends when the entity next thinks, since ending it here could run a script. */
static void cut_short(struct world *world, const struct action *action) {
    struct entity *target = body_find(world, action->subject);
    const struct effect *effect = content_find(content_of(world), DEFINE_EFFECT, json_string_value(action->json));
    struct affliction *affliction = target ? affliction_of(target, effect) : NULL;
    if (!affliction) return;
    affliction->until_ms = MIN(affliction->until_ms, (uint64_t)action->amount);
    body_touch(target, TOUCH_VITALS);
    body_think_at(target, affliction->until_ms);
}

struct action effect_undoing(const struct entity *target, const struct effect *effect) {
    const struct affliction *before = affliction_of(target, effect);
    return (struct action){cut_short, IF_REFUSED, target->uid, .amount = before ? (int64_t)before->until_ms : 0,
                           .json = json_incref(effect->is.name)};
}

/* With a NULL effect, all of them. */
void effect_remove(struct entity *target, const struct effect *effect) {
    struct buffer *effects = &body_of(target)->effects;
    struct affliction *affliction = affliction_of(target, effect);
    if (effect ? !affliction : !effects->size) return;
    if (affliction)
        list_remove(effects, affliction, sizeof *affliction);
    else
        buffer_free(effects);
    effects_changed(target);
}

bool is_stunned(const struct entity *entity) {
    EACH (const struct affliction, affliction, &body_of(entity)->effects)
        if (affliction->effect->stuns) return true;
    return false;
}

/* One at a time, and the list is searched afresh, because a pulse can change it. */
static bool take_due_turn(struct entity *entity) {
    uint64_t now_ms = now_of(entity);
    EACH (struct affliction, affliction, &body_of(entity)->effects) {
        const struct effect *effect = affliction->effect;
        if (affliction->next_pulse_ms <= MIN(now_ms, affliction->until_ms)) {
            struct entity *source = body_find(entity->world, affliction->source);
            affliction->next_pulse_ms += PULSE_MS;
            if (effect->heal) combat_heal(source, entity, effect->heal, effect->is.key);
            if (effect->damage) combat_hurt(source, entity, effect->damage, effect->is.key);
            return true;
        }
        if (affliction->until_ms <= now_ms) {
            effect_remove(entity, effect);
            return true;
        }
        body_think_at(entity, MIN(affliction->next_pulse_ms, affliction->until_ms));
    }
    return false;
}

void vitals_think(struct entity *entity) {
    while (take_due_turn(entity)) {
    }
    if (entity->player) recover(entity);
}

bool cooldown_runs(const struct entity *entity, const struct definition *of) {
    EACH (const struct cooldown, cooldown, &body_of(entity)->cooldowns)
        if (cooldown->of == of) return cooldown->until_ms > now_of(entity);
    return false;
}

void cooldown_start(struct entity *entity, const struct definition *of, uint32_t ms) {
    struct buffer *cooldowns = &body_of(entity)->cooldowns;
    struct cooldown *found = NULL;
    if (!ms) return;
    EACH (struct cooldown, cooldown, cooldowns)
        if (cooldown->of == of) found = cooldown;
    if (!found) found = LIST_ADD(struct cooldown, cooldowns, of);
    found->until_ms = now_of(entity) + ms;
    body_touch(entity, TOUCH_VITALS);
}

static void set_number(json_t **object, const char *name, uint64_t number) {
    if (!*object) *object = must(json_object());
    json_object_set_new_nocheck(*object, name, json_integer((json_int_t)number));
}

json_t *vitals_save(const struct entity *entity) {
    static const char *const group_names[] = {"skills", "items", "effects"};
    const struct body *body = entity->body;
    json_t *saved = NULL, *groups[COUNT_OF(group_names)] = {0};
    if (body->health < (uint32_t)body->stats.of[STAT_HEALTH]) set_number(&saved, "health", body->health);
    if (body->mana < (uint32_t)body->stats.of[STAT_MANA]) set_number(&saved, "mana", body->mana);
    EACH (const struct cooldown, cooldown, &body->cooldowns)
        if (cooldown->until_ms > now_of(entity))
            set_number(&groups[cooldown->of->kind == DEFINE_ITEM], cooldown->of->key,
                       ms_until(entity->world, cooldown->until_ms));
    EACH (const struct affliction, affliction, &body->effects)
        set_number(&groups[2], affliction->effect->is.key, ms_until(entity->world, affliction->until_ms));
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if (groups[i] && !saved) saved = must(json_object());
        if (groups[i]) json_object_set_new_nocheck(saved, group_names[i], groups[i]);
    }
    return saved;
}

static uint32_t saved_number(const json_t *number) {
    return (uint32_t)MIN(MAX(json_integer_value(number), 0), (json_int_t)UINT32_MAX);
}

static void restore_cooldowns(struct entity *entity, json_t *saved, enum definition_kind kind) {
    const char *key = NULL;
    json_t *ms = NULL;
    json_object_foreach (saved, key, ms) {
        const struct definition *of = content_find(content_of(entity->world), kind, key);
        if (of) cooldown_start(entity, of, saved_number(ms));
    }
}

void vitals_restore(struct entity *entity, json_t *vitals) {
    struct body *body = entity->body;
    const json_t *health = json_object_get(vitals, "health"), *mana = json_object_get(vitals, "mana");
    const char *key = NULL;
    json_t *ms = NULL;
    body->health = json_is_integer(health) ? saved_number(health) : UINT32_MAX;
    body->mana = json_is_integer(mana) ? saved_number(mana) : UINT32_MAX;
    if (health) body->fought_ms = now_of(entity);
    restore_cooldowns(entity, json_object_get(vitals, "skills"), DEFINE_SKILL);
    restore_cooldowns(entity, json_object_get(vitals, "items"), DEFINE_ITEM);
    json_object_foreach (json_object_get(vitals, "effects"), key, ms) {
        const struct effect *effect = content_find(content_of(entity->world), DEFINE_EFFECT, key);
        if (!effect || !content_of(entity->world)->has_fighting ||
            LIST_COUNT(struct affliction, &body->effects) == EFFECTS_MAX)
            continue;
        uint64_t left = MIN(saved_number(ms), effect->duration_ms), now_ms = now_of(entity);
        uint64_t to_pulse = PULSE_MS - (effect->duration_ms - left) % PULSE_MS;
        LIST_ADD(struct affliction, &body->effects, effect, 0, now_ms + left, now_ms + to_pulse);
        body_think_at(entity, now_ms);
    }
}
