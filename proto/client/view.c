#include "proto/client/view.h"

#include "proto/client/owned.h"

static const Gh__Look NO_LOOK = GH__LOOK__INIT;

static uint32_t handle_of(uint64_t uid) {
    return (uint32_t)(uid >> 32);
}

static void tell(const struct view *view, enum gh_event_kind kind, struct gh_entity *entity) {
    if (view->on_event) view->on_event(view->context, &(struct gh_event){.kind = kind, .entity = entity});
}

/* Where `handle` is, or would go. */
static size_t position_of(const struct view *view, uint32_t handle) {
    size_t low = 0, high = view->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (view->slots[middle].handle < handle)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct view_slot *slot_of(const struct view *view, uint32_t handle) {
    size_t at = position_of(view, handle);
    return at < view->count && view->slots[at].handle == handle ? &view->slots[at] : NULL;
}

struct gh_entity *view_find(const struct view *view, uint64_t uid) {
    const struct view_slot *slot = slot_of(view, handle_of(uid));
    return slot && slot->entity->uid == uid ? slot->entity : NULL;
}

static void set_look(struct gh_entity *entity, const Gh__Look *look) {
    if (entity->look != &NO_LOOK) message_free(entity->look);
    entity->look = look ? message_copy(&look->base) : &NO_LOOK;
}

static bool has_look(const struct gh_entity *entity, const Gh__Look *look) {
    struct buffer ours = message_bytes(&entity->look->base), theirs = message_bytes(&(look ? look : &NO_LOOK)->base);
    bool same = ours.size == theirs.size && memcmp(ours.data, theirs.data, ours.size) == 0;
    buffer_free(&ours);
    buffer_free(&theirs);
    return same;
}

static void remove_slot(struct view *view, struct view_slot *slot) {
    struct gh_entity *entity = slot->entity;
    view->count--;
    memmove(slot, slot + 1, (size_t)(view->slots + view->count - slot) * sizeof *slot);
    tell(view, GH_VANISHED, entity);
    set_look(entity, NULL);
    free(entity);
}

static void move(const struct view *view, struct gh_entity *entity, uint32_t x, uint32_t y) {
    if (entity->x == x && entity->y == y) return;
    entity->x = x;
    entity->y = y;
    tell(view, GH_MOVED, entity);
}

static void add(struct view *view, const Gh__Entity *seen) {
    if (view->count == view->capacity) {
        view->capacity = view->capacity * 2 + 8;
        view->slots = allocated(realloc(view->slots, view->capacity * sizeof *view->slots));
    }
    struct gh_entity *entity = allocated(malloc(sizeof *entity));
    *entity = (struct gh_entity){.uid = seen->uid, .x = seen->x, .y = seen->y, .look = &NO_LOOK};
    set_look(entity, seen->look);
    size_t at = position_of(view, handle_of(seen->uid));
    memmove(view->slots + at + 1, view->slots + at, (view->count++ - at) * sizeof *view->slots);
    view->slots[at] = (struct view_slot){.handle = handle_of(seen->uid), .entity = entity};
    tell(view, GH_APPEARED, entity);
}

static void appear(struct view *view, const Gh__Entity *seen) {
    struct view_slot *slot = slot_of(view, handle_of(seen->uid));
    if (!slot || slot->entity->uid != seen->uid) {
        if (slot) remove_slot(view, slot);
        add(view, seen);
        return;
    }
    move(view, slot->entity, seen->x, seen->y);
    if (has_look(slot->entity, seen->look)) return;
    set_look(slot->entity, seen->look);
    tell(view, GH_CHANGED, slot->entity);
}

static void remove_vanished(struct view *view, const Gh__Tick *tick) {
    for (size_t i = 0; i < tick->n_vanished; i++) {
        struct view_slot *slot = slot_of(view, tick->vanished[i]);
        if (slot) slot->leaving = true;
    }
    for (size_t i = 0; i < tick->n_appeared; i++) {
        struct view_slot *slot = slot_of(view, handle_of(tick->appeared[i]->uid));
        if (slot && slot->entity->uid == tick->appeared[i]->uid) slot->leaving = false;
    }
    for (size_t i = 0; i < tick->n_vanished; i++) {
        struct view_slot *slot = slot_of(view, tick->vanished[i]);
        if (slot && slot->leaving) remove_slot(view, slot);
    }
}

void view_apply(struct view *view, const Gh__Tick *tick) {
    if (tick->n_vanished) remove_vanished(view, tick);
    for (size_t i = 0; i < tick->n_appeared; i++) appear(view, tick->appeared[i]);
    for (size_t i = 0; i + 3 <= tick->n_steps; i += 3) {
        const struct view_slot *slot = slot_of(view, tick->steps[i]);
        if (slot) move(view, slot->entity, tick->steps[i + 1], tick->steps[i + 2]);
    }
}

void view_forget(struct view *view) {
    while (view->count) remove_slot(view, &view->slots[view->count - 1]);
    free(view->slots);
    view->slots = NULL;
    view->capacity = 0;
}
