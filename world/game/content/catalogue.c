/* The Catalogue of proto/rpg.proto. Protobuf fields concatenate, so it is encoded an entry at a time, in parts. */
#include "world/game/content/content.h"

enum { PART_BYTES = 64 << 10 };

static void pack(struct buffer *part, const Gh__Catalogue *fields) {
    gh__catalogue__pack(fields, buffer_extend(part, gh__catalogue__get_packed_size(fields)));
}

static void append(struct content *content, const Gh__Catalogue *entry) {
    struct buffer *part = (struct buffer *)(content->catalogue.data + content->catalogue.size) - 1;
    if (part->size > PART_BYTES) {
        Gh__Catalogue more = GH__CATALOGUE__INIT;
        more.more = true;
        pack(part, &more);
        part = LIST_ADD(struct buffer, &content->catalogue, 0);
    }
    pack(part, entry);
}

static void add_currency(struct content *content, const struct item *item) {
    Gh__Catalogue part = GH__CATALOGUE__INIT;
    Gh__CurrencyInfo info = GH__CURRENCY_INFO__INIT;
    info.key = (char *)item->is.key;
    info.title = (char *)item->is.title;
    info.cap = item->cap;
    part.n_currencies = 1;
    part.currencies = &(Gh__CurrencyInfo *){&info};
    append(content, &part);
}

static void add_item(struct content *content, const struct item *item) {
    Gh__Catalogue part = GH__CATALOGUE__INIT;
    Gh__ItemInfo info = GH__ITEM_INFO__INIT;
    Gh__Stat stats[STATS_MAX], *listed[STATS_MAX];
    info.key = (char *)item->is.key;
    info.title = (char *)item->is.title;
    info.text = (char *)item->is.text;
    info.sprite = (char *)item->is.sprite;
    info.stack = item->stack;
    info.slot = (char *)item->slot;
    info.usable = item_is_usable(item);
    info.pet = item->class == ITEM_PET;
    info.mount = item->class == ITEM_MOUNT;
    info.sells_for = item->sells_for;
    info.currency = item->currency ? (char *)item->currency->is.key : NULL;
    info.level = item->level;
    info.stats = listed;
    for (uint32_t i = 0; i < content->rules->stat_count; i++) {
        gh__stat__init(&stats[i]);
        stats[i].name = (char *)content->rules->stat_names[i];
        stats[i].value = item->stats.of[i];
        if (stats[i].value) listed[info.n_stats++] = &stats[i];
    }
    part.n_items = 1;
    part.items = &(Gh__ItemInfo *){&info};
    append(content, &part);
}

static void add_skill(struct content *content, const struct skill *skill) {
    Gh__Catalogue part = GH__CATALOGUE__INIT;
    Gh__SkillInfo info = GH__SKILL_INFO__INIT;
    info.key = (char *)skill->is.key;
    info.title = (char *)skill->is.title;
    info.text = (char *)skill->is.text;
    info.aim = (Gh__Aim)skill->aim;
    info.range = skill->range;
    info.radius = skill->radius;
    info.cost = skill->cost;
    info.cast_ms = skill->cast_ms;
    info.cooldown_ms = skill->cooldown_ms;
    info.level = skill->level;
    info.damage = skill->damage;
    info.heal = skill->heal;
    part.n_skills = 1;
    part.skills = &(Gh__SkillInfo *){&info};
    append(content, &part);
}

static void add_quest(struct content *content, const struct quest *quest) {
    Gh__Catalogue part = GH__CATALOGUE__INIT;
    Gh__QuestInfo info = GH__QUEST_INFO__INIT;
    Gh__GoalInfo goals[GOALS_MAX], *listed_goals[GOALS_MAX];
    Gh__Item *rewards = NEW_ARRAY(Gh__Item, LIST_COUNT(struct amount, &quest->rewards));
    info.key = (char *)quest->is.key;
    info.title = (char *)quest->is.title;
    info.text = (char *)quest->is.text;
    info.giver = quest->giver ? (char *)quest->giver->is.key : NULL;
    info.taker = (char *)quest->taker->is.key;
    info.level = quest->level;
    info.goals = listed_goals;
    info.rewards = NEW_ARRAY(Gh__Item *, LIST_COUNT(struct amount, &quest->rewards));
    info.after = NEW_ARRAY(char *, LIST_COUNT(void *, &quest->after));
    EACH (const struct goal, goal, &quest->goals) {
        Gh__GoalInfo *told = listed_goals[info.n_goals] = &goals[info.n_goals];
        info.n_goals++;
        gh__goal_info__init(told);
        told->kind = goal->kind;
        told->key = (char *)goal->key;
        told->title = (char *)goal->title;
        told->count = goal->count;
    }
    EACH (const struct amount, reward, &quest->rewards) {
        Gh__Item *told = info.rewards[info.n_rewards] = &rewards[info.n_rewards];
        info.n_rewards++;
        gh__item__init(told);
        told->what = (char *)reward->item->is.key;
        told->count = reward->count;
    }
    EACH (const struct quest *, earlier, &quest->after) info.after[info.n_after++] = (char *)(*earlier)->is.key;
    part.n_quests = 1;
    part.quests = &(Gh__QuestInfo *){&info};
    append(content, &part);
    free(rewards);
    free(info.rewards);
    free(info.after);
}

void catalogue_pack(struct content *content) {
    Gh__Catalogue head = GH__CATALOGUE__INIT;
    head.title = (char *)content->rules->is.title;
    head.slots = content->rules->slots;
    pack(LIST_ADD(struct buffer, &content->catalogue, 0), &head);
    EACH_DEFINITION (const struct item, item, content, DEFINE_ITEM) {
        if (item->class == ITEM_CURRENCY) add_currency(content, item);
        if (item_takes_slots(item)) add_item(content, item);
    }
    EACH_DEFINITION (const struct skill, skill, content, DEFINE_SKILL)
        if (!skill->is_for_monsters) add_skill(content, skill);
    EACH_DEFINITION (const struct quest, quest, content, DEFINE_QUEST) add_quest(content, quest);
}
