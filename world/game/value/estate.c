#include "world/game/value/estate.h"

struct good good_copy(const struct good *good) {
    json_incref(good->name);
    json_incref(good->id);
    json_incref(good->data);
    return *good;
}

void good_free(struct good *good) {
    json_decref(good->name);
    json_decref(good->id);
    json_decref(good->data);
    *good = (struct good){0};
}

struct estate estate_copy(const struct estate *estate) {
    struct estate copy = *estate;
    copy.goods = copy.quests = (struct buffer){0};
    buffer_append(&copy.goods, estate->goods.data, estate->goods.size);
    buffer_append(&copy.quests, estate->quests.data, estate->quests.size);
    EACH (const struct good, good, &copy.goods) good_copy(good);
    EACH (const struct progress, progress, &copy.quests) {
        json_incref(progress->name);
        json_incref(progress->counts);
    }
    json_incref(copy.data);
    json_incref(copy.pet);
    json_incref(copy.mount);
    return copy;
}

void estate_free(struct estate *estate) {
    EACH (struct good, good, &estate->goods) good_free(good);
    EACH (struct progress, progress, &estate->quests) {
        json_decref(progress->name);
        json_decref(progress->counts);
    }
    buffer_free(&estate->goods);
    buffer_free(&estate->quests);
    json_decref(estate->data);
    json_decref(estate->pet);
    json_decref(estate->mount);
    *estate = (struct estate){estate->holding, estate->player};
}

struct good *estate_good(const struct estate *estate, const struct item *item) {
    struct good *found = NULL;
    EACH (struct good, good, &estate->goods) {
        if (!item || good->item != item) continue;
        if (!good->id) return good;
        if (!found || found->is_worn) found = good;
    }
    return found;
}

struct good *estate_unique(const struct estate *estate, ProtobufCBinaryData id) {
    EACH (struct good, good, &estate->goods)
        if (id.len && json_string_length(good->id) == id.len && !memcmp(json_string_value(good->id), id.data, id.len))
            return good;
    return NULL;
}

struct progress *estate_quest(const struct estate *estate, const struct quest *quest) {
    EACH (struct progress, progress, &estate->quests)
        if (quest && progress->quest == quest) return progress;
    return NULL;
}

int64_t estate_count(const struct estate *estate, const struct item *item) {
    int64_t count = 0;
    EACH (const struct good, good, &estate->goods)
        if (item && good->item == item) count += good->count;
    return count;
}

int64_t estate_slots_used(const struct estate *estate) {
    int64_t slots = 0;
    EACH (const struct good, good, &estate->goods)
        if (good->item && item_takes_slots(good->item))
            slots += MIN(howmany(good->count, good->item->stack), (int64_t)INT32_MAX);
    return slots;
}

void estate_rebind(struct estate *estate, const struct content *content) {
    EACH (struct good, good, &estate->goods)
        good->item = content_find(content, DEFINE_ITEM, json_string_value(good->name));
    EACH (struct progress, progress, &estate->quests)
        progress->quest = content_find(content, DEFINE_QUEST, json_string_value(progress->name));
}
