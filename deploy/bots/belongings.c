#include "deploy/bots/belongings.h"

#include "common/random.h"

#include <string.h>

static uint64_t mix_in(uint64_t hash, const char *text) {
    do hash = random_next(&(struct random){hash + (uint8_t)*text});
    while (*text++);
    return hash;
}

uint64_t belonging_digest(const char *what, const char *id, int64_t count) {
    return (mix_in(mix_in(0, what), id) | 1) * (uint64_t)count;
}

struct belonging *belongings_set(struct belongings *belongings, const char *what, const char *id, int64_t count) {
    uint32_t at = 0;
    while (at < belongings->count &&
           (strcmp(belongings->all[at].what, what) != 0 || strcmp(belongings->all[at].id, id) != 0))
        at++;
    if (at == belongings->count) {
        belongings->all = must(reallocarray(belongings->all, ++belongings->count, sizeof *belongings->all));
        belongings->all[at] = (struct belonging){must(strdup(what)), must(strdup(id))};
    }
    struct belonging *belonging = &belongings->all[at];
    belongings->digest += belonging_digest(what, id, count - belonging->count);
    belonging->count = count;
    if (count) return belonging;
    free(belonging->what);
    free(belonging->id);
    *belonging = belongings->all[--belongings->count];
    return NULL;
}

void belongings_apply(struct belongings *belongings, const Gh__Character *character) {
    if (character->whole) belongings_free(belongings);
    for (size_t i = 0; i < character->n_items; i++) {
        const Gh__Item *item = character->items[i];
        struct belonging *kept = belongings_set(belongings, item->what, item->id, item->count);
        if (kept) *kept = (struct belonging){kept->what, kept->id, item->count, true, item->equipped, item->bound};
    }
    for (size_t i = 0; i < character->n_currencies; i++)
        belongings_set(belongings, character->currencies[i]->what, "", character->currencies[i]->count);
    belongings_set(belongings, EXPERIENCE, "", character->experience);
}

int64_t belongings_count(const struct belongings *belongings, const char *what) {
    int64_t count = 0;
    for (uint32_t i = 0; i < belongings->count; i++)
        if (strcmp(belongings->all[i].what, what) == 0) count += belongings->all[i].count;
    return count;
}

void belongings_free(struct belongings *belongings) {
    for (uint32_t i = 0; i < belongings->count; i++) {
        free(belongings->all[i].what);
        free(belongings->all[i].id);
    }
    free(belongings->all);
    *belongings = (struct belongings){0};
}
