/* Reads Tiled's XML (TMX, TSX and TX) into the tree that its JSON would give. */
#include "world/map/tiled/document.h"

#include <errno.h>
#include <expat.h>
#include <math.h>
#include <strings.h>

enum role { IGNORED, NODE, WRAPPER, PROPERTY, POINTS, DATA, CHUNK, CELL };

/* Elements that have no row, such as images and terrain, are skipped with all that they hold. */
static const struct element {
    const char *name, *parent;
    enum role role;
    const char *list; /* Of the parent, to join. Without one, the element becomes the member of its own name. */
    const char *type;
} elements[] = {
    {"tile", "data", CELL},
    {"tile", "chunk", CELL},
    {"object", "objectgroup", NODE, "objects"},
    {"object", "template", NODE},
    {"properties", NULL, WRAPPER},
    {"property", "properties", PROPERTY, "properties"},
    {"chunk", "data", CHUNK, "chunks"},
    {"data", "layer", DATA},
    {"tile", "tileset", NODE, "tiles"},
    {"tileset", "map", NODE, "tilesets"},
    {"tileset", "template", NODE},
    {"objectgroup", "tile", NODE},
    {"objectgroup", NULL, NODE, "layers", "objectgroup"},
    {"layer", NULL, NODE, "layers", "tilelayer"},
    {"group", NULL, NODE, "layers", "group"},
    {"polygon", "object", POINTS},
    {"polyline", "object", POINTS},
    {"ellipse", "object", NODE},
    {"capsule", "object", NODE},
    {"point", "object", NODE},
};

static const struct element roots[] = {{"map", .role = NODE}, {"tileset", .role = NODE}, {"template", .role = NODE}};
static const struct element ignored = {"", .role = IGNORED};

static const char *const numeric_attributes[] = {"x",        "y",         "width",     "height",  "id",
                                                 "gid",      "firstgid",  "rotation",  "offsetx", "offsety",
                                                 "infinite", "tilewidth", "tileheight"};

struct frame {
    const struct element *element;
    json_t *node;
    size_t text_start;
};

struct xml {
    struct reader *reader;
    XML_Parser parser;
    unsigned first_line;
    json_t *tree;
    struct frame frames[DEPTH_MAX + 1];
    int depth;
    struct buffer property_text;
};

static unsigned current_line(const struct xml *xml) {
    return xml->first_line + (unsigned)XML_GetCurrentLineNumber(xml->parser) - 1;
}

static void set(json_t *node, const char *key, json_t *value) {
    if (json_object_set_new_nocheck(node, key, must(value))) abort();
}

static bool is_blank(const char *text) {
    return !text[strspn(text, BLANKS)];
}

/* NULL if the text is no number. */
static json_t *parse_number(const char *text, bool may_be_integer) {
    char *end = NULL;
    errno = 0;
    long long whole = strtoll(text, &end, 10);
    if (may_be_integer && end != text && !errno && is_blank(end)) return json_integer(whole);
    double real = strtod(text, &end);
    return end != text && is_blank(end) ? json_real(real) : NULL;
}

static const char *attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2)
        if (!strcmp(*attributes, name)) return attributes[1];
    return NULL;
}

static void copy_attributes(struct xml *xml, json_t *node, const char **attributes) {
    for (; *attributes && count_values(xml->reader, line_of(node), 1); attributes += 2) {
        json_t *number = NULL;
        for (size_t i = 0; i < COUNT_OF(numeric_attributes) && !number; i++)
            if (!strcmp(*attributes, numeric_attributes[i])) number = parse_number(attributes[1], true);
        set(node, *attributes, number ? number : json_string_nocheck(attributes[1]));
    }
}

static json_t *new_node(struct xml *xml, const char **attributes) {
    json_t *node = must(json_object());
    set(node, LINE_KEY, json_integer(current_line(xml)));
    count_values(xml->reader, line_of(node), 3);
    copy_attributes(xml, node, attributes);
    return node;
}

static void attach(json_t *parent, const struct element *element, json_t *node) {
    if (element->type) set(node, "type", json_string(element->type));
    if (!element->list) {
        set(parent, element->name, node);
        return;
    }
    if (!json_is_array(json_object_get(parent, element->list))) set(parent, element->list, json_array());
    if (json_array_append_new(json_object_get(parent, element->list), node)) abort();
}

static json_t *parse_points(struct xml *xml, const char *text) {
    json_t *points = must(json_array());
    unsigned line = current_line(xml);
    while (text && !is_blank(text) && count_values(xml->reader, line, 4)) {
        char *comma = NULL, *end = NULL;
        double x = strtod(text, &comma), y = comma != text && *comma == ',' ? strtod(comma + 1, &end) : NAN;
        if (!isfinite(x) || !isfinite(y) || end == comma + 1)
            refuse_line(xml->reader, line, "\"points\" must be pairs of numbers, such as \"0,0 16,8\"");
        else
            json_array_append_new(points, must(json_pack("{sfsfsi}", "x", x, "y", y, LINE_KEY, (int)line)));
        text = end;
    }
    return points;
}

static void add_cell(struct xml *xml, const char *gid) {
    if (!gid) gid = "0";
    if (is_blank(gid)) refuse_line(xml->reader, current_line(xml), "a tile's \"gid\" must be a whole number");
    buffer_append(&xml->reader->tile_text, gid, strlen(gid));
    buffer_append(&xml->reader->tile_text, ",", 1);
}

static const struct element *find_element(const struct element *parent, const char *name) {
    if (parent->role == IGNORED) return &ignored;
    for (const struct element *row = elements; row < elements + COUNT_OF(elements); row++)
        if (!strcmp(row->name, name) && (!row->parent || !strcmp(row->parent, parent->name))) return row;
    return &ignored;
}

static struct frame open_root(struct xml *xml, const char *name, const char **attributes) {
    xml->tree = new_node(xml, attributes);
    set(xml->tree, "type", json_string_nocheck(name));
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (!strcmp(roots[i].name, name)) return (struct frame){&roots[i], xml->tree};
    return (struct frame){&ignored};
}

static struct frame open_child(struct xml *xml, const struct frame *parent, const char *name, const char **attributes) {
    struct frame frame = {find_element(parent->element, name), parent->node, xml->reader->tile_text.size};
    switch (frame.element->role) {
    case PROPERTY: frame.text_start = xml->property_text.size; __attribute__((fallthrough));
    case NODE:
    case CHUNK:
        frame.node = new_node(xml, attributes);
        attach(parent->node, frame.element, frame.node);
        break;
    case POINTS: attach(parent->node, frame.element, parse_points(xml, attribute(attributes, "points"))); break;
    case DATA: copy_attributes(xml, frame.node, attributes); break;
    case CELL: add_cell(xml, attribute(attributes, "gid")); break;
    case WRAPPER:
    case IGNORED: break;
    }
    return frame;
}

static void on_start(void *context, const char *name, const char **attributes) {
    struct xml *xml = context;
    if (xml->depth == DEPTH_MAX)
        refuse_line(xml->reader, current_line(xml), "this is nested more than %d deep", DEPTH_MAX);
    if (xml->reader->refused) {
        XML_StopParser(xml->parser, XML_FALSE);
        return;
    }
    xml->frames[xml->depth] =
        xml->depth ? open_child(xml, &xml->frames[xml->depth - 1], name, attributes) : open_root(xml, name, attributes);
    xml->depth++;
}

/* Gives a property's value the type that it declares. Text of several lines is the element's content. */
static void close_property(struct xml *xml, const struct frame *frame) {
    json_t *node = frame->node;
    const char *type = text_of(xml->reader, node, "type");
    buffer_append(&xml->property_text, "", 1);
    if (!json_object_get(node, "value") && strcmp(type, "class") != 0)
        set(node, "value", json_string_nocheck((const char *)xml->property_text.data + frame->text_start));
    xml->property_text.size = frame->text_start;

    bool is_flag = !strcmp(type, "bool"), is_real = !strcmp(type, "float");
    if (!is_flag && !is_real && strcmp(type, "int") != 0 && strcmp(type, "object") != 0) return;
    char *text = trimmed(text_of(xml->reader, node, "value"));
    json_t *value = is_flag ? NULL : parse_number(*text ? text : "0", !is_real);
    if (is_flag && (!strcasecmp(text, "true") || !strcmp(text, "1"))) value = json_true();
    if (is_flag && (!strcasecmp(text, "false") || !strcmp(text, "0") || !*text)) value = json_false();
    if (value)
        set(node, "value", value);
    else
        refuse(xml->reader, node, "the property \"%.64s\" is declared %s, but holds \"%.40s\"",
               text_of(xml->reader, node, "name"), type, text);
    free(text);
}

static void on_end(void *context, const char *name UNUSED) {
    struct xml *xml = context;
    if (xml->reader->refused) return;
    const struct frame *frame = &xml->frames[--xml->depth];
    if (frame->element->role == PROPERTY) close_property(xml, frame);
    if (frame->element->role != DATA && frame->element->role != CHUNK) return;
    buffer_append(&xml->reader->tile_text, "", 1);
    set(frame->node, "data", json_integer((json_int_t)frame->text_start));
}

static void on_text(void *context, const char *text, int size) {
    struct xml *xml = context;
    enum role role = xml->depth ? xml->frames[xml->depth - 1].element->role : IGNORED;
    if (role == DATA || role == CHUNK) buffer_append(&xml->reader->tile_text, text, size);
    if (role == PROPERTY) buffer_append(&xml->property_text, text, size);
}

/* Early versions of Tiled named an outside DTD, which is never fetched. Only an inner one can declare entities. */
static void on_doctype(void *context, const char *name UNUSED, const char *system UNUSED, const char *public UNUSED,
                       int has_declarations) {
    struct xml *xml = context;
    if (!has_declarations) return;
    refuse_line(xml->reader, current_line(xml), "a map may not declare XML entities or a DTD of its own");
    XML_StopParser(xml->parser, XML_FALSE);
}

json_t *xml_to_tree(struct reader *reader, const char *text, size_t size, unsigned first_line) {
    struct xml xml = {.reader = reader, .parser = must(XML_ParserCreate(NULL)), .first_line = first_line};
    XML_SetUserData(xml.parser, &xml);
    XML_SetElementHandler(xml.parser, on_start, on_end);
    XML_SetCharacterDataHandler(xml.parser, on_text);
    XML_SetStartDoctypeDeclHandler(xml.parser, on_doctype);
    if (XML_Parse(xml.parser, text, (int)size, XML_TRUE) != XML_STATUS_OK) {
        size_t at = XML_GetCurrentByteIndex(xml.parser);
        bool wrong_encoding = at < size && text[at] & 0x80;
        refuse_line(reader, current_line(&xml), "bad XML: %s%s", XML_ErrorString(XML_GetErrorCode(xml.parser)),
                    wrong_encoding ? "; is the file saved as UTF-8?" : "");
    }
    XML_ParserFree(xml.parser);
    buffer_free(&xml.property_text);
    return xml.tree;
}
