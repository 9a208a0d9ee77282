/* Custom properties, and what they say about blocking. */
#include "world/map/tiled/parts.h"

#include <strings.h>

static const char *const blocking_names[] = {"collides", "collision", "solid", "blocked", "ge_collide"};

struct flattening {
    struct reader *reader;
    json_t *flat;
};

static void add_members(struct flattening *into, unsigned line, const char *prefix, json_t *members);

// NOLINTNEXTLINE(misc-no-recursion): a document is at most DEPTH_MAX deep.
static void add_property(struct flattening *into, unsigned line, const char *prefix, const char *name, json_t *value) {
    if (!count_values(into->reader, line, 1 + values_in(prefix) + values_in(name))) return;
    char *own = trimmed(name), *full = text_format("%s%s%s", prefix, *prefix ? "." : "", own);
    if (json_is_object(value) || json_is_array(value))
        add_members(into, line, full, value);
    else if (value && !json_is_null(value))
        json_object_set_nocheck(into->flat, full, value);
    free(full);
    free(own);
}

/* Members are a list of {name, value}, or an object in a JSON class and in JSON from before Tiled 1.2. */
// NOLINTNEXTLINE(misc-no-recursion)
static void add_members(struct flattening *into, unsigned line, const char *prefix, json_t *members) {
    const char *name = NULL;
    size_t i = 0;
    json_t *member = NULL;
    json_object_foreach (members, name, member) add_property(into, line, prefix, name, member);
    json_array_foreach (members, i, member) {
        json_t *value = json_object_get(member, "value");
        name = text_of(into->reader, member, "name");
        if (*name) add_property(into, line, prefix, name, value ? value : json_object_get(member, "properties"));
    }
}

json_t *properties_from(struct reader *reader, unsigned line, json_t *listed) {
    struct flattening into = {reader, must(json_object())};
    add_members(&into, line, "", listed);
    return into.flat;
}

json_t *properties_of(struct reader *reader, const json_t *node) {
    return properties_from(reader, line_of(node), json_object_get(node, "properties"));
}

void properties_inherit(struct reader *reader, unsigned line, json_t *properties, json_t *defaults) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (defaults, name, value) {
        if (!count_values(reader, line, 1 + values_in(name))) return;
        if (!json_object_get(properties, name)) json_object_set_nocheck(properties, name, value);
    }
}

/* A property left at Tiled's default type is text, so "true" counts as well. */
enum verdict verdict_of(const json_t *value) {
    if (json_is_boolean(value)) return json_is_true(value) ? SAID_YES : SAID_NO;
    if (json_is_number(value)) return json_number_value(value) != 0 ? SAID_YES : SAID_NO;
    if (!json_is_string(value)) return UNSAID;
    char *text = trimmed(json_string_value(value));
    enum verdict verdict = UNSAID;
    if (!strcasecmp(text, "true") || !strcmp(text, "1")) verdict = SAID_YES;
    if (!strcasecmp(text, "false") || !strcmp(text, "0")) verdict = SAID_NO;
    free(text);
    return verdict;
}

enum verdict properties_block(json_t *properties) {
    enum verdict strongest = UNSAID;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (properties, key, value) {
        for (size_t i = 0; i < COUNT_OF(blocking_names); i++)
            if (!strcasecmp(key, blocking_names[i])) strongest = MAX(strongest, verdict_of(value));
    }
    return strongest;
}
