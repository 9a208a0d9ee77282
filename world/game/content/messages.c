/* The fields of a game's own messages. Each is declared as a type's name, or as a table that has one. */
#include "world/game/content/fields.h"

enum type { TYPE_INTEGER, TYPE_NUMBER, TYPE_BOOLEAN, TYPE_TEXT, TYPE_NONE };

struct shape {
    uint32_t type, list;
    double least, most; /* Of a number, or of a text's bytes. */
    bool is_optional;
    json_t *choices;
};

static bool read_choices(struct reading *reading, const struct field *field, json_t *value, void *into) {
    *(json_t **)into = value;
    return field_is_list(reading, field, value);
}

static const struct field shape_fields[] = {
    {"type", read_choice, offsetof(struct shape, type), .choices = "integer|number|boolean|text"},
    {"min", read_fraction, offsetof(struct shape, least), -AMOUNT_MAX, AMOUNT_MAX},
    {"max", read_fraction, offsetof(struct shape, most), -AMOUNT_MAX, AMOUNT_MAX},
    {"optional", read_flag, offsetof(struct shape, is_optional)},
    {"one_of", read_choices, offsetof(struct shape, choices)},
    {"list", read_number, offsetof(struct shape, list), 1, 4096},
    {0},
};

static bool read_shape(const char *name, json_t *declared, struct shape *shape, struct problem *problem) {
    struct problem cause = {"it needs a type"};
    struct reading reading = {.problem = &cause};
    *shape = (struct shape){.type = TYPE_NONE, .least = -AMOUNT_MAX, .most = AMOUNT_MAX};
    bool is_read = json_is_object(declared) ? fields_read(&reading, shape_fields, declared, shape)
                                            : read_choice(&reading, shape_fields, declared, &shape->type);
    return (is_read && shape->type != TYPE_NONE) || fail(problem, "field \"%.64s\": %s", name, cause.text);
}

bool message_check_declaration(json_t *fields, struct problem *problem) {
    const char *name = NULL;
    json_t *declared = NULL;
    struct shape shape;
    json_object_foreach (fields, name, declared)
        if (!read_shape(name, declared, &shape, problem)) return false;
    return true;
}

/* 1 and 1.0 are one number to Lua and to JavaScript. */
static bool is_same(const json_t *a, const json_t *b) {
    return json_is_number(a) && json_is_number(b) ? json_number_value(a) == json_number_value(b) : json_equal(a, b);
}

static bool check_value(const char *name, const struct shape *shape, json_t *value, struct problem *problem) {
    static const char *const nouns[] = {"a whole number", "a number", "true or false", "text"};
    const bool fits[] = {json_is_integer(value), json_is_number(value), json_is_boolean(value), json_is_string(value)};
    if (!fits[shape->type]) return fail(problem, "\"%s\" must be %s.", name, nouns[shape->type]);
    bool is_text = shape->type == TYPE_TEXT;
    double measure = is_text ? (double)json_string_length(value) : json_number_value(value);
    if (measure < shape->least || measure > shape->most)
        return fail(problem, "\"%s\" must be at %s %.16g%s.", name, measure < shape->least ? "least" : "most",
                    measure < shape->least ? shape->least : shape->most, is_text ? " bytes long" : "");
    for (size_t i = 0; i < json_array_size(shape->choices); i++)
        if (is_same(value, json_array_get(shape->choices, i))) return true;
    return !shape->choices || fail(problem, "\"%s\" is none of its choices.", name);
}

static bool check_field(const char *name, const struct shape *shape, json_t *value, struct problem *problem) {
    if (!value) return shape->is_optional || fail(problem, "\"%s\" is missing.", name);
    if (!shape->list) return check_value(name, shape, value, problem);
    if (!json_is_array(value) || json_array_size(value) > shape->list)
        return fail(problem, "\"%s\" must be a list of at most %u.", name, shape->list);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!check_value(name, shape, json_array_get(value, i), problem)) return false;
    return true;
}

bool message_check(json_t *fields, json_t *body, struct problem *problem) {
    const char *name = NULL;
    json_t *declared = NULL;
    size_t known = 0;
    if (!json_is_object(body)) return fail(problem, "The message must be a JSON object.");
    json_object_foreach (fields, name, declared) {
        struct shape shape;
        json_t *value = json_object_get(body, name);
        if (!read_shape(name, declared, &shape, problem) || !check_field(name, &shape, value, problem)) return false;
        known += value != NULL;
    }
    return known == json_object_size(body) || fail(problem, "The message has a field that the game did not declare.");
}
