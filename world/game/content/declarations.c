/* The fields of each kind of definition, and the checks that span several. docs/scripting.md describes them. */
#include "world/game/content/fields.h"

#include <ctype.h>

enum { POINTS_MAX = 100000000, REACH_MAX = 32, USUAL_TOP_LEVEL = 50 };

#define AT(type, member) offsetof(struct type, member)
#define TITLE \
    { "title", read_text, AT(definition, title) }
#define TEXT \
    { "text", read_text, AT(definition, text) }
#define SPRITE \
    { "sprite", read_text, AT(definition, sprite) }
#define LEVEL(type) \
    { "level", read_number, AT(type, level), 1, LEVELS_MAX, 1 }
#define STAT(type, name, stat, least, fallback) \
    { name, read_number, AT(type, stats.of[stat]), least, POINTS_MAX, fallback }
#define BINDS \
    { "binds", read_choice, AT(item, binds), .choices = "never|worn|always" }
/* clang-format off */
#define OF_ALL_THAT_FILLS_A_SLOT                                               \
    TITLE, TEXT, SPRITE, BINDS, LEVEL(item),                                   \
    {"price", read_amount, AT(item, price), 1, AMOUNT_MAX},                    \
    {"sells_for", read_amount, AT(item, sells_for), 0, AMOUNT_MAX},            \
    {"currency", read_reference, AT(item, currency), .refers_to = DEFINE_ITEM}
/* clang-format on */

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The base stats also say which stats there are. */
static bool read_base_stats(struct reading *reading, const struct field *field, json_t *value, void *into) {
    struct rules *rules = reading->content->rules;
    const char *name = NULL;
    json_t *number = NULL;
    json_object_foreach (value, name, number) {
        if (field_stat(reading, name) != STATS_MAX) continue;
        if (rules->stat_count == STATS_MAX) return fail(reading->problem, "a game has at most %d stats", STATS_MAX);
        rules->stat_names[rules->stat_count++] = name;
    }
    qsort(rules->stat_names + BUILT_IN_STATS, rules->stat_count - BUILT_IN_STATS, sizeof(char *), by_text);
    return read_stats(reading, field, value, into);
}

static bool read_levels(struct reading *reading, const struct field *field, json_t *value, void *into) {
    struct field rising = {"each of levels, which must rise,", .least = 1, .most = AMOUNT_MAX};
    ((struct buffer *)into)->size = 0;
    if (!field_is_list(reading, field, value)) return false;
    if (json_array_size(value) >= LEVELS_MAX) return fail(reading->problem, "a game has at most %d levels", LEVELS_MAX);
    for (size_t i = 0; i < json_array_size(value); i++) {
        int64_t *begins = LIST_ADD(int64_t, into, 0);
        if (!read_amount(reading, &rising, json_array_get(value, i), begins)) return false;
        rising.least = (double)*begins + 1;
    }
    return true;
}

static bool read_rolls(struct reading *reading, const struct field *field, json_t *value, void *into) {
    const char *name = NULL;
    json_t *range = NULL;
    if (!field_is_table(reading, field, value)) return false;
    json_object_foreach (value, name, range) {
        struct roll *roll = LIST_ADD(struct roll, into, field_stat(reading, name));
        int32_t ends[2];
        if (roll->stat == STATS_MAX ||
            !read_range(reading, &(struct field){name, .least = -POINTS_MAX, .most = POINTS_MAX}, range, ends))
            return false;
        roll->least = ends[0];
        roll->most = ends[1];
    }
    return true;
}

static bool read_loot(struct reading *reading, const struct field *field, json_t *value, void *into) {
    static const struct field fields[] = {
        {"item", read_reference, AT(loot, item), .refers_to = DEFINE_ITEM},
        {"count", read_range, AT(loot, least), 1, POINTS_MAX, 1},
        {"chance", read_fraction, AT(loot, chance), 0, 1, 1},
        {0},
    };
    if (!field_is_list(reading, field, value)) return false;
    for (size_t i = 0; i < json_array_size(value); i++) {
        struct loot *loot = LIST_ADD(struct loot, into, 0);
        if (!fields_read(reading, fields, json_array_get(value, i), loot)) return false;
        if (!loot->item) return fail(reading->problem, "each of loot must be like { item = \"key\", chance = 0.5 }");
        if (loot->item->class == ITEM_EXPERIENCE) return fail(reading->problem, "experience cannot lie on the ground");
        if (loot->item->is_unique && loot->most > 1) return fail(reading->problem, "unique items drop one at a time");
    }
    return true;
}

static bool read_goal_kind(struct reading *reading, const struct field *field, json_t *value, void *into) {
    struct goal *goal = into;
    if (goal->key) return fail(reading->problem, "a goal has only one of kill, collect, talk and deed");
    goal->kind = (Gh__GoalKind)field->least;
    if (!read_text(reading, field, value, &goal->key)) return false;
    if (goal->kind != GH__GOAL_KIND__GOAL_KIND_SCRIPT && !read_reference(reading, field, value, &goal->target))
        return false;
    goal->id = content_keep(reading->content, text_format("%s:%s", field->name, goal->key));
    goal->title = goal->target ? goal->target->title : goal->key;
    return true;
}

static bool read_goals(struct reading *reading, const struct field *field, json_t *value, void *into) {
    static const struct field fields[] = {
        {"kill", read_goal_kind, 0, GH__GOAL_KIND__GOAL_KIND_KILL, .refers_to = DEFINE_MONSTER},
        {"collect", read_goal_kind, 0, GH__GOAL_KIND__GOAL_KIND_COLLECT, .refers_to = DEFINE_ITEM},
        {"talk", read_goal_kind, 0, GH__GOAL_KIND__GOAL_KIND_TALK, .refers_to = DEFINE_NPC},
        {"deed", read_goal_kind, 0, GH__GOAL_KIND__GOAL_KIND_SCRIPT},
        {"count", read_number, AT(goal, count), 1, POINTS_MAX, 1},
        {"title", read_text, AT(goal, title)},
        {0},
    };
    if (!field_is_list(reading, field, value)) return false;
    if (json_array_size(value) > GOALS_MAX) return fail(reading->problem, "a quest has at most %d goals", GOALS_MAX);
    for (size_t i = 0; i < json_array_size(value); i++) {
        struct goal *goal = LIST_ADD(struct goal, into, 0);
        if (!fields_read(reading, fields, json_array_get(value, i), goal)) return false;
        if (!goal->key) return fail(reading->problem, "each of goals must be like { kill = \"key\", count = 3 }");
        EACH (const struct goal, other, (struct buffer *)into)
            if (other != goal && strcmp(other->id, goal->id) == 0)
                return fail(reading->problem, "it has the goal %.64s twice; give one a higher count", goal->id);
    }
    return true;
}

static const struct field rules_fields[] = {
    TITLE,
    {"version", read_number, AT(rules, version), 1, POINTS_MAX, 1},
    {"client_version_min", read_number, AT(rules, client_version_min), 0, INT32_MAX},
    {"slots", read_number, AT(rules, slots), 1, 1000, 30},
    {"regeneration", read_number, AT(rules, regeneration), 0, 100, 5},
    {"ground_seconds", read_seconds, AT(rules, ground_ms), 0.1, SECONDS_MAX, 120},
    {"stats", read_base_stats, AT(rules, stats)},
    {"growth", read_stats, AT(rules, growth)},
    {"levels", read_levels, AT(rules, levels)},
    {"start", read_amounts, AT(rules, start)},
    {0},
};

static const struct field place_fields[] = {
    TITLE,
    {"entry", read_flag, AT(place, is_entry)},
    {"tables", read_flag, AT(place, has_tables)},
    {"party", read_flag, AT(place, is_for_parties)},
    {"pvp", read_flag, AT(place, has_pvp)},
    {"capacity", read_number, AT(place, capacity), 1, POINTS_MAX},
    {"revive", read_reference, AT(place, revives_at), .refers_to = DEFINE_MAP},
    {0},
};

static const struct field item_fields[] = {
    OF_ALL_THAT_FILLS_A_SLOT,
    {"stack", read_number, AT(item, stack), 1, POINTS_MAX, 99},
    {"unique", read_flag, AT(item, is_unique)},
    {"slot", read_text, AT(item, slot)},
    {"stats", read_stats, AT(item, stats)},
    {"rolls", read_rolls, AT(item, rolls)},
    {"heal", read_number, AT(item, heal), 0, POINTS_MAX},
    {"mana", read_number, AT(item, mana), 0, POINTS_MAX},
    {"effect", read_reference, AT(item, effect), .refers_to = DEFINE_EFFECT},
    {"cooldown", read_seconds, AT(item, cooldown_ms), 0, SECONDS_MAX},
    {"kept", read_flag, AT(item, is_kept)},
    {0},
};

static const struct field currency_fields[] = {
    TITLE, SPRITE, BINDS, {"cap", read_amount, AT(item, cap), 1, AMOUNT_MAX, 1e9}, {0},
};

static const struct field pet_fields[] = {
    OF_ALL_THAT_FILLS_A_SLOT,
    STAT(item, "attack", STAT_ATTACK, 0, 0),
    {"range", read_number, AT(item, range), 1, REACH_MAX, 1},
    {"attack_seconds", read_seconds, AT(item, blow_ms), 0.05, SECONDS_MAX, 1.5},
    {0},
};

static const struct field mount_fields[] = {
    OF_ALL_THAT_FILLS_A_SLOT,
    STAT(item, "speed", STAT_SPEED, 0, 50),
    {"stats", read_stats, AT(item, stats)},
    {0},
};

static const struct field skill_fields[] = {
    TITLE,
    TEXT,
    LEVEL(skill),
    {"monsters_only", read_flag, AT(skill, is_for_monsters)},
    {"aim", read_choice, AT(skill, aim), .choices = "enemy|ally|self|ground"},
    {"range", read_number, AT(skill, range), 0, REACH_MAX, 1},
    {"radius", read_number, AT(skill, radius), 0, REACH_MAX},
    {"cost", read_number, AT(skill, cost), 0, POINTS_MAX},
    {"cast", read_seconds, AT(skill, cast_ms), 0, 3600},
    {"cooldown", read_seconds, AT(skill, cooldown_ms), 0, SECONDS_MAX, 1},
    {"damage", read_number, AT(skill, damage), 0, POINTS_MAX},
    {"heal", read_number, AT(skill, heal), 0, POINTS_MAX},
    {"effect", read_reference, AT(skill, effect), .refers_to = DEFINE_EFFECT},
    {0},
};

static const struct field effect_fields[] = {
    TITLE,
    {"seconds", read_seconds, AT(effect, duration_ms), 0.05, SECONDS_MAX, 5},
    {"damage", read_number, AT(effect, damage), 0, POINTS_MAX},
    {"heal", read_number, AT(effect, heal), 0, POINTS_MAX},
    {"stun", read_flag, AT(effect, stuns)},
    {"stats", read_stats, AT(effect, stats)},
    {0},
};

static const struct field monster_fields[] = {
    TITLE,
    SPRITE,
    LEVEL(monster),
    STAT(monster, "health", STAT_HEALTH, 1, 20),
    STAT(monster, "attack", STAT_ATTACK, 0, 0),
    STAT(monster, "defence", STAT_DEFENCE, 0, 0),
    STAT(monster, "speed", STAT_SPEED, 0, 80),
    {"stats", read_stats, AT(monster, stats)},
    {"aggro", read_number, AT(monster, aggro), 0, 16},
    {"leash", read_number, AT(monster, leash), 1, 256, 14},
    {"wander", read_number, AT(monster, wander), 0, REACH_MAX, 3},
    {"range", read_number, AT(monster, range), 1, REACH_MAX, 1},
    {"attack_seconds", read_seconds, AT(monster, blow_ms), 0.05, SECONDS_MAX, 1.5},
    {"respawn", read_seconds, AT(monster, respawn_ms), 0, SECONDS_MAX, 30},
    {"experience", read_amount, AT(monster, experience), 0, AMOUNT_MAX},
    {"skills", read_references, AT(monster, skills), .refers_to = DEFINE_SKILL},
    {"loot", read_loot, AT(monster, loot)},
    {0},
};

static const struct field npc_fields[] = {
    TITLE,
    TEXT,
    SPRITE,
    {"sells", read_references, AT(npc, wares), .refers_to = DEFINE_ITEM},
    {"map", read_reference, AT(npc, place), .refers_to = DEFINE_MAP},
    {"x", read_number, AT(npc, x), 0, MAP_SIDE_MAX},
    {"y", read_number, AT(npc, y), 0, MAP_SIDE_MAX},
    {0},
};

static const struct field quest_fields[] = {
    TITLE,
    TEXT,
    LEVEL(quest),
    {"giver", read_reference, AT(quest, giver), .refers_to = DEFINE_NPC},
    {"taker", read_reference, AT(quest, taker), .refers_to = DEFINE_NPC},
    {"after", read_references, AT(quest, after), .refers_to = DEFINE_QUEST},
    {"repeats", read_flag, AT(quest, repeats)},
    {"goals", read_goals, AT(quest, goals)},
    {"reward", read_amounts, AT(quest, rewards)},
    {0},
};

static bool read_rules(struct reading *reading, struct definition *definition) {
    struct rules *rules = (struct rules *)definition;
    memcpy(rules->stat_names, (const char *[]){"health", "mana", "attack", "defence", "speed"},
           BUILT_IN_STATS * sizeof(char *));
    rules->stat_count = BUILT_IN_STATS;
    rules->stats = (struct stats){{[STAT_HEALTH] = 100, [STAT_MANA] = 50, [STAT_SPEED] = 100}};
    rules->growth = (struct stats){{[STAT_HEALTH] = 10, [STAT_MANA] = 5, [STAT_ATTACK] = 1}};
    for (int64_t level = 1; level < USUAL_TOP_LEVEL; level++)
        LIST_ADD(int64_t, &rules->levels, 50 * level * (level + 1));
    definition->title = "";
    return fields_read(reading, rules_fields, definition->fields, rules);
}

static bool read_place(struct reading *reading, struct definition *definition) {
    struct place *place = (struct place *)definition;
    if (!fields_read(reading, place_fields, definition->fields, place)) return false;
    if (place->is_for_parties && (place->is_entry || place->has_tables))
        return fail(reading->problem, "a party's map is entered only by portal, so it cannot have entry or tables");
    return true;
}

static const struct item *first_currency(const struct content *content) {
    EACH_DEFINITION (const struct item, item, content, DEFINE_ITEM)
        if (item->class == ITEM_CURRENCY) return item;
    return NULL;
}

static bool read_item(struct reading *reading, struct definition *definition) {
    static const struct field *const fields[] = {[ITEM_PLAIN] = item_fields,
                                                 [ITEM_CURRENCY] = currency_fields,
                                                 [ITEM_EXPERIENCE] = currency_fields,
                                                 [ITEM_PET] = pet_fields,
                                                 [ITEM_MOUNT] = mount_fields};
    struct item *item = (struct item *)definition;
    item->stack = 1;
    item->sells_for = -1;
    item->currency = first_currency(reading->content);
    if (item->class != ITEM_PLAIN && item->class != ITEM_CURRENCY) item->binds = BINDS_ALWAYS;
    if (!fields_read(reading, fields[item->class], definition->fields, item)) return false;
    item->is_unique |= item->slot || item->rolls.size;
    if (item->is_unique) item->stack = 1;
    if (item->class != ITEM_CURRENCY) item->cap = AMOUNT_MAX;
    if (item->sells_for < 0) item->sells_for = item->price / 2;
    reading->culprit = NULL;
    if (item->price && item->sells_for > item->price)
        return fail(reading->problem, "sells_for is above price, so buying and selling it would make money");
    if ((item->price || item->sells_for) && (!item->currency || item->currency->class != ITEM_CURRENCY))
        return fail(reading->problem, "its price needs a currency, as in game.currency(\"gold\")");
    return true;
}

static bool read_npc(struct reading *reading, struct definition *definition) {
    struct npc *npc = (struct npc *)definition;
    if (!fields_read(reading, npc_fields, definition->fields, npc)) return false;
    EACH (const struct item *, ware, &npc->wares) {
        reading->culprit = (*ware)->is.key;
        if (!(*ware)->price) return fail(reading->problem, "it sells \"%s\", which has no price", (*ware)->is.key);
    }
    reading->culprit = NULL;
    int given = !!npc->place + !!json_object_get(definition->fields, "x") + !!json_object_get(definition->fields, "y");
    if (given % 3) return fail(reading->problem, "it needs all of map, x and y, or none");
    if (npc->place && !map_is_open(npc->place->map, npc->x, npc->y))
        return fail(reading->problem, "%u,%u is in a wall or off the map", npc->x, npc->y);
    return true;
}

static bool read_quest(struct reading *reading, struct definition *definition) {
    struct quest *quest = (struct quest *)definition;
    if (!fields_read(reading, quest_fields, definition->fields, quest)) return false;
    reading->culprit = NULL;
    if (!quest->taker) quest->taker = quest->giver;
    if (!quest->taker) return fail(reading->problem, "it needs a giver or a taker, which is an NPC");
    LIST_ADD(const struct quest *, &((struct npc *)quest->taker)->quests, quest);
    if (quest->giver && quest->giver != quest->taker)
        LIST_ADD(const struct quest *, &((struct npc *)quest->giver)->quests, quest);
    return true;
}

static bool read_definition(struct reading *reading, struct definition *definition) {
    reading->culprit = NULL;
    switch (definition->kind) {
    case DEFINE_GAME: return read_rules(reading, definition);
    case DEFINE_MAP: return read_place(reading, definition);
    case DEFINE_ITEM: return read_item(reading, definition);
    case DEFINE_SKILL: return fields_read(reading, skill_fields, definition->fields, definition);
    case DEFINE_EFFECT: return fields_read(reading, effect_fields, definition->fields, definition);
    case DEFINE_MONSTER: return fields_read(reading, monster_fields, definition->fields, definition);
    case DEFINE_NPC: return read_npc(reading, definition);
    case DEFINE_QUEST: return read_quest(reading, definition);
    case DEFINE_MESSAGE: return message_check_declaration(definition->fields, reading->problem);
    default: return true;
    }
}

static bool is_word_letter(char letter) {
    return isalnum((unsigned char)letter) || letter == '_';
}

/* A declaration spans lines: the one to name is the first that has the word, before a line that starts afresh. */
static unsigned line_of_word(struct origin origin, const char *word) {
    size_t size = word ? strlen(word) : 0;
    unsigned line = origin.line;
    for (const char *at = origin.text; size && at && *at; at++) {
        if (*at == '\n' && is_word_letter(at[1])) break;
        line += *at == '\n';
        if (strncmp(at, word, size) == 0 && !is_word_letter(at[size]) && (at == origin.text || !is_word_letter(at[-1])))
            return line;
    }
    return origin.line;
}

static bool blame(const struct reading *reading, const struct definition *definition) {
    const struct problem cause = *reading->problem;
    const char *folder = reading->content->folder, *file = definition->origin.file;
    unsigned line = line_of_word(definition->origin, reading->culprit);
    if (definition->kind == DEFINE_GAME) return fail(reading->problem, "%s/%s:%u: %s", folder, file, line, cause.text);
    return fail(reading->problem, "%s/%s:%u: %s \"%s\": %s", folder, file, line, definition_kind_name(definition->kind),
                definition->key, cause.text);
}

/* Finishes every quest that can be, round by round; what is left waits for itself. */
static const struct quest *quest_in_a_circle(const struct content *content) {
    json_t *finished = must(json_object());
    const struct quest *stuck = NULL;
    size_t before = 0;
    do {
        before = json_object_size(finished);
        stuck = NULL;
        EACH_DEFINITION (const struct quest, quest, content, DEFINE_QUEST) {
            bool is_free = true;
            EACH (const struct quest *, earlier, &quest->after)
                is_free = is_free && json_object_get(finished, (*earlier)->is.key);
            if (is_free) json_object_set(finished, quest->is.key, json_true());
            if (!is_free && !stuck) stuck = quest;
        }
    } while (stuck && json_object_size(finished) > before);
    json_decref(finished);
    return stuck;
}

bool declarations_read(struct content *content, struct problem *problem) {
    struct reading reading = {content, problem};
    for (size_t kind = 0; kind < DEFINITION_KINDS; kind++)
        EACH_DEFINITION (struct definition, definition, content, kind)
            if (!read_definition(&reading, definition)) return blame(&reading, definition);
    content->has_fighting = content->defined[DEFINE_SKILL] || content->defined[DEFINE_MONSTER];
    const struct quest *stuck = quest_in_a_circle(content);
    if (!stuck) return true;
    reading.culprit = "after";
    fail(problem, "nobody could ever start it, because the quests that it comes after go round in a circle");
    return blame(&reading, &stuck->is);
}
