/* world/shard/uid_list.h: a growing list of UIDs. What they name may go at any time, so each is looked up when used.
 * A zeroed list is empty. */
#pragma once
#include "common/base.h"

struct uid_list {
    uint64_t *uids;
    uint32_t count, capacity;
};

static inline void uid_list_add(struct uid_list *list, uint64_t uid) {
    if (list->count == list->capacity) {
        list->capacity = MAX(list->capacity * 2, 16U);
        list->uids = must(reallocarray(list->uids, list->capacity, sizeof *list->uids));
    }
    list->uids[list->count++] = uid;
}

static inline void uid_list_free(struct uid_list *list) {
    free(list->uids);
    *list = (struct uid_list){0};
}
