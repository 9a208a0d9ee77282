/* common/uid.h: the UID array. A UID is `handle << 32 | serial`: the handle indexes the array and is reused, while
 * the serial only rises, so a UID that outlives its owner finds nothing. The array does not own what it points to. */
#pragma once
#include "common/base.h"

enum { UID_NONE = 0, UID_GROWTH = 10000 };

struct uid_slot {
    void *owner;
    uint32_t serial;    /* 0 while the slot is empty. */
    uint32_t next_free; /* The free list runs through the empty slots. */
};

struct uid_array {
    struct uid_slot *slots;
    uint32_t size, limit, live, first_free;
    uint32_t serial;
    uint32_t wrapped_live; /* How many serials from before the counter last wrapped are in `held`, still ahead of it. */
    uint32_t *held;
};

/* Give a random `first_serial`, so that a UID from another process misses too. */
void uid_array_init(struct uid_array *array, uint32_t limit, uint32_t first_serial);
void uid_array_free(struct uid_array *array);

/* UID_NONE when `limit` UIDs are live. */
uint64_t uid_create(struct uid_array *array, void *owner);

/* The UID must be live. */
void uid_destroy(struct uid_array *array, uint64_t uid);

static inline uint32_t uid_handle(uint64_t uid) {
    return (uint32_t)(uid >> 32);
}

static inline void *uid_find(const struct uid_array *array, uint64_t uid) {
    if (uid == UID_NONE || uid_handle(uid) >= array->size) return NULL;
    const struct uid_slot *slot = &array->slots[uid_handle(uid)];
    return slot->serial == (uint32_t)uid ? slot->owner : NULL; /* An empty slot has no owner. */
}
