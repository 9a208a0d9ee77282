/* world/game/value/estate.h: all that has value in one character or one shared record, and its stored form.
 *
 * Only a transaction (transaction.h) changes one. The JSON in it is never changed in place, only replaced, so a copy
 * is cheap. What the game no longer defines has a name but no definition: it is kept, unseen, and takes no room. */
#pragma once
#include "world/game/content/content.h"

enum { SAVED_FORMAT = 1, DOCUMENT_BYTES_MAX = 64 << 10 };

/* All of one stackable item or currency, or one unique item. */
struct good {
    json_t *name;
    const struct item *item;
    int64_t count;
    json_t *id, *data; /* A unique item's. `data` may be NULL. */
    bool is_worn, is_bound;
};

struct progress {
    json_t *name;
    const struct quest *quest;
    uint32_t times; /* That it was finished. */
    json_t *counts; /* By each goal's id; NULL unless it is active. A goal to collect is counted in the bag instead. */
};

struct estate {
    struct holding *holding;
    struct player *player;       /* NULL in a shared record. */
    struct buffer goods, quests; /* Members keep their order, and new ones go last. */
    json_t *data;                /* The script's: an object, or NULL. */
    json_t *pet, *mount;         /* The names of the items whose pet and mount are out, or NULL. */
    uint32_t version;            /* The game's own, that wrote it; 0 if none has. */
};

struct good good_copy(const struct good *good);
void good_free(struct good *good);
json_t *good_to_json(const struct good *good);
bool good_from_json(struct good *good, json_t *json, const struct content *content);

static inline bool good_is_bound(const struct good *good) {
    return good->is_bound || (good->item && good->item->binds == BINDS_ALWAYS);
}

struct estate estate_copy(const struct estate *estate);
void estate_free(struct estate *estate);

/* Each is NULL if there is none. A good that is found by item is its stack, or one that is not worn if possible. */
struct good *estate_good(const struct estate *estate, const struct item *item);
struct good *estate_unique(const struct estate *estate, ProtobufCBinaryData id);
struct progress *estate_quest(const struct estate *estate, const struct quest *quest);

int64_t estate_count(const struct estate *estate, const struct item *item);
int64_t estate_slots_used(const struct estate *estate);

/* Points every name to its definition in other content. */
void estate_rebind(struct estate *estate, const struct content *content);

/* stored.c. `vitals` is a character's; the JSON that is read is the caller's. No data is a new estate. On false,
 * nothing has changed. */
void estate_write(const struct estate *estate, const json_t *vitals, struct buffer *out);
bool estate_read(struct estate *estate, json_t **vitals, const struct content *content, const char *data, size_t size,
                 struct problem *problem);

/* Takes over `value`. */
static inline void json_replace(json_t **slot, json_t *value) {
    json_decref(*slot);
    *slot = value;
}
