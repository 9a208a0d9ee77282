/* world/game/content/fields.h: reads a declared table into a struct, by a list of its fields. A field that is not
 * listed, of the wrong type or out of range is a mistake, and so is a key that nothing defines. */
#pragma once
#include "world/game/content/content.h"

struct reading {
    struct content *content;
    struct problem *problem;
    const char *culprit; /* After a mistake, a word on the line that has it. */
};

struct field {
    const char *name; /* NULL ends a list. */
    bool (*read)(struct reading *reading, const struct field *field, json_t *value, void *into);
    size_t offset;
    double least, most, fallback; /* Of a number. */
    enum definition_kind refers_to;
    const char *choices; /* "first|second". */
};

/* Reads the fields in the list's order, so that a later one can build on an earlier. `table` may be NULL. */
bool fields_read(struct reading *reading, const struct field *fields, json_t *table, void *into);

/* Lua has one kind of table, so an empty one passes for either. */
bool field_is_list(struct reading *reading, const struct field *field, json_t *value);
bool field_is_table(struct reading *reading, const struct field *field, json_t *value);

/* STATS_MAX, and a mistake, if the game has no such stat. */
uint32_t field_stat(struct reading *reading, const char *name);

typedef bool field_reader(struct reading *reading, const struct field *field, json_t *value, void *into);
field_reader read_text;       /* const char * */
field_reader read_flag;       /* bool */
field_reader read_number;     /* uint32_t */
field_reader read_amount;     /* int64_t */
field_reader read_fraction;   /* double */
field_reader read_seconds;    /* uint32_t, in ms */
field_reader read_choice;     /* uint32_t, the index */
field_reader read_reference;  /* A pointer to a definition. */
field_reader read_references; /* A list of those. */
field_reader read_amounts;    /* From {key = count}, a list of struct amount. */
field_reader read_stats;      /* From {name = number}, struct stats. */
field_reader read_range;      /* From 3 or {1, 5}, two int32_t. */
