/* world/game/play/character.h: what the rules keep for a player wherever it is, and what its client is told of that. */
#pragma once
#include "world/game/play/scene.h"

struct character {
    struct estate estate;
    json_t *vitals;         /* As loaded, or as its body left them; NULL if it was whole and rested. */
    bool has_stored_vitals; /* Whether the last save had any. */
    bool has_entered;       /* The script has been told that it is in this world. */
    uint32_t overdraft;     /* Changes and ledger lines that wait for Redis beyond commit_has_room(). */
    uint64_t served_until_ms;
};

static inline struct character *character_of(const struct player *player) {
    return player->character;
}

static inline struct estate *estate_of(const struct player *player) {
    return &character_of(player)->estate;
}

static inline struct hero *hero_of(const struct player *player) {
    return &body_of(player->entity)->hero;
}

static inline uint32_t character_level(const struct player *player) {
    const struct content *content = content_of(player->world);
    return rules_level(content->rules, estate_count(estate_of(player), content->experience));
}

/* character.c */

/* If not, the deal is doomed. */
bool character_has_level(struct transaction *deal, const struct player *player, uint32_t level,
                         const struct definition *wanted);

/* Gives the entity its body, if the game has a script, and takes it away. `vitals` may be NULL. */
void character_embody(struct player *player, json_t *vitals);
void character_disembody(struct player *player);

/* Tells the client all of it, and the script that the client is there. */
void character_greet(struct player *player);

/* After a refused write. */
void character_put_back(struct player *player);

/* A transaction that changed it is committing. */
void character_changed(struct transaction *deal, struct player *player, const struct estate *before);

/* Ends its dialogue, its trade and its cast. */
void character_interrupt(struct player *player);

/* report.c. With a NULL `before`, the whole character. */
void report_character(struct player *player, const struct estate *before);
void report_vitals(struct player *player, bool with_stats);
void report_notice(struct player *player, const char *text);

/* Goods as a message's list of items. A zeroed one is empty. */
struct told_items {
    struct buffer items, pointers;
};
void told_items_add(struct told_items *told, const struct good *good, int64_t count);
Gh__Item **told_items_list(struct told_items *told, size_t *count);
void told_items_free(struct told_items *told);
