/* An estate as Redis keeps it (docs/rules.md). Names are keys, which need no escaping, so the common parts are written
 * without building a tree. Reading is strict: whatever is not understood would be lost at the next save. */
#include "world/game/value/estate.h"

enum { MEMBERS_MAX = 20000 };

static bool is_key(const json_t *text) {
    return key_is_valid(json_string_value(text), json_string_length(text));
}

static bool is_count(const json_t *number, int64_t least, int64_t most) {
    return json_is_integer(number) && json_integer_value(number) >= least && json_integer_value(number) <= most;
}

json_t *good_to_json(const struct good *good) {
    return must(json_pack("{sOsIsO*sO*sO*sO*}", "what", good->name, "count", (json_int_t)good->count, "id", good->id,
                          "data", good->data, "worn", good->is_worn ? json_true() : NULL, "bound",
                          good->is_bound ? json_true() : NULL));
}

bool good_from_json(struct good *good, json_t *json, const struct content *content) {
    struct good read = {0};
    json_t *count = NULL;
    int is_worn = 0, is_bound = 0;
    if (json_unpack(json, "{so s?o s?o s?o s?b s?b !}", "what", &read.name, "count", &count, "id", &read.id, "data",
                    &read.data, "worn", &is_worn, "bound", &is_bound) ||
        !is_key(read.name) || (read.id && !is_key(read.id)) || (read.data && !json_is_object(read.data)) ||
        (count ? !is_count(count, 1, read.id ? 1 : AMOUNT_MAX) : !read.id))
        return false;
    read.item = content_find(content, DEFINE_ITEM, json_string_value(read.name));
    read.count = count ? json_integer_value(count) : 1;
    read.is_worn = is_worn;
    read.is_bound = is_bound;
    *good = good_copy(&read);
    return true;
}

static void put(struct buffer *out, const char *text) {
    buffer_append(out, text, strlen(text));
}

static void put_number(struct buffer *out, uint64_t number) {
    char digits[20], *first = digits + sizeof digits;
    do *--first = (char)('0' + number % 10);
    while (number /= 10);
    buffer_append(out, first, (size_t)(digits + sizeof digits - first));
}

/* Begins a member or an element. */
static void put_comma(struct buffer *out) {
    uint8_t last = out->data[out->size - 1];
    if (last != '{' && last != '[') put(out, ",");
}

static void put_name(struct buffer *out, const char *name) {
    put_comma(out);
    put(out, "\"");
    put(out, name);
    put(out, "\":");
}

static int put_piece(const char *bytes, size_t size, void *out) {
    buffer_append(out, bytes, size);
    return 0;
}

static void put_json(struct buffer *out, const char *name, const json_t *json) {
    if (!json) return;
    put_name(out, name);
    json_dump_callback(json, put_piece, out, JSON_COMPACT | JSON_ENCODE_ANY);
}

static void put_key(struct buffer *out, const char *name, const json_t *key) {
    if (!key) return;
    put_name(out, name);
    put(out, "\"");
    put(out, json_string_value(key));
    put(out, "\"");
}

static void put_unique(struct buffer *out, const struct good *good) {
    put_comma(out);
    put(out, "{");
    put_key(out, "what", good->name);
    put_key(out, "id", good->id);
    put_json(out, "data", good->data);
    if (good->is_worn) put(out, ",\"worn\":true");
    if (good->is_bound) put(out, ",\"bound\":true");
    put(out, "}");
}

static void put_progress(struct buffer *out, const struct progress *progress) {
    put_name(out, json_string_value(progress->name));
    put(out, "{\"finished\":");
    put_number(out, progress->times);
    put_json(out, "progress", progress->counts);
    put(out, "}");
}

void estate_write(const struct estate *estate, const json_t *vitals, struct buffer *out) {
    put(out, "{\"format\":");
    put_number(out, SAVED_FORMAT);
    put(out, ",\"version\":");
    put_number(out, estate->version);
    put(out, ",\"goods\":{");
    EACH (const struct good, good, &estate->goods) {
        if (good->id) continue;
        put_name(out, json_string_value(good->name));
        put_number(out, (uint64_t)good->count);
    }
    put(out, "},\"items\":[");
    EACH (const struct good, good, &estate->goods)
        if (good->id) put_unique(out, good);
    put(out, "],\"quests\":{");
    EACH (const struct progress, progress, &estate->quests) put_progress(out, progress);
    put(out, "}");
    put_json(out, "saved", estate->data);
    put_key(out, "pet", estate->pet);
    put_key(out, "mount", estate->mount);
    put_json(out, "vitals", vitals);
    put(out, "}");
}

static bool read_goods(struct estate *estate, const struct content *content, json_t *stacks, json_t *items) {
    const char *name = NULL;
    json_t *count = NULL;
    if ((stacks && !json_is_object(stacks)) || (items && !json_is_array(items)) ||
        json_object_size(stacks) + json_array_size(items) > MEMBERS_MAX / 4)
        return false;
    json_object_foreach (stacks, name, count) {
        if (!key_is_valid(name, strlen(name)) || !is_count(count, 1, AMOUNT_MAX)) return false;
        const struct item *item = content_find(content, DEFINE_ITEM, name);
        LIST_ADD(struct good, &estate->goods, item ? json_incref(item->is.name) : must(json_string(name)), item,
                 json_integer_value(count));
    }
    for (size_t i = 0; i < json_array_size(items); i++) {
        struct good good;
        if (!good_from_json(&good, json_array_get(items, i), content)) return false;
        bool is_new = good.id && !estate_unique(estate, (ProtobufCBinaryData){json_string_length(good.id),
                                                                              (uint8_t *)json_string_value(good.id)});
        buffer_append(&estate->goods, &good, sizeof good);
        if (!is_new) return false;
    }
    return true;
}

static bool are_counts(json_t *counts) {
    const char *goal = NULL;
    json_t *count = NULL;
    json_object_foreach (counts, goal, count)
        if (!is_count(count, 0, UINT32_MAX)) return false;
    return json_is_object(counts);
}

static bool read_quests(struct estate *estate, const struct content *content, json_t *quests) {
    const char *name = NULL;
    json_t *state = NULL;
    if ((quests && !json_is_object(quests)) || json_object_size(quests) > MEMBERS_MAX) return false;
    json_object_foreach (quests, name, state) {
        json_t *times = NULL, *counts = NULL;
        if (!key_is_valid(name, strlen(name)) ||
            json_unpack(state, "{so s?o !}", "finished", &times, "progress", &counts) ||
            !is_count(times, 0, UINT32_MAX) || (counts && !are_counts(counts)))
            return false;
        const struct quest *quest = content_find(content, DEFINE_QUEST, name);
        LIST_ADD(struct progress, &estate->quests, quest ? json_incref(quest->is.name) : must(json_string(name)), quest,
                 (uint32_t)json_integer_value(times), json_incref(counts));
    }
    return true;
}

static bool read_tree(struct estate *estate, json_t **vitals, const struct content *content, json_t *tree,
                      struct problem *problem) {
    json_t *format = json_object_get(tree, "format"), *version = NULL, *stacks = NULL, *items = NULL, *quests = NULL;
    json_t *data = NULL, *pet = NULL, *mount = NULL;
    if (json_integer_value(format) > SAVED_FORMAT)
        return fail(problem, "it was saved by a newer version of the server");
    if (json_unpack(tree, "{so so s?o s?o s?o s?o s?o s?o s?o !}", "format", &format, "version", &version, "goods",
                    &stacks, "items", &items, "quests", &quests, "saved", &data, "pet", &pet, "mount", &mount, "vitals",
                    vitals) ||
        !is_count(format, 1, SAVED_FORMAT) || !is_count(version, 0, UINT32_MAX) || (data && !json_is_object(data)) ||
        (pet && !is_key(pet)) || (mount && !is_key(mount)) || (*vitals && !json_is_object(*vitals)))
        return fail(problem, "its saved data is damaged");
    estate->version = (uint32_t)json_integer_value(version);
    estate->data = json_incref(data);
    estate->pet = json_incref(pet);
    estate->mount = json_incref(mount);
    if (content->script && estate->version > content->rules->version)
        return fail(problem, "it was saved by version %u of the game, and this is version %u", estate->version,
                    content->rules->version);
    if (!read_goods(estate, content, stacks, items)) return fail(problem, "its saved items are damaged");
    return read_quests(estate, content, quests) || fail(problem, "its saved quests are damaged");
}

bool estate_read(struct estate *estate, json_t **vitals, const struct content *content, const char *data, size_t size,
                 struct problem *problem) {
    struct estate read = {estate->holding, estate->player};
    json_t *tree = size ? json_loadb(data, size, JSON_REJECT_DUPLICATES, NULL) : NULL, *read_vitals = NULL;
    bool is_read = !size || read_tree(&read, &read_vitals, content, tree, problem);
    estate_free(is_read ? estate : &read);
    if (is_read) *estate = read;
    if (is_read && vitals) json_replace(vitals, json_incref(read_vitals));
    json_decref(tree);
    return is_read;
}
