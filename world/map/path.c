/* Jump point search (Harabor and Grastien, 2011 and 2014). Among equally short walks it follows only those that go
 * diagonally first, so it need stop only where a wall beside a straight line ends:
 *
 *     . . # # o .      Going right from S, nothing is noted until J, where the wall ends and `o` comes into reach.
 *     S - - - J .      A line is scanned 56 tiles at a time. A diagonal is never a node: it scans both ways
 *                      at each step, so a node lies a diagonal and then a straight line from its parent.
 *
 * Nodes live in a hash table, so a search's memory follows its effort and not the size of the map. */
#include "world/map/path.h"

#include "world/map/index.h"

enum {
    STRAIGHT_COST = 13860, /* Their ratio is sqrt(2) to nine digits, and the longest walk's cost fits 40 bits. */
    DIAGONAL_COST = 19601,
    NODE_BITS = 24,
    NODE_MASK = (1 << NODE_BITS) - 1,
    FIRST_SLOT_BITS = 10,
    NODE_EFFORT = 4, /* Scanning one word is 1. */
    LINE_TILES_PER_EFFORT = 4,
};

struct node {
    uint64_t cost;
    uint32_t parent;
    struct tile at;
    int8_t dx, dy; /* The last step here. */
    bool expanded;
};

struct slot {
    uint32_t generation, node; /* Empty unless the generation is the finder's. */
};

struct pathfinder {
    struct node *nodes;
    struct slot *slots;
    uint64_t *heap; /* The estimate above the inverted node number: of equal estimates, the newest comes first. */
    size_t node_count, slot_capacity, heap_count, heap_capacity;
    uint32_t generation;
    int slot_bits;

    const struct map *map;
    struct tile goal;
    int64_t effort;
    uint32_t parent; /* The node being expanded. */
};

struct pathfinder *pathfinder_new(void) {
    return NEW(struct pathfinder);
}

void pathfinder_free(struct pathfinder *finder) {
    if (!finder) return;
    free(finder->nodes);
    free(finder->slots);
    free(finder->heap);
    free(finder);
}

static int sign(int value) {
    return (value > 0) - (value < 0);
}

static uint64_t octile_cost(struct tile a, struct tile b) {
    uint64_t across = abs(a.x - b.x), down = abs(a.y - b.y);
    return MAX(across, down) * STRAIGHT_COST + MIN(across, down) * (DIAGONAL_COST - STRAIGHT_COST);
}

/* Where a walk that goes diagonally first turns straight. */
static struct tile bend_between(struct tile from, struct tile to) {
    int steps = MIN(abs(to.x - from.x), abs(to.y - from.y));
    return (struct tile){from.x + steps * sign(to.x - from.x), from.y + steps * sign(to.y - from.y)};
}

static inline bool can_step(const struct map *map, int x, int y, int dx, int dy) {
    if (!map_is_open(map, x + dx, y + dy)) return false;
    const uint8_t *here = map->blocked + (ptrdiff_t)y * map->width + x;
    return !(here[dx] | here[(ptrdiff_t)dy * map->width]);
}

static bool line_is_clear(const struct map *map, struct tile from, struct tile to) {
    int dx = sign(to.x - from.x), dy = sign(to.y - from.y);
    for (int x = from.x, y = from.y; x != to.x || y != to.y; x += dx, y += dy)
        if (!can_step(map, x, y, dx, dy)) return false;
    return true;
}

static void add_corner(struct path *path, struct tile corner) {
    if (path->count == path->capacity) {
        path->capacity = MAX(4, path->capacity * 2);
        path->corners = must(reallocarray(path->corners, path->capacity, sizeof corner));
    }
    path->corners[path->count++] = corner;
}

static void add_leg(struct path *path, struct tile from, struct tile bend, struct tile to) {
    if (!tile_equal(to, from)) add_corner(path, to);
    if (!tile_equal(bend, from) && !tile_equal(bend, to)) add_corner(path, bend);
}

static bool walk_directly(const struct map *map, struct tile from, struct tile bend, struct tile to,
                          struct path *path) {
    if (!line_is_clear(map, from, bend) || !line_is_clear(map, bend, to)) return false;
    path->count = 0;
    add_leg(path, from, bend, to);
    return true;
}

static void heap_rise(uint64_t *heap, size_t at, uint64_t key) {
    for (; at && heap[(at - 1) / 2] > key; at = (at - 1) / 2) heap[at] = heap[(at - 1) / 2];
    heap[at] = key;
}

static void heap_push(struct pathfinder *finder, uint64_t estimate, uint32_t node) {
    if (finder->heap_count == finder->heap_capacity) {
        finder->heap_capacity = MAX(256, finder->heap_capacity * 2);
        finder->heap = must(reallocarray(finder->heap, finder->heap_capacity, sizeof *finder->heap));
    }
    heap_rise(finder->heap, finder->heap_count++, estimate << NODE_BITS | (~node & NODE_MASK));
}

/* Sinks the hole to a leaf without a branch to mispredict, then lets the last key rise from there. */
static uint32_t heap_pop(struct pathfinder *finder) {
    uint64_t *heap = finder->heap, top = heap[0];
    size_t count = --finder->heap_count, at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += heap[child + 1] < heap[child];
        heap[at] = heap[child];
    }
    heap_rise(heap, at, heap[count]);
    return ~top & NODE_MASK;
}

static inline struct slot *slot_of(const struct pathfinder *finder, struct tile at) {
    uint32_t mask = (1U << finder->slot_bits) - 1;
    for (uint32_t i = ((uint32_t)at.y << 16 | at.x) * 0x9e3779b1U >> (32 - finder->slot_bits);; i = (i + 1) & mask) {
        struct slot *slot = &finder->slots[i];
        if (slot->generation != finder->generation || tile_equal(finder->nodes[slot->node].at, at)) return slot;
    }
}

/* Each search starts with a small table, so that one long search does not spread the later ones out of the cache. */
static void resize_table(struct pathfinder *finder, int bits) {
    size_t size = (size_t)1 << bits;
    if (size > finder->slot_capacity || finder->generation == UINT32_MAX) {
        free(finder->slots);
        finder->slots = NEW_ARRAY(struct slot, size);
        finder->nodes = must(reallocarray(finder->nodes, size / 2, sizeof *finder->nodes));
        finder->slot_capacity = size;
        finder->generation = 0;
    }
    finder->generation++;
    finder->slot_bits = bits;
    for (uint32_t node = 0; node < finder->node_count; node++)
        *slot_of(finder, finder->nodes[node].at) = (struct slot){finder->generation, node};
}

static void reach(struct pathfinder *finder, struct tile at, int dx, int dy, uint64_t cost) {
    finder->effort -= NODE_EFFORT;
    if (finder->node_count >> (finder->slot_bits - 1)) resize_table(finder, finder->slot_bits + 1);
    struct slot *slot = slot_of(finder, at);
    if (slot->generation != finder->generation)
        *slot = (struct slot){finder->generation, finder->node_count++};
    else if (finder->nodes[slot->node].cost <= cost)
        return;
    finder->nodes[slot->node] =
        (struct node){.cost = cost, .parent = finder->parent, .at = at, .dx = (int8_t)dx, .dy = (int8_t)dy};
    heap_push(finder, cost + octile_cost(at, finder->goal), slot->node);
}

/* The steps along a line to the next wall, or to the next tile where a wall beside the line has just ended. */
static inline int scan(const struct wall_bits *bits, int line, int from, int direction, bool *hit_wall) {
    const uint8_t *here = wall_line(bits, line), *left = here - bits->stride, *right = here + bits->stride;
    const uint64_t ahead = (UINT64_C(1) << (SCAN_STEP + 1)) - 1, behind = ~(UINT64_MAX >> (SCAN_STEP + 1));
    for (int steps = 0;; steps += SCAN_STEP) {
        if (direction > 0) {
            uint64_t walls = walls_from(here, from + steps);
            uint64_t a = walls_from(left, from + steps), b = walls_from(right, from + steps);
            uint64_t stops = (walls | (a << 1 & ~a) | (b << 1 & ~b)) & ahead;
            if (!stops) continue;
            *hit_wall = walls >> __builtin_ctzll(stops) & 1;
            return steps + __builtin_ctzll(stops);
        }
        uint64_t walls = walls_up_to(here, from - steps);
        uint64_t a = walls_up_to(left, from - steps), b = walls_up_to(right, from - steps);
        uint64_t stops = (walls | (a >> 1 & ~a) | (b >> 1 & ~b)) & behind;
        if (!stops) continue;
        *hit_wall = walls << __builtin_clzll(stops) >> (WORD_BITS - 1);
        return steps + __builtin_clzll(stops);
    }
}

static inline __attribute__((always_inline)) void jump_straight(struct pathfinder *finder, int x, int y, bool in_row,
                                                                int direction, uint64_t cost) {
    const struct map_index *index = finder->map->index;
    int line = in_row ? y : x, from = in_row ? x : y;
    bool hit_wall = false;
    int steps = scan(in_row ? &index->rows : &index->columns, line, from, direction, &hit_wall);
    finder->effort -= 1 + (steps >> 6);
    if (line == (in_row ? finder->goal.y : finder->goal.x)) {
        int to_goal = ((in_row ? finder->goal.x : finder->goal.y) - from) * direction;
        if (to_goal >= 0 && to_goal <= steps) steps = to_goal, hit_wall = false;
    }
    if (hit_wall) return;
    int dx = in_row ? direction : 0, dy = in_row ? 0 : direction;
    reach(finder, (struct tile){x + dx * steps, y + dy * steps}, dx, dy, cost + (uint64_t)steps * STRAIGHT_COST);
}

static void jump(struct pathfinder *finder, const struct node *from, int dx, int dy) {
    int x = from->at.x, y = from->at.y;
    uint64_t cost = from->cost;
    if (!dx || !dy) {
        jump_straight(finder, x, y, dx, dx + dy, cost);
        return;
    }
    while (can_step(finder->map, x, y, dx, dy) && finder->effort >= 0) {
        x += dx, y += dy, cost += DIAGONAL_COST;
        jump_straight(finder, x, y, true, dx, cost);
        jump_straight(finder, x, y, false, dy, cost);
    }
}

/* `node` is a copy, because reaching others may move the array. */
static void expand(struct pathfinder *finder, struct node node) {
    jump(finder, &node, node.dx, node.dy);
    for (int side = -1; side <= 1; side += 2) {
        int side_x = node.dx ? 0 : side, side_y = node.dx ? side : 0, x = node.at.x + side_x, y = node.at.y + side_y;
        if (!map_is_open(finder->map, x, y) || map_is_open(finder->map, x - node.dx, y - node.dy)) continue;
        jump(finder, &node, side_x, side_y);
        jump(finder, &node, node.dx + side_x, node.dy + side_y);
    }
}

static void trace_back(const struct pathfinder *finder, uint32_t goal, struct path *path) {
    path->count = 0;
    for (uint32_t node = goal; node; node = finder->nodes[node].parent) {
        struct tile to = finder->nodes[node].at, from = finder->nodes[finder->nodes[node].parent].at;
        add_leg(path, from, bend_between(from, to), to);
    }
}

static enum path_result search(struct pathfinder *finder, struct tile from, struct path *path) {
    finder->node_count = finder->heap_count = finder->parent = 0;
    resize_table(finder, FIRST_SLOT_BITS);
    const struct node start = {.at = from, .expanded = true};
    *slot_of(finder, from) = (struct slot){finder->generation, 0};
    finder->nodes[finder->node_count++] = start;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            if (dx || dy) jump(finder, &start, dx, dy);

    /* Once effort has run out a diagonal may have been cut short, so even the goal on top proves nothing. */
    while (finder->effort >= 0 && finder->heap_count) {
        finder->parent = heap_pop(finder);
        struct node *node = &finder->nodes[finder->parent];
        if (tile_equal(node->at, finder->goal)) {
            trace_back(finder, finder->parent, path);
            return PATH_FOUND;
        }
        finder->effort -= NODE_EFFORT;
        if (node->expanded) continue;
        node->expanded = true;
        expand(finder, *node);
    }
    return PATH_TOO_COSTLY;
}

enum path_result path_find(struct pathfinder *finder, const struct map *map, struct tile from, struct tile to,
                           uint32_t *effort, struct path *path) {
    if (!map_is_open(map, from.x, from.y) || !map_is_open(map, to.x, to.y)) return PATH_UNREACHABLE;
    uint32_t steps = MAX(abs(to.x - from.x), abs(to.y - from.y));
    if (steps > SCAN_STEP && !map_connects(map, from, to)) return PATH_UNREACHABLE;
    if (walk_directly(map, from, bend_between(from, to), to, path) ||
        walk_directly(map, from, bend_between(to, from), to, path)) {
        *effort -= MIN(*effort, 1 + steps / LINE_TILES_PER_EFFORT);
        return PATH_FOUND;
    }
    if (!map_connects(map, from, to)) return PATH_UNREACHABLE;
    if (!*effort) return PATH_TOO_COSTLY;

    finder->map = map;
    finder->goal = to;
    finder->effort = (int64_t)*effort - steps / LINE_TILES_PER_EFFORT;
    enum path_result result = search(finder, from, path);
    *effort = (uint32_t)MAX(finder->effort, 0);
    return result;
}

struct tile path_step(struct path *path, struct tile from) {
    struct tile corner = path->corners[path->count - 1];
    struct tile next = {from.x + sign(corner.x - from.x), from.y + sign(corner.y - from.y)};
    path->count -= tile_equal(next, corner);
    return next;
}

void path_free(struct path *path) {
    free(path->corners);
    *path = (struct path){0};
}
