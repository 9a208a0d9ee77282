/* The geometry of objects: from Tiled's pixels to tiles. A shape's top and left edges are inside it; the others not. */
#include "world/map/tiled/parts.h"

#include <math.h>

/* Tiles from `left` and `top`, up to but without `right` and `bottom`. */
struct box {
    int left, top, right, bottom;
};

struct point grid_offset(const struct grid *grid, struct point pixels) {
    double x = pixels.x / grid->tile_pixels.x, y = pixels.y / grid->tile_pixels.y;
    return grid->isometric ? (struct point){y + x, y - x} : (struct point){x, y};
}

/* An isometric map measures its objects along the grid's axes, in units of a tile's height. */
static struct point in_tiles(const struct grid *grid, double x, double y) {
    return (struct point){x / (grid->isometric ? grid->tile_pixels.y : grid->tile_pixels.x), y / grid->tile_pixels.y};
}

/* Objects turn on the screen, whatever the grid's projection. */
static struct point turned(const struct grid *grid, struct point tiles, double degrees) {
    if (grid->isometric) tiles = (struct point){(tiles.x - tiles.y) / 2, (tiles.x + tiles.y) / 2};
    double x = tiles.x * grid->tile_pixels.x, y = tiles.y * grid->tile_pixels.y, angle = degrees * M_PI / 180;
    return grid_offset(grid, (struct point){x * cos(angle) - y * sin(angle), x * sin(angle) + y * cos(angle)});
}

/* Rounds off the error of a sine, so that an edge drawn through a tile's centre stays on it. */
static double snapped(double tiles) {
    return nearbyint(tiles * 0x1p20) / 0x1p20;
}

static void add_point(struct shape *shape, double x, double y) {
    shape->points[shape->point_count++] =
        (struct point){snapped(shape->origin.x + x * shape->across.x + y * shape->down.x),
                       snapped(shape->origin.y + x * shape->across.y + y * shape->down.y)};
}

/* A tile object hangs from the point that its tileset names. On an isometric map it stands upright on one tile. */
static void anchor_tile(const struct grid *grid, struct shape *shape, const char *alignment) {
    if (shape->size.x == 0 && shape->size.y == 0) shape->size = grid->tile_pixels;
    if (grid->isometric) shape->size = (struct point){grid->tile_pixels.y, grid->tile_pixels.y};
    struct point share = {grid->isometric ? 1 : 0, 1};
    if (*alignment && strcmp(alignment, "unspecified") != 0) {
        share = (struct point){0.5, 0.5};
        if (strstr(alignment, "left")) share.x = 0;
        if (strstr(alignment, "right")) share.x = 1;
        if (strstr(alignment, "top")) share.y = 0;
        if (strstr(alignment, "bottom")) share.y = 1;
        if (grid->isometric) share.x = share.y;
    }
    shape->corner = (struct point){-share.x * shape->size.x, -share.y * shape->size.y};
}

static void trace_outline(struct reader *reader, struct shape *shape, const json_t *points, bool closed) {
    shape->points = NEW_ARRAY(struct point, json_array_size(points));
    size_t i = 0;
    json_t *point = NULL;
    json_array_foreach (points, i, point) {
        add_point(shape, number_of(reader, point, "x", 0), number_of(reader, point, "y", 0));
    }
    struct point first = shape->points[0], last = shape->points[shape->point_count - 1];
    shape->kind = closed || (first.x == last.x && first.y == last.y) ? SHAPE_POLYGON : SHAPE_LINE;
}

struct shape shape_of(struct reader *reader, const struct grid *grid, const json_t *object, struct point layer_offset,
                      const char *alignment) {
    struct point at = in_tiles(grid, number_of(reader, object, "x", 0), number_of(reader, object, "y", 0));
    struct point offset = grid_offset(grid, layer_offset);
    double degrees = number_of(reader, object, "rotation", 0);
    struct shape shape = {
        .origin = {at.x + offset.x - (double)grid->left, at.y + offset.y - (double)grid->top},
        .across = turned(grid, in_tiles(grid, 1, 0), degrees),
        .down = turned(grid, in_tiles(grid, 0, 1), degrees),
        .size = {number_of(reader, object, "width", 0), number_of(reader, object, "height", 0)},
    };
    json_t *polygon = list_of(reader, object, "polygon"),
           *points = polygon ? polygon : list_of(reader, object, "polyline");
    if (json_array_size(points)) {
        count_values(reader, line_of(object), json_array_size(points));
        trace_outline(reader, &shape, points, polygon);
        return shape;
    }
    if (flag_of(object, "ellipse")) shape.kind = SHAPE_ELLIPSE;
    if (flag_of(object, "capsule")) shape.kind = SHAPE_CAPSULE;
    if (flag_of(object, "point")) shape.size = (struct point){0, 0};
    if (alignment) anchor_tile(grid, &shape, alignment);
    shape.points = NEW_ARRAY(struct point, 4);
    add_point(&shape, shape.corner.x, shape.corner.y);
    add_point(&shape, shape.corner.x + shape.size.x, shape.corner.y);
    add_point(&shape, shape.corner.x + shape.size.x, shape.corner.y + shape.size.y);
    add_point(&shape, shape.corner.x, shape.corner.y + shape.size.y);
    return shape;
}

static void find_extent(const struct shape *shape, struct point *least, struct point *most) {
    *least = *most = shape->points[0];
    for (size_t i = 1; i < shape->point_count; i++) {
        *least = (struct point){fmin(least->x, shape->points[i].x), fmin(least->y, shape->points[i].y)};
        *most = (struct point){fmax(most->x, shape->points[i].x), fmax(most->y, shape->points[i].y)};
    }
}

static int clamped(double value, int least, int most) {
    return (int)fmin(fmax(value, least), most);
}

/* The first tile whose centre is at `edge` or past it. */
static double first_tile_from(double edge) {
    return ceil(edge - 0.5);
}

/* Even-odd filling: each edge that crosses the row flips everything from there on. */
static void block_polygon_row(const struct shape *shape, const struct box *box, int y, uint8_t *row) {
    uint8_t flips[MAP_SIDE_MAX + 1];
    memset(flips + box->left, 0, box->right - box->left + 1);
    double centre = y + 0.5;
    struct point a = shape->points[shape->point_count - 1];
    for (size_t i = 0; i < shape->point_count; a = shape->points[i++]) {
        struct point b = shape->points[i];
        if ((a.y <= centre) == (b.y <= centre)) continue;
        double x = a.x + (centre - a.y) * (b.x - a.x) / (b.y - a.y);
        flips[clamped(first_tile_from(x), box->left, box->right)] ^= 1;
    }
    uint8_t inside = 0;
    for (int x = box->left; x < box->right; x++) row[x] |= inside ^= flips[x];
}

/* An ellipse is a box whose corners are rounded all the way; a capsule's, by half its shorter side. */
static void block_rounded_row(const struct shape *shape, const struct box *box, int y, uint8_t *row) {
    struct point half = {fabs(shape->size.x) / 2, fabs(shape->size.y) / 2}, radius = half;
    if (shape->kind == SHAPE_CAPSULE) radius.x = radius.y = fmin(half.x, half.y);
    double area = shape->across.x * shape->down.y - shape->across.y * shape->down.x, dy = y + 0.5 - shape->origin.y;
    if (radius.x == 0 || radius.y == 0 || area == 0) return;
    for (int x = box->left; x < box->right; x++) {
        double dx = x + 0.5 - shape->origin.x;
        double u = fabs((dx * shape->down.y - dy * shape->down.x) / area - shape->corner.x - shape->size.x / 2);
        double v = fabs((dy * shape->across.x - dx * shape->across.y) / area - shape->corner.y - shape->size.y / 2);
        u = MAX(u - half.x + radius.x, 0) / radius.x;
        v = MAX(v - half.y + radius.y, 0) / radius.y;
        row[x] |= u * u + v * v <= 1 + 1e-9;
    }
}

void shape_block(struct reader *reader, struct grid *grid, const struct shape *shape, unsigned line) {
    if (shape->kind == SHAPE_LINE) return;
    struct point least, most;
    find_extent(shape, &least, &most);
    struct box box = {
        clamped(first_tile_from(least.x), 0, grid->width), clamped(first_tile_from(least.y), 0, grid->height),
        clamped(first_tile_from(most.x), 0, grid->width), clamped(first_tile_from(most.y), 0, grid->height)};
    grid->shape_work += (uint64_t)(box.bottom - box.top) * (box.right - box.left + shape->point_count);
    if (grid->shape_work > CELLS_MAX)
        refuse_line(reader, line, "the collision shapes span more than %d tiles together", CELLS_MAX);
    bool rounded = shape->kind == SHAPE_ELLIPSE || shape->kind == SHAPE_CAPSULE;
    for (int y = box.top; y < box.bottom && !reader->refused; y++)
        (rounded ? block_rounded_row : block_polygon_row)(shape, &box, y, grid->blocked + (size_t)y * grid->width);
}

/* The tiles whose centres lie between two edges, or else the one under their middle. False if none is on the map. */
static bool cover(double from, double to, int side, uint16_t *first, uint16_t *count) {
    double start = first_tile_from(from), end = first_tile_from(to);
    if (end <= start) start = floor((from + to) / 2), end = start + 1;
    *first = clamped(start, 0, side - 1);
    *count = clamped(end, *first + 1, side) - *first;
    return to >= 0 && from <= side;
}

void shape_place(const struct grid *grid, const struct shape *shape, struct map_object *object) {
    struct point least, most;
    find_extent(shape, &least, &most);
    bool within_width = cover(least.x, most.x, grid->width, &object->at.x, &object->width);
    bool within_height = cover(least.y, most.y, grid->height, &object->at.y, &object->height);
    object->off_map = !within_width || !within_height;
}
