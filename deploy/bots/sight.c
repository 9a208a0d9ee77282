#include "deploy/bots/sight.h"

#include "common/uid.h"
#include "proto/fields.h"

enum { TICK_VANISHED = 3, TICK_APPEARED = 4, TICK_STEPS = 5 };
enum { ENTITY_UID = 1, ENTITY_X = 2, ENTITY_Y = 3, ENTITY_LOOK = 4 };
enum { LOOK_KIND = 2, LOOK_HEALTH = 4, LOOK_SHOP = 11 };

static struct thing *things_of(const struct sight *sight) {
    return (struct thing *)sight->things.data;
}

static size_t count_of(const struct sight *sight) {
    return sight->things.size / sizeof(struct thing);
}

/* Where that handle is, or belongs. */
static size_t place_of(const struct sight *sight, uint32_t handle) {
    size_t low = 0, high = count_of(sight);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (uid_handle(things_of(sight)[middle].uid) < handle)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct thing *by_handle(const struct sight *sight, uint32_t handle) {
    size_t at = place_of(sight, handle);
    return at < count_of(sight) && uid_handle(things_of(sight)[at].uid) == handle ? &things_of(sight)[at] : NULL;
}

static void forget(struct sight *sight, uint32_t handle) {
    struct thing *thing = by_handle(sight, handle);
    if (!thing) return;
    sight->things.size -= sizeof *thing;
    memmove(thing, thing + 1, sight->things.size - (size_t)((uint8_t *)thing - sight->things.data));
}

static void remember(struct sight *sight, struct thing thing) {
    size_t at = place_of(sight, uid_handle(thing.uid)), count = count_of(sight);
    if (at == count || uid_handle(things_of(sight)[at].uid) != uid_handle(thing.uid)) {
        buffer_extend(&sight->things, sizeof thing);
        memmove(things_of(sight) + at + 1, things_of(sight) + at, (count - at) * sizeof thing);
    }
    things_of(sight)[at] = thing;
}

static void read_entity(struct sight *sight, struct span entity) {
    struct thing thing = {0};
    struct span look = {0};
    bool is_alive = false;
    for (struct field field; field_take(&entity, &field);) {
        if (field.number == ENTITY_UID) thing.uid = field.value;
        if (field.number == ENTITY_X) thing.x = (uint16_t)field.value;
        if (field.number == ENTITY_Y) thing.y = (uint16_t)field.value;
        if (field.number == ENTITY_LOOK) look = field.bytes;
    }
    for (struct field field; field_take(&look, &field);) {
        if (field.number == LOOK_KIND) thing.kind = (uint8_t)field.value;
        if (field.number == LOOK_HEALTH) is_alive = field.value > 0;
        if (field.number == LOOK_SHOP) thing.is_shop = field.value;
    }
    if (thing.uid == sight->self.uid)
        sight->self = thing;
    else if (thing.kind == GH__KIND__KIND_MONSTER && !is_alive)
        forget(sight, uid_handle(thing.uid));
    else if (thing.kind != GH__KIND__KIND_PLAYER && thing.kind != GH__KIND__KIND_PET &&
             thing.kind != GH__KIND__KIND_MOUNT)
        remember(sight, thing);
}

static void read_steps(struct sight *sight, struct span steps) {
    for (uint64_t handle, x, y; varint_take(&steps, &handle) && varint_take(&steps, &x) && varint_take(&steps, &y);) {
        struct thing *thing = handle == uid_handle(sight->self.uid) ? &sight->self : by_handle(sight, (uint32_t)handle);
        if (!thing) continue;
        thing->x = (uint16_t)x;
        thing->y = (uint16_t)y;
    }
}

void sight_begin(struct sight *sight, const Gh__Welcome *welcome) {
    sight->self = (struct thing){welcome->uid, (uint16_t)welcome->x, (uint16_t)welcome->y};
    sight->things.size = 0;
}

void sight_apply(struct sight *sight, struct span tick) {
    struct field field;
    for (struct span rest = tick; field_take(&rest, &field);)
        for (uint64_t handle; field.number == TICK_VANISHED && varint_take(&field.bytes, &handle);)
            forget(sight, (uint32_t)handle);
    while (field_take(&tick, &field)) {
        if (field.number == TICK_APPEARED) read_entity(sight, field.bytes);
        if (field.number == TICK_STEPS) read_steps(sight, field.bytes);
    }
}

const struct thing *sight_find(const struct sight *sight, uint64_t uid) {
    const struct thing *thing = by_handle(sight, uid_handle(uid));
    return thing && thing->uid == uid ? thing : NULL;
}

const struct thing *sight_nearest(const struct sight *sight, Gh__Kind kind, uint64_t except_uid) {
    const struct thing *best = NULL;
    for (size_t i = 0; i < count_of(sight); i++) {
        const struct thing *thing = &things_of(sight)[i];
        if (thing->kind != kind || thing->uid == except_uid) continue;
        if (!best || sight_distance(sight, thing) < sight_distance(sight, best)) best = thing;
    }
    return best;
}

const struct thing *sight_any(const struct sight *sight, Gh__Kind kind, struct random *random) {
    const struct thing *chosen = NULL;
    for (uint32_t i = 0, seen = 0; i < count_of(sight); i++)
        if (things_of(sight)[i].kind == kind && random_below(random, ++seen) == 0) chosen = &things_of(sight)[i];
    return chosen;
}
