#include "world/game/content/fields.h"

#include <math.h>

enum { STAT_VALUE_MAX = 100000000 };

static bool is_whole(const json_t *value, double least, double most) {
    double number = json_number_value(value);
    return json_is_number(value) && number == floor(number) && number >= least && number <= most;
}

bool field_is_list(struct reading *reading, const struct field *field, json_t *value) {
    return json_is_array(value) || (json_is_object(value) && !json_object_size(value)) ||
           fail(reading->problem, "%s must be a list, as in %s = { a, b }", field->name, field->name);
}

bool field_is_table(struct reading *reading, const struct field *field, json_t *value) {
    return json_is_object(value) ||
           fail(reading->problem, "%s must be a table with names, as in { name = value }", field->name);
}

bool read_text(struct reading *reading, const struct field *field, json_t *value, void *into) {
    *(const char **)into = json_string_value(value);
    return (json_is_string(value) && json_string_length(value) <= TEXT_BYTES_MAX) ||
           fail(reading->problem, "%s must be text, of at most %d bytes", field->name, TEXT_BYTES_MAX);
}

bool read_flag(struct reading *reading, const struct field *field, json_t *value, void *into) {
    *(bool *)into = json_is_true(value);
    return json_is_boolean(value) || fail(reading->problem, "%s must be true or false", field->name);
}

bool read_amount(struct reading *reading, const struct field *field, json_t *value, void *into) {
    if (!is_whole(value, field->least, field->most))
        return fail(reading->problem, "%s must be a whole number from %.0f to %.0f", field->name, field->least,
                    field->most);
    *(int64_t *)into = (int64_t)json_number_value(value);
    return true;
}

bool read_number(struct reading *reading, const struct field *field, json_t *value, void *into) {
    int64_t number = 0;
    if (!read_amount(reading, field, value, &number)) return false;
    *(uint32_t *)into = (uint32_t)number;
    return true;
}

bool read_fraction(struct reading *reading, const struct field *field, json_t *value, void *into) {
    double number = *(double *)into = json_number_value(value);
    return (json_is_number(value) && number >= field->least && number <= field->most) ||
           fail(reading->problem, "%s must be a number from %g to %.0f", field->name, field->least, field->most);
}

bool read_seconds(struct reading *reading, const struct field *field, json_t *value, void *into) {
    double seconds = 0;
    if (!read_fraction(reading, field, value, &seconds)) return false;
    *(uint32_t *)into = (uint32_t)lround(seconds * 1000);
    return true;
}

bool read_choice(struct reading *reading, const struct field *field, json_t *value, void *into) {
    uint32_t index = 0;
    for (const char *choice = field->choices; *choice; index++) {
        size_t size = strcspn(choice, "|");
        if (json_string_length(value) == size && memcmp(json_string_value(value), choice, size) == 0) {
            *(uint32_t *)into = index;
            return true;
        }
        choice += size + (choice[size] == '|');
    }
    return fail(reading->problem, "%s must be one of %s", field->name, field->choices);
}

bool read_reference(struct reading *reading, const struct field *field, json_t *value, void *into) {
    const char *key = NULL;
    if (!read_text(reading, field, value, &key)) return false;
    reading->culprit = key;
    return (*(const void **)into = content_need(reading->content, field->refers_to, key, reading->problem));
}

bool read_references(struct reading *reading, const struct field *field, json_t *value, void *into) {
    if (json_is_string(value)) return read_reference(reading, field, value, LIST_ADD(const void *, into, NULL));
    if (!field_is_list(reading, field, value)) return false;
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!read_reference(reading, field, json_array_get(value, i), LIST_ADD(const void *, into, NULL))) return false;
    return true;
}

static int by_key(const void *a, const void *b) {
    return strcmp(((const struct amount *)a)->item->is.key, ((const struct amount *)b)->item->is.key);
}

bool read_amounts(struct reading *reading, const struct field *field, json_t *value, void *into) {
    struct buffer *amounts = into;
    const char *key = NULL;
    json_t *count = NULL;
    if (!field_is_table(reading, field, value)) return false;
    json_object_foreach (value, key, count) {
        reading->culprit = key;
        struct amount amount = {content_need(reading->content, DEFINE_ITEM, key, reading->problem)};
        const struct field limits = {key, .least = 1, .most = (double)AMOUNT_MAX};
        if (!amount.item || !read_amount(reading, &limits, count, &amount.count)) return false;
        buffer_append(amounts, &amount, sizeof amount);
    }
    /* Lua's tables have no order, and a game should play the same on every shard. */
    if (amounts->size) qsort(amounts->data, LIST_COUNT(struct amount, amounts), sizeof(struct amount), by_key);
    return true;
}

uint32_t field_stat(struct reading *reading, const char *name) {
    reading->culprit = name;
    return rules_stat(reading->content->rules, name, reading->problem);
}

bool read_stats(struct reading *reading, const struct field *field, json_t *value, void *into) {
    const char *name = NULL;
    json_t *number = NULL;
    if (!field_is_table(reading, field, value)) return false;
    json_object_foreach (value, name, number) {
        const struct field limits = {name, .least = -STAT_VALUE_MAX, .most = STAT_VALUE_MAX};
        uint32_t stat = field_stat(reading, name);
        if (stat == STATS_MAX || !read_number(reading, &limits, number, &((struct stats *)into)->of[stat]))
            return false;
    }
    return true;
}

bool read_range(struct reading *reading, const struct field *field, json_t *value, void *into) {
    bool is_pair = json_array_size(value) == 2;
    int32_t *ends = into;
    return read_number(reading, field, is_pair ? json_array_get(value, 0) : value, &ends[0]) &&
           read_number(reading, field, is_pair ? json_array_get(value, 1) : value, &ends[1]) &&
           (ends[0] <= ends[1] || fail(reading->problem, "%s must have the lower number first", field->name));
}

static bool is_listed(struct reading *reading, const struct field *fields, const char *name) {
    for (const struct field *field = fields; field->name; field++)
        if (strcmp(field->name, name) == 0) return true;
    struct nearest nearest = {.wrong = reading->culprit = name};
    for (const struct field *field = fields; field->name; field++) nearest_offer(&nearest, field->name);
    return fail_unknown(reading->problem, "field", &nearest);
}

bool fields_read(struct reading *reading, const struct field *fields, json_t *table, void *into) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (table, name, value)
        if (!is_listed(reading, fields, name)) return false;
    for (const struct field *field = fields; field->name; field++) {
        json_t *fallback = field->fallback != 0 ? must(json_real(field->fallback)) : NULL;
        value = json_object_get(table, field->name) ?: fallback;
        if (value) reading->culprit = field->name;
        bool is_read = !value || field->read(reading, field, value, (char *)into + field->offset);
        json_decref(fallback);
        if (!is_read) return false;
    }
    return true;
}
