/* proto/client/view.h: the entities that a player sees, kept from Ticks. A zeroed view is empty. */
#pragma once
#include "proto/client/client.h"

struct view_slot {
    uint32_t handle;
    bool leaving;
    struct gh_entity *entity;
};

struct view {
    struct view_slot *slots; /* Sorted by handle. */
    size_t count, capacity;
    void (*on_event)(void *context, const struct gh_event *event); /* Hears of each change. May be NULL. */
    void *context;
};

/* An entity that vanishes and appears in the one Tick has only moved. */
void view_apply(struct view *view, const Gh__Tick *tick);
struct gh_entity *view_find(const struct view *view, uint64_t uid);

/* Everything vanishes, and the view holds no memory. */
void view_forget(struct view *view);
