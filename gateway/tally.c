#include "gateway/tally.h"

#include "common/address.h"

#include <search.h>
#include <string.h>

struct crowd {
    struct address group; /* First, so that a crowd compares as its text. */
    uint32_t count;
};

static int compare(const void *one, const void *other) {
    return strcmp(one, other);
}

static struct crowd *find(struct tally *tally, const struct address *group) {
    struct crowd **found = tfind(group, &tally->tree, compare);
    return found ? *found : NULL;
}

bool tally_enter(struct tally *tally, const char *address, uint32_t most) {
    struct address group = address_group(address);
    if (!*group.text) return true;
    struct crowd *crowd = find(tally, &group);
    if (!crowd) {
        crowd = NEW(struct crowd);
        crowd->group = group;
        must(tsearch(crowd, &tally->tree, compare));
    }
    if (crowd->count == most) return false;
    crowd->count++;
    return true;
}

void tally_leave(struct tally *tally, const char *address) {
    struct address group = address_group(address);
    struct crowd *crowd = find(tally, &group);
    if (!crowd || --crowd->count) return;
    tdelete(crowd, &tally->tree, compare);
    free(crowd);
}
