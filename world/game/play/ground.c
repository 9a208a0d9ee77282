/* Items on the ground. A dropped one lands only once its loss is stored. A claimed one leaves at once, and comes back
 * only if Redis refuses the claim. So a crash can lose what lies on the ground, but never double it. */
#include "world/game/play/rules.h"

enum { PICK_UP_REACH = 2, DROPS_MAX = 10000, HEAPS_MAX = 100000 };

struct entity *ground_put(struct world *world, const struct good *good, struct tile at, uint64_t lasts_ms) {
    struct scene *scene = world->scene;
    if (scene->ground_count >= HEAPS_MAX || !content_of(world)->script) return NULL;
    struct entity *entity = body_spawn(world, GH__KIND__KIND_ITEM, good->item ? &good->item->is : NULL, at);
    if (!entity) return NULL;
    body_of(entity)->heap = (struct heap){good_copy(good), now_of(entity) + lasts_ms};
    body_think_at(entity, body_of(entity)->heap.until_ms);
    scene->ground_count++;
    return entity;
}

void ground_think(struct entity *entity) {
    if (body_of(entity)->heap.until_ms <= now_of(entity))
        body_remove(entity);
    else
        body_think_at(entity, body_of(entity)->heap.until_ms);
}

static void land(struct world *world, const struct action *action) {
    struct good good;
    if (!good_from_json(&good, action->json, content_of(world))) return;
    ground_put(world, &good, map_nearest_open(world->map, action->at), content_of(world)->rules->ground_ms);
    good_free(&good);
}

bool ground_drop(struct transaction *deal, const struct good *good, struct tile at) {
    const struct scene *scene = deal->world->scene;
    const struct uid_array *entities = &deal->world->shard->entities;
    if (scene->ground_count + scene->outbox.count >= DROPS_MAX ||
        entities->live + scene->outbox.count >= entities->limit)
        return transaction_refuse(deal, GH__CODE__CODE_NO_ROOM, "Too much lies on the ground here already.");
    transaction_then(deal, (struct action){land, ONCE_STORED, .at = at, .json = good_to_json(good)});
    return !deal->code;
}

enum request_result on_drop(const struct request *request) {
    struct transaction deal = transaction_for(request);
    struct estate *estate = estate_of(request->player);
    struct good good;
    if (value_choose(&deal, estate, ((const Gh__Drop *)request->message)->goods, &good) &&
        value_is_free(&deal, &good) &&
        value_remove(&deal, estate, &good, (struct reason){"drop", deal.world->map_name}))
        ground_drop(&deal, &good, request->player->entity->at);
    good_free(&good);
    return transaction_finish(&deal);
}

static void claim(struct world *world, const struct action *action) {
    body_remove(entity_find(world, action->subject));
}

enum request_result on_pick_up(const struct request *request) {
    struct transaction deal = transaction_for(request);
    const struct entity *heap =
        body_reach(&deal, ((const Gh__PickUp *)request->message)->uid, GH__KIND__KIND_ITEM, PICK_UP_REACH);
    if (!heap) return transaction_finish(&deal);
    const struct good *good = &body_of(heap)->heap.good;
    if (value_put(&deal, estate_of(request->player), good, (struct reason){"pick up", deal.world->map_name})) {
        transaction_then(&deal, (struct action){claim, AT_ONCE, heap->uid});
        transaction_then(&deal, (struct action){land, IF_REFUSED, .at = heap->at, .json = good_to_json(good)});
    }
    return transaction_finish(&deal);
}
