#include "world/game/value/world_data.h"

#include "world/game/play/scene.h"

static bool is_same(const json_t *a, const json_t *b) {
    return a == b || json_equal(a, b);
}

/* Refusals come oldest first, and a field may already hold a later change. Then it is owed, and the refusal of that
 * change goes back past both. Any value may be NULL. */
static void undo_field(json_t *data, json_t *owed, const char *key, json_t *before, json_t *after) {
    if (is_same(before, after)) return;
    const json_t *earlier = json_object_get(owed, key);
    if (earlier && is_same(json_object_get(earlier, "after"), before)) before = json_object_get(earlier, "before");
    if (!is_same(json_object_get(data, key), after)) {
        json_object_set_new(owed, key, json_pack("{sO*sO*}", "before", before, "after", after));
        return;
    }
    if (before)
        json_object_set(data, key, before);
    else
        json_object_del(data, key);
    json_object_del(owed, key);
}

static void undo(struct world *world, const struct action *action) {
    struct scene *scene = world->scene;
    json_t *before = json_object_get(action->json, "before"), *after = json_object_get(action->json, "after");
    json_t *data = must(json_copy(scene->data)), *value = NULL;
    const char *key = NULL;
    if (!scene->outbox.owed) scene->outbox.owed = must(json_object());
    json_object_foreach (after, key, value)
        undo_field(data, scene->outbox.owed, key, json_object_get(before, key), value);
    json_object_foreach (before, key, value)
        if (!json_object_get(after, key)) undo_field(data, scene->outbox.owed, key, value, NULL);
    json_replace(&scene->data, data);
}

struct action world_data_undoing(json_t *before, json_t *after) {
    return (struct action){undo, IF_REFUSED, .json = must(json_pack("{sO*sO}", "before", before, "after", after))};
}
