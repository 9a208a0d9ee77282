/* What a client is told of its own character. */
#include "world/game/play/rules.h"

struct told_quest {
    Gh__QuestState state;
    uint32_t counts[GOALS_MAX];
};

struct report {
    struct told_items items, currencies;
    struct buffer quests, quest_pointers;
};

void told_items_add(struct told_items *told, const struct good *good, int64_t count) {
    Gh__Item *item = (Gh__Item *)buffer_extend(&told->items, sizeof *item);
    gh__item__init(item);
    item->what = (char *)json_string_value(good->name);
    item->count = count;
    item->id = (char *)json_string_value(good->id);
    item->data = good->data && count ? json_dumps(good->data, JSON_COMPACT) : NULL;
    item->equipped = good->is_worn;
    item->bound = good_is_bound(good);
}

Gh__Item **told_items_list(struct told_items *told, size_t *count) {
    told->pointers.size = 0;
    EACH (Gh__Item, item, &told->items) LIST_ADD(Gh__Item *, &told->pointers, item);
    *count = LIST_COUNT(Gh__Item, &told->items);
    return (Gh__Item **)told->pointers.data;
}

void told_items_free(struct told_items *told) {
    EACH (Gh__Item, item, &told->items) free(item->data);
    buffer_free(&told->items);
    buffer_free(&told->pointers);
}

static void add_good(struct report *report, const struct good *good, int64_t count) {
    if (!good->item || good->item->class == ITEM_EXPERIENCE) return;
    told_items_add(good->item->class == ITEM_CURRENCY ? &report->currencies : &report->items, good, count);
}

/* Goods keep their order and new ones go last, so one pass finds the difference. */
static void add_goods(struct report *report, const struct estate *before, const struct estate *now) {
    const struct good *goods = (const struct good *)now->goods.data;
    size_t next = 0, count = LIST_COUNT(struct good, &now->goods);
    EACH (const struct good, old, &before->goods) {
        const struct good *good = next < count ? &goods[next] : NULL;
        if (!good || good->name != old->name || good->id != old->id) {
            add_good(report, old, 0);
            continue;
        }
        if (good->count != old->count || good->data != old->data || good->is_worn != old->is_worn ||
            good->is_bound != old->is_bound)
            add_good(report, good, good->count);
        next++;
    }
    for (; goods && next < count; next++) add_good(report, &goods[next], goods[next].count);
}

static struct told_quest quest_as_told(const struct estate *estate, const struct progress *progress) {
    struct told_quest told = {GH__QUEST_STATE__INIT};
    told.state.stage = quest_stage(estate, progress);
    if (progress && progress->counts)
        EACH (const struct goal, goal, &progress->quest->goals)
            told.counts[told.state.n_progress++] = quest_goal_count(estate, progress, goal);
    return told;
}

/* No quest ever leaves the list. */
static void add_quests(struct report *report, const struct estate *before, const struct estate *now) {
    const struct progress *olds = (const struct progress *)before->quests.data;
    size_t index = 0;
    EACH (const struct progress, progress, &now->quests) {
        const struct progress *old = index < LIST_COUNT(struct progress, &before->quests) ? &olds[index] : NULL;
        index++;
        if (!progress->quest || (old && !old->counts && !progress->counts && old->times == progress->times)) continue;
        struct told_quest was = quest_as_told(before, old), told = quest_as_told(now, progress);
        told.state.quest = (char *)progress->quest->is.key;
        if (was.state.stage != told.state.stage || memcmp(was.counts, told.counts, sizeof told.counts) != 0)
            buffer_append(&report->quests, &told, sizeof told);
    }
    EACH (struct told_quest, told, &report->quests) {
        told->state.progress = told->counts;
        LIST_ADD(Gh__QuestState *, &report->quest_pointers, &told->state);
    }
}

void report_character(struct player *player, const struct estate *before) {
    static const struct estate nothing;
    const struct content *content = content_of(player->world);
    const struct estate *estate = estate_of(player);
    const struct buffer *offered = &hero_of(player)->offered;
    struct report report = {0};
    Gh__Character told = GH__CHARACTER__INIT;
    if (!player_is_connected(player)) return;
    add_goods(&report, before ?: &nothing, estate);
    add_quests(&report, before ?: &nothing, estate);
    told.whole = !before;
    told.items = told_items_list(&report.items, &told.n_items);
    told.currencies = told_items_list(&report.currencies, &told.n_currencies);
    told.quests = (Gh__QuestState **)report.quest_pointers.data;
    told.n_quests = LIST_COUNT(void *, &report.quest_pointers);
    told.experience = estate_count(estate, content->experience);
    told.level = rules_level(content->rules, told.experience);
    told.level_at = rules_level_at(content->rules, told.level);
    told.next_level_at = rules_level_at(content->rules, told.level + 1);
    told.slots_used = (uint32_t)MIN(estate_slots_used(estate), INT32_MAX);
    told.pet = (char *)json_string_value(estate->pet);
    told.mount = (char *)json_string_value(estate->mount);
    told.offered = (char **)offered->data;
    told.n_offered = LIST_COUNT(char *, offered);
    if (!before || told.n_items || told.n_currencies || told.n_quests || before->pet != estate->pet ||
        before->mount != estate->mount || estate_count(before, content->experience) != told.experience)
        player_confirm(player, GH__ID__ID_CHARACTER, 0, &told.base);
    told_items_free(&report.items);
    told_items_free(&report.currencies);
    buffer_free(&report.quests);
    buffer_free(&report.quest_pointers);
}

enum { TIMERS_TOLD_MAX = 64 };

struct told_timers {
    Gh__Timer timers[TIMERS_TOLD_MAX], *listed[TIMERS_TOLD_MAX];
};

static void add_timer(struct told_timers *told, size_t *count, const char *name, uint64_t left_ms) {
    if (!left_ms || *count == TIMERS_TOLD_MAX) return;
    Gh__Timer *timer = told->listed[*count] = &told->timers[*count];
    ++*count;
    gh__timer__init(timer);
    timer->name = (char *)name;
    timer->left_ms = (uint32_t)left_ms;
}

void report_vitals(struct player *player, bool with_stats) {
    const struct content *content = content_of(player->world);
    const struct body *body = player->entity->body;
    Gh__Vitals vitals = GH__VITALS__INIT;
    struct told_timers cooldowns, effects;
    Gh__Stat stats[STATS_MAX], *listed_stats[STATS_MAX];
    if (!content->has_fighting || !player_is_connected(player)) return;
    vitals.health = body->health;
    vitals.health_max = (uint32_t)body->stats.of[STAT_HEALTH];
    vitals.mana = body->mana;
    vitals.mana_max = (uint32_t)body->stats.of[STAT_MANA];
    vitals.cooldowns = cooldowns.listed;
    vitals.effects = effects.listed;
    vitals.stats = listed_stats;
    EACH (const struct cooldown, cooldown, &body->cooldowns)
        add_timer(&cooldowns, &vitals.n_cooldowns, cooldown->of->key, ms_until(player->world, cooldown->until_ms));
    EACH (const struct affliction, affliction, &body->effects)
        add_timer(&effects, &vitals.n_effects, affliction->effect->is.key,
                  ms_until(player->world, affliction->until_ms));
    for (uint32_t i = 0; with_stats && i < content->rules->stat_count; i++) {
        gh__stat__init(listed_stats[vitals.n_stats++] = &stats[i]);
        stats[i].name = (char *)content->rules->stat_names[i];
        stats[i].value = body->stats.of[i];
    }
    player_send(player, GH__ID__ID_VITALS, 0, &vitals.base);
}

void report_notice(struct player *player, const char *text) {
    Gh__Notice notice = GH__NOTICE__INIT;
    notice.text = (char *)text;
    player_send(player, GH__ID__ID_NOTICE, 0, &notice.base);
}
