/* world/game/content/content.h: a game folder, loaded: its maps, and all that its script declared, with every name
 * checked and turned into a pointer. It does not change once loaded, and a reload replaces it whole.
 *
 * Loading touches no shard, so it may run on another thread. */
#pragma once
#include "gatehold.pb-c.h"
#include "world/game/list.h"
#include "world/map/map.h"

#include <uthash.h>

enum { KEY_MAX = 40, TEXT_BYTES_MAX = 4096, STATS_MAX = 16, GOALS_MAX = 8, LEVELS_MAX = 1000 };
enum { SECONDS_MAX = 30 * 86400 };

/* The most of anything: every such number is exact in JSON, in JavaScript and in Redis's Lua, and so are sums of them.
 */
#define AMOUNT_MAX INT64_C(1000000000000000)

enum definition_kind {
    DEFINE_GAME,
    DEFINE_MAP,
    DEFINE_ITEM, /* Currencies, pets and mounts too: all that can be held shares one set of keys. */
    DEFINE_SKILL,
    DEFINE_EFFECT,
    DEFINE_MONSTER,
    DEFINE_NPC,
    DEFINE_QUEST,
    DEFINE_MESSAGE,
    DEFINE_TIMER,
    DEFINITION_KINDS,
};

/* Where something was declared. `text` is the file from that line on. */
struct origin {
    const char *file, *text;
    unsigned line;
};

/* What every kind starts with. */
struct definition {
    enum definition_kind kind;
    const char *key, *title, *text, *sprite;
    json_t *name;   /* The key, for whatever must outlive this content. */
    json_t *fields; /* As declared; NULL for a map that the script does not mention. */
    struct origin origin;
    struct handler *handlers;
    UT_hash_handle hh;
};

enum { STAT_HEALTH, STAT_MANA, STAT_ATTACK, STAT_DEFENCE, STAT_SPEED, BUILT_IN_STATS };

struct stats {
    int32_t of[STATS_MAX];
};

struct amount {
    const struct item *item;
    int64_t count;
};

struct effect {
    struct definition is;
    uint32_t duration_ms, damage, heal; /* The last two, each second. */
    bool stuns;
    struct stats stats;
};

enum item_class { ITEM_PLAIN, ITEM_CURRENCY, ITEM_EXPERIENCE, ITEM_PET, ITEM_MOUNT };
enum item_binding { BINDS_NEVER, BINDS_WHEN_WORN, BINDS_ALWAYS };

struct roll {
    uint32_t stat;
    int32_t least, most;
};

struct item {
    struct definition is;
    enum item_class class;
    uint32_t binds; /* An item_binding. */
    bool is_unique, is_kept;
    uint32_t stack, level, heal, mana, cooldown_ms;
    uint32_t range, blow_ms; /* A pet's. */
    int64_t cap, price, sells_for;
    const char *slot;
    const struct item *currency;
    const struct effect *effect;
    struct stats stats;  /* A pet's own; otherwise added to the wearer's or rider's. */
    struct buffer rolls; /* Of struct roll. */
};

struct skill {
    struct definition is;
    uint32_t aim; /* A Gh__Aim. */
    uint32_t range, radius, cost, cast_ms, cooldown_ms, level, damage, heal;
    bool is_for_monsters;
    const struct effect *effect;
};

struct loot {
    const struct item *item;
    double chance;
    uint32_t least, most;
};

struct monster {
    struct definition is;
    struct stats stats;
    uint32_t level, aggro, leash, wander, range, blow_ms, respawn_ms;
    int64_t experience;
    struct buffer skills; /* Of pointers. */
    struct buffer loot;
};

struct npc {
    struct definition is;
    struct buffer wares, quests; /* Of pointers to items, and to the quests that it gives or takes. */
    const struct place *place;   /* If the script says where it stands. */
    uint32_t x, y;
};

struct goal {
    Gh__GoalKind kind;
    const char *key, *title;
    const char *id;                  /* As in "kill:rat". Progress is saved under it, so goals can change places. */
    const struct definition *target; /* NULL for a script's goal. */
    uint32_t count;
};

struct quest {
    struct definition is;
    const struct npc *giver, *taker;
    uint32_t level;
    bool repeats;
    struct buffer after; /* Of pointers to quests. */
    struct buffer goals;
    struct buffer rewards; /* Of struct amount. */
};

struct timer {
    struct definition is;
    uint32_t period_ms;        /* 0 for one that a script starts. */
    const struct place *place; /* NULL for every map. */
};

/* A rectangle of a map, with one tile of it that is known to be open. */
struct area {
    struct tile at, open;
    uint16_t width, height;
};

struct spawn {
    const char *name;
    struct area area;
};

struct portal {
    struct area area;
    const char *title;
    const struct place *to;
    const struct spawn *spawn; /* NULL for the map's usual one. */
};

struct spawner {
    const char *id; /* The same in another version of the map, if the monster and its corner are. */
    const struct monster *monster;
    struct area area;
    uint32_t count, respawn_ms;
};

struct stand {
    const struct npc *npc;
    struct tile at;
};

struct band {
    uint32_t first_row, rows;
    struct buffer packed;
};

/* A map, and what the game has put on it. */
struct place {
    struct definition is;
    struct map *map;
    bool is_entry, has_tables, is_for_parties, has_pvp;
    uint32_t capacity;
    const struct place *revives_at;
    struct buffer spawns, portals, spawners, stands, bands; /* Each of the struct above with that name. */
};

struct rules {
    struct definition is;
    uint32_t version, client_version_min, slots, regeneration, ground_ms;
    const char *stat_names[STATS_MAX];
    uint32_t stat_count;
    struct stats stats, growth;
    struct buffer levels; /* Of int64_t: the experience at which level 2 begins, and so on. */
    struct buffer start;  /* Of struct amount. */
};

struct content {
    char *folder;
    struct definition *defined[DEFINITION_KINDS]; /* Hash tables, in the order of declaration. */
    struct rules *rules;
    const struct place *entry;
    const struct item *experience;
    bool has_fighting;

    struct buffer warnings; /* Of texts, each with a file and a line. */
    json_t *slips;          /* The words that slips.c has looked into. */

    struct script *script;   /* NULL in a game of maps alone. */
    uint32_t hooked;         /* A bit for each event (world/script/script.h) that has a handler. */
    struct buffer catalogue; /* Of buffers: its parts, encoded. */
    struct buffer kept;      /* Of pointers that are freed with the content. */
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_DEFINITION(type, member, content, kind) \
    for (type *member = (type *)(content)->defined[kind]; member; member = ((const struct definition *)member)->hh.next)
// NOLINTEND(bugprone-macro-parentheses)

/* load.c: NULL if the folder holds no valid game. The problem then starts with a file and, if it has one, a line. */
struct content *content_load(const char *folder, struct problem *problem);

/* content.c */
void content_free(struct content *content);
const char *definition_kind_name(enum definition_kind kind);
bool key_is_valid(const char *key, size_t size);

/* Each is NULL if there is none. */
const void *content_find(const struct content *content, enum definition_kind kind, const char *key);
const void *content_find_bytes(const struct content *content, enum definition_kind kind, ProtobufCBinaryData key);

/* As content_find(), but says why not, and suggests the nearest key. */
const void *content_need(const struct content *content, enum definition_kind kind, const char *key,
                         struct problem *problem);

/* Says that `nearest->wrong` is no `noun`, and returns false. */
bool fail_unknown(struct problem *problem, const char *noun, const struct nearest *nearest);

/* The key must be new, and valid UTF-8. */
void *content_define(struct content *content, enum definition_kind kind, const char *key);
void *content_keep(struct content *content, void *memory);

bool item_is_usable(const struct item *item);

/* STATS_MAX, with a problem that suggests the nearest, if the game has no such stat. */
uint32_t rules_stat(const struct rules *rules, const char *name, struct problem *problem);

uint32_t rules_level(const struct rules *rules, int64_t experience);

/* 0 past the top level. */
int64_t rules_level_at(const struct rules *rules, uint32_t level);

static inline bool item_takes_slots(const struct item *item) {
    return item->class != ITEM_CURRENCY && item->class != ITEM_EXPERIENCE;
}

static inline bool area_holds(const struct area *area, struct tile tile) {
    return (unsigned)(tile.x - area->at.x) < area->width && (unsigned)(tile.y - area->at.y) < area->height;
}

/* declarations.c: reads every definition's fields. */
bool declarations_read(struct content *content, struct problem *problem);

/* places.c */
bool places_read(struct content *content, struct problem *problem);

/* With a NULL name, the one for newcomers. NULL if there is none. */
const struct spawn *place_spawn(const struct place *place, const char *name);
struct tile area_random_open(const struct area *area, const struct map *map, struct random *random);

/* slips.c: adds a warning, once for each word, if an object's `word` is nearly `meant`, which is in lower case. */
void slips_note(struct content *content, const struct map *map, const struct map_object *object, const char *noun,
                const char *word, const char *meant);

/* terrain.c and catalogue.c: what clients ask for, made once. */
void terrain_pack(struct place *place);
void catalogue_pack(struct content *content);

/* messages.c: whether a declaration of a message's fields is sound, and whether a body keeps to a sound one. */
bool message_check_declaration(json_t *fields, struct problem *problem);
bool message_check(json_t *fields, json_t *body, struct problem *problem);
