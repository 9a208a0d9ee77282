/* The tables of definitions. */
#include "world/game/content/content.h"

#include "world/script/script.h"

static const struct {
    const char *name;
    size_t size;
} kinds[DEFINITION_KINDS] = {
    [DEFINE_GAME] = {"game", sizeof(struct rules)},
    [DEFINE_MAP] = {"map", sizeof(struct place)},
    [DEFINE_ITEM] = {"item", sizeof(struct item)},
    [DEFINE_SKILL] = {"skill", sizeof(struct skill)},
    [DEFINE_EFFECT] = {"effect", sizeof(struct effect)},
    [DEFINE_MONSTER] = {"monster", sizeof(struct monster)},
    [DEFINE_NPC] = {"NPC", sizeof(struct npc)},
    [DEFINE_QUEST] = {"quest", sizeof(struct quest)},
    [DEFINE_MESSAGE] = {"message", sizeof(struct definition)},
    [DEFINE_TIMER] = {"timer", sizeof(struct timer)},
};

const char *definition_kind_name(enum definition_kind kind) {
    return kinds[kind].name;
}

bool key_is_valid(const char *key, size_t size) {
    return key && size && size <= KEY_MAX &&
           strspn(key, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == size;
}

void *content_keep(struct content *content, void *memory) {
    LIST_ADD(void *, &content->kept, memory);
    return memory;
}

void *content_define(struct content *content, enum definition_kind kind, const char *key) {
    struct definition *definition = must(calloc(1, kinds[kind].size));
    definition->kind = kind;
    definition->name = must(json_string(key));
    definition->key = definition->title = definition->sprite = json_string_value(definition->name);
    definition->text = "";
    HASH_ADD_KEYPTR(hh, content->defined[kind], definition->key, strlen(key), definition);
    return definition;
}

const void *content_find_bytes(const struct content *content, enum definition_kind kind, ProtobufCBinaryData key) {
    struct definition *definition = NULL;
    if (key.len) HASH_FIND(hh, content->defined[kind], key.data, key.len, definition);
    return definition;
}

const void *content_find(const struct content *content, enum definition_kind kind, const char *key) {
    return content_find_bytes(content, kind, (ProtobufCBinaryData){key ? strlen(key) : 0, (uint8_t *)key});
}

bool fail_unknown(struct problem *problem, const char *noun, const struct nearest *nearest) {
    if (!nearest->best) return fail(problem, "there is no %s \"%.64s\"", noun, nearest->wrong);
    return fail(problem, "there is no %s \"%.64s\"; did you mean \"%s\"?", noun, nearest->wrong, nearest->best);
}

const void *content_need(const struct content *content, enum definition_kind kind, const char *key,
                         struct problem *problem) {
    const void *found = content_find(content, kind, key);
    if (found) return found;
    struct nearest nearest = {.wrong = key};
    EACH_DEFINITION (const struct definition, other, content, kind) nearest_offer(&nearest, other->key);
    fail_unknown(problem, kinds[kind].name, &nearest);
    return NULL;
}

bool item_is_usable(const struct item *item) {
    return item->heal || item->mana || item->effect || script_handles(&item->is, EVENT_USE);
}

uint32_t rules_stat(const struct rules *rules, const char *name, struct problem *problem) {
    for (uint32_t stat = 0; stat < rules->stat_count; stat++)
        if (strcmp(rules->stat_names[stat], name) == 0) return stat;
    struct nearest nearest = {.wrong = name};
    for (uint32_t stat = 0; stat < rules->stat_count; stat++) nearest_offer(&nearest, rules->stat_names[stat]);
    fail_unknown(problem, "stat", &nearest);
    return STATS_MAX;
}

uint32_t rules_level(const struct rules *rules, int64_t experience) {
    uint32_t level = 1;
    EACH (const int64_t, begins, &rules->levels) {
        if (experience < *begins) break;
        level++;
    }
    return level;
}

int64_t rules_level_at(const struct rules *rules, uint32_t level) {
    if (level < 2 || level - 2 >= LIST_COUNT(int64_t, &rules->levels)) return 0;
    return ((const int64_t *)rules->levels.data)[level - 2];
}

static void free_lists(struct buffer **lists) {
    for (; *lists; lists++) buffer_free(*lists);
}

#define FREE_LISTS(...) free_lists((struct buffer *[]){__VA_ARGS__, NULL})

static void free_definition(struct definition *definition) {
    union {
        struct definition *any;
        struct rules *rules;
        struct place *place;
        struct item *item;
        struct monster *monster;
        struct npc *npc;
        struct quest *quest;
    } as = {definition};
    switch (definition->kind) {
    case DEFINE_GAME: FREE_LISTS(&as.rules->levels, &as.rules->start); break;
    case DEFINE_ITEM: FREE_LISTS(&as.item->rolls); break;
    case DEFINE_MONSTER: FREE_LISTS(&as.monster->skills, &as.monster->loot); break;
    case DEFINE_NPC: FREE_LISTS(&as.npc->wares, &as.npc->quests); break;
    case DEFINE_QUEST: FREE_LISTS(&as.quest->after, &as.quest->goals, &as.quest->rewards); break;
    case DEFINE_MAP:
        EACH (struct band, band, &as.place->bands) buffer_free(&band->packed);
        FREE_LISTS(&as.place->spawns, &as.place->portals, &as.place->spawners, &as.place->stands, &as.place->bands);
        map_free(as.place->map);
        break;
    default: break;
    }
    json_decref(definition->name);
    json_decref(definition->fields);
    free(definition);
}

void content_free(struct content *content) {
    if (!content) return;
    script_free(content->script);
    for (size_t kind = 0; kind < DEFINITION_KINDS; kind++) {
        struct definition *next = content->defined[kind];
        HASH_CLEAR(hh, content->defined[kind]);
        for (struct definition *definition; (definition = next);) {
            next = definition->hh.next;
            free_definition(definition);
        }
    }
    EACH (void *, memory, &content->kept) free(*memory);
    EACH (struct buffer, part, &content->catalogue) buffer_free(part);
    FREE_LISTS(&content->kept, &content->catalogue, &content->warnings);
    json_decref(content->slips);
    free(content->folder);
    free(content);
}
