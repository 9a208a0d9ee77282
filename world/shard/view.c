#include "world/shard/view.h"

#include "proto/frame.h"

#include <utlist.h>

/* Protobuf tags of the fields of Tick and Entity. */
enum { TAG_VANISHED = 3 << 3 | 2, TAG_APPEARED = 4 << 3 | 2, TAG_STEPS = 5 << 3 | 2, TAG_EVENT = 6 << 3 | 2 };
enum { TAG_CHAT = 7 << 3 | 2 };
enum { TAG_UID = 1 << 3 | 1, TAG_X = 2 << 3, TAG_Y = 3 << 3 };

struct cell {
    struct entity *members;
    struct slice told; /* This tick's news in `shared`. */
    uint32_t news;     /* 1 + its index in the view's news; 0 if it has none. */
    uint32_t watchers; /* Players in the 3 x 3 cells around. */
    uint32_t players;
};

struct cell_news {
    uint32_t cell;
    struct buffer vanished, steps;  /* Varints. */
    struct buffer appeared, events; /* Whole fields. */
    bool has_arrival, has_departure;
    struct slice arrival, departure; /* For viewers who gain and lose this cell, made when first asked for. */
};

/* A block of cells, both ends included. */
struct block {
    uint32_t left, top, right, bottom;
};

static uint32_t cell_index(const struct view *view, struct tile at) {
    return (uint32_t)(at.y / CELL_SIDE) * view->columns + at.x / CELL_SIDE;
}

static struct block block_around(const struct view *view, uint32_t column, uint32_t row) {
    return (struct block){column - (column > 0), row - (row > 0), MIN(column + 1, view->columns - 1),
                          MIN(row + 1, view->rows - 1)};
}

static bool block_holds(struct block block, uint32_t column, uint32_t row) {
    return column >= block.left && column <= block.right && row >= block.top && row <= block.bottom;
}

void view_init(struct view *view, const struct map *map, const struct uid_array *entities,
               void (*wake)(struct entity *entity)) {
    *view = (struct view){.entities = entities,
                          .wake = wake,
                          .columns = howmany(map->width, CELL_SIDE),
                          .rows = howmany(map->height, CELL_SIDE)};
    view->cells = NEW_ARRAY(struct cell, view->columns * view->rows);
}

void view_free(struct view *view) {
    for (uint32_t i = 0; i < view->news_capacity; i++) {
        buffer_free(&view->news[i].vanished);
        buffer_free(&view->news[i].steps);
        buffer_free(&view->news[i].appeared);
        buffer_free(&view->news[i].events);
    }
    free(view->news);
    free(view->cells);
    uid_list_free(&view->changed);
    buffer_free(&view->shared);
}

/* Valid until it is next called. */
static struct cell_news *news_of(struct view *view, uint32_t index) {
    struct cell *cell = &view->cells[index];
    if (cell->news) return &view->news[cell->news - 1];
    if (view->news_count == view->news_capacity) {
        view->news_capacity = MAX(view->news_capacity * 2, 4U);
        view->news = must(reallocarray(view->news, view->news_capacity, sizeof *view->news));
        memset(view->news + view->news_count, 0, (view->news_capacity - view->news_count) * sizeof *view->news);
    }
    cell->news = ++view->news_count;
    view->news[cell->news - 1].cell = index;
    return &view->news[cell->news - 1];
}

static void append_varint(struct buffer *out, uint32_t value) {
    out->size = (size_t)(varint_put(buffer_reserve(out, VARINT32_MAX), value) - out->data);
}

static void append_field_head(struct buffer *out, uint8_t tag, size_t size) {
    *buffer_extend(out, 1) = tag;
    append_varint(out, (uint32_t)size);
}

static void append_packed(struct buffer *out, uint8_t tag, const struct buffer *varints) {
    if (!varints->size) return;
    append_field_head(out, tag, varints->size);
    buffer_append(out, varints->data, varints->size);
}

static void append_entity(struct buffer *out, const struct entity *entity) {
    uint8_t place[3 + sizeof entity->uid + 2 * (size_t)VARINT32_MAX] = {TAG_UID};
    uint8_t *end = mempcpy(place + 1, &entity->uid, sizeof entity->uid);
    *end++ = TAG_X;
    end = varint_put(end, entity->at.x);
    *end++ = TAG_Y;
    end = varint_put(end, entity->at.y);
    append_field_head(out, TAG_APPEARED, (size_t)(end - place) + entity->look_size);
    buffer_append(out, place, (size_t)(end - place));
    buffer_append(out, entity->look, entity->look_size);
}

static void count_watcher(struct view *view, struct tile at, int change) {
    struct block block = block_around(view, at.x / CELL_SIDE, at.y / CELL_SIDE);
    view->cells[cell_index(view, at)].players += (uint32_t)change;
    for (uint32_t row = block.top; row <= block.bottom; row++) {
        for (uint32_t column = block.left; column <= block.right; column++) {
            struct cell *cell = &view->cells[row * view->columns + column];
            cell->watchers += (uint32_t)change;
            if (change < 0 || cell->watchers > 1) continue;
            for (struct entity *member = cell->members; member; member = member->next)
                if (!member->player) view->wake(member);
        }
    }
}

void view_touch(struct view *view, struct entity *entity) {
    if (!entity->is_listed_changed) uid_list_add(&view->changed, entity->uid);
    entity->is_listed_changed = true;
}

/* Players go first, so that a monster which looks for one need not pass over all the other monsters. */
static void add_member(struct cell *cell, struct entity *entity) {
    if (entity->player)
        DL_PREPEND(cell->members, entity);
    else
        DL_APPEND(cell->members, entity);
}

void view_add(struct view *view, struct entity *entity) {
    add_member(&view->cells[cell_index(view, entity->at)], entity);
    if (entity->player) count_watcher(view, entity->at, 1);
    entity->is_shown = entity->is_listed_changed = false;
    view_touch(view, entity);
}

void view_remove(struct view *view, struct entity *entity) {
    DL_DELETE(view->cells[cell_index(view, entity->at)].members, entity);
    if (entity->player) count_watcher(view, entity->at, -1);
    if (entity->is_shown)
        append_varint(&news_of(view, cell_index(view, entity->shown_at))->vanished, uid_handle(entity->uid));
}

void view_move(struct view *view, struct entity *entity, struct tile to) {
    struct tile from = entity->at;
    entity->at = to;
    view_touch(view, entity);
    if (cell_index(view, from) == cell_index(view, to)) return;
    DL_DELETE(view->cells[cell_index(view, from)].members, entity);
    add_member(&view->cells[cell_index(view, to)], entity);
    if (!entity->player) return;
    count_watcher(view, to, 1);
    count_watcher(view, from, -1);
}

static void add_happening(struct view *view, struct tile at, uint8_t tag, const ProtobufCMessage *message) {
    struct buffer *events = &news_of(view, cell_index(view, at))->events;
    size_t size = protobuf_c_message_get_packed_size(message);
    append_field_head(events, tag, size);
    protobuf_c_message_pack(message, buffer_extend(events, size));
}

void view_event(struct view *view, struct tile at, const Gh__Event *event) {
    add_happening(view, at, TAG_EVENT, &event->base);
}

void view_chat(struct view *view, struct tile at, const Gh__Chat *chat) {
    add_happening(view, at, TAG_CHAT, &chat->base);
}

bool view_is_watched(const struct view *view, struct tile at) {
    return view->cells[cell_index(view, at)].watchers > 0;
}

void view_gather(const struct view *view, struct tile centre, uint32_t reach, bool only_players,
                 struct uid_list *found) {
    reach = MIN(reach, (uint32_t)MAP_SIDE_MAX);
    struct block tiles = {centre.x - MIN(reach, centre.x), centre.y - MIN(reach, centre.y), centre.x + reach,
                          centre.y + reach};
    found->count = 0;
    for (uint32_t row = tiles.top / CELL_SIDE; row <= MIN(tiles.bottom / CELL_SIDE, view->rows - 1); row++) {
        for (uint32_t column = tiles.left / CELL_SIDE; column <= MIN(tiles.right / CELL_SIDE, view->columns - 1);
             column++) {
            const struct cell *cell = &view->cells[row * view->columns + column];
            uint32_t left = only_players ? cell->players : UINT32_MAX;
            for (const struct entity *member = cell->members; member && left--; member = member->next)
                if (block_holds(tiles, member->at.x, member->at.y)) uid_list_add(found, member->uid);
        }
    }
}

static void note_change(struct view *view, struct entity *entity) {
    uint32_t cell = cell_index(view, entity->at), handle = uid_handle(entity->uid);
    bool crossed = entity->is_shown && cell_index(view, entity->shown_at) != cell;
    if (crossed) append_varint(&news_of(view, cell_index(view, entity->shown_at))->vanished, handle);
    if (!view->cells[cell].watchers) {
        /* Whoever comes to see this cell gets all of its members. */
    } else if (crossed || !entity->is_shown || entity->look_changed) {
        append_entity(&news_of(view, cell)->appeared, entity);
    } else if (!tile_equal(entity->shown_at, entity->at)) {
        struct buffer *steps = &news_of(view, cell)->steps;
        append_varint(steps, handle);
        append_varint(steps, entity->at.x);
        append_varint(steps, entity->at.y);
    }
    entity->shown_at = entity->at;
    entity->is_shown = true;
    entity->is_listed_changed = entity->look_changed = false;
}

static struct slice slice_since(const struct view *view, size_t start) {
    return (struct slice){(uint32_t)start, (uint32_t)(view->shared.size - start)};
}

static void lay_out(struct view *view, struct cell *cell) {
    if (!cell->news || !cell->watchers) return;
    const struct cell_news *news = &view->news[cell->news - 1];
    size_t start = view->shared.size;
    append_packed(&view->shared, TAG_VANISHED, &news->vanished);
    buffer_append(&view->shared, news->appeared.data, news->appeared.size);
    append_packed(&view->shared, TAG_STEPS, &news->steps);
    buffer_append(&view->shared, news->events.data, news->events.size);
    cell->told = slice_since(view, start);
}

static int ascending(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

void view_publish(struct view *view) {
    for (uint32_t i = 0; i < view->changed.count; i++) {
        struct entity *entity = uid_find(view->entities, view->changed.uids[i]);
        if (entity) note_change(view, entity);
    }
    view->changed.count = 0;

    /* In the order of the cells: by sorting the few that have news, or by passing over them all. */
    uint32_t cell_count = view->columns * view->rows;
    if (view->news_count > cell_count / 32) {
        for (uint32_t i = 0; i < cell_count; i++) lay_out(view, &view->cells[i]);
    } else if (view->news_count) {
        struct uid_list *order = &view->changed; /* Empty now, so its memory is free to borrow. */
        for (uint32_t i = 0; i < view->news_count; i++) uid_list_add(order, view->news[i].cell);
        qsort(order->uids, order->count, sizeof *order->uids, ascending);
        for (uint32_t i = 0; i < order->count; i++) lay_out(view, &view->cells[order->uids[i]]);
        order->count = 0;
    }
}

static struct slice arrival_at(struct view *view, uint32_t index) {
    struct cell_news *news = news_of(view, index);
    if (news->has_arrival) return news->arrival;
    size_t start = view->shared.size;
    for (const struct entity *member = view->cells[index].members; member; member = member->next)
        append_entity(&view->shared, member);
    buffer_append(&view->shared, news->events.data, news->events.size);
    news->has_arrival = true;
    return news->arrival = slice_since(view, start);
}

/* Who has left the cell and who is in it now covers all who were in it. */
static struct slice departure_from(struct view *view, uint32_t index) {
    struct cell_news *news = news_of(view, index);
    if (news->has_departure) return news->departure;
    size_t start = view->shared.size;
    for (const struct entity *member = view->cells[index].members; member; member = member->next)
        append_varint(&news->vanished, uid_handle(member->uid));
    append_packed(&view->shared, TAG_VANISHED, &news->vanished);
    news->has_departure = true;
    return news->departure = slice_since(view, start);
}

static uint32_t add_slice(struct slice *slices, uint32_t count, struct slice slice) {
    if (!slice.size) return count;
    if (count && slices[count - 1].offset + slices[count - 1].size == slice.offset) {
        slices[count - 1].size += slice.size;
        return count;
    }
    slices[count] = slice;
    return count + 1;
}

/* A row's news lies together, so it is one slice whichever of its cells have any. */
static uint32_t slices_for_stayer(const struct view *view, struct block block, struct slice *slices) {
    uint32_t count = 0;
    for (uint32_t row = block.top; row <= block.bottom; row++) {
        const struct cell *cells = &view->cells[(size_t)row * view->columns];
        uint32_t end = 0, size = 0;
        for (uint32_t column = block.left; column <= block.right; column++) {
            end = MAX(end, cells[column].told.offset + cells[column].told.size);
            size += cells[column].told.size;
        }
        count = add_slice(slices, count, (struct slice){end - size, size});
    }
    return count;
}

uint32_t view_slices(struct view *view, struct viewer *viewer, struct tile at, struct slice slices[VIEW_SLICES_MAX]) {
    const struct viewer before = *viewer;
    *viewer = (struct viewer){true, at.x / CELL_SIDE, at.y / CELL_SIDE};
    struct block now = block_around(view, viewer->column, viewer->row);
    if (before.has_view && before.column == viewer->column && before.row == viewer->row)
        return view->shared.size ? slices_for_stayer(view, now, slices) : 0;

    struct block old = before.has_view ? block_around(view, before.column, before.row) : (struct block){1, 1, 0, 0};
    uint32_t count = 0;
    for (uint32_t row = old.top; row <= old.bottom; row++)
        for (uint32_t column = old.left; column <= old.right; column++)
            if (!block_holds(now, column, row))
                count = add_slice(slices, count, departure_from(view, row * view->columns + column));
    for (uint32_t row = now.top; row <= now.bottom; row++) {
        for (uint32_t column = now.left; column <= now.right; column++) {
            uint32_t index = row * view->columns + column;
            bool known = block_holds(old, column, row);
            count = add_slice(slices, count, known ? view->cells[index].told : arrival_at(view, index));
        }
    }
    return count;
}

void view_clear(struct view *view) {
    for (uint32_t i = 0; i < view->news_count; i++) {
        struct cell_news *news = &view->news[i];
        view->cells[news->cell].news = 0;
        view->cells[news->cell].told = (struct slice){0};
        news->vanished.size = news->steps.size = news->appeared.size = news->events.size = 0;
        news->has_arrival = news->has_departure = false;
    }
    view->news_count = 0;
    view->shared.size = 0;
}
