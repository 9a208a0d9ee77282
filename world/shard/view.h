/* world/shard/view.h: who sees what, and each tick's news, encoded once for all who see it.
 *
 * News is the difference between two ends of ticks. A cell tells who left it, who came or changed, who stepped inside
 * it, and what happened there. An entity that crosses into another cell vanishes from one and appears in the other,
 * which is right whichever of the two a viewer sees. Cells' news lies row by row in `shared`, so a viewer that stays
 * in its cell gets three slices of it. One that changes cell also loses the old cells' members and gets the new ones'.
 *
 * Each tick: view_publish(), view_slices() for each viewer, view_clear(). Nothing may change in between. */
#pragma once
#include "common/uid.h"
#include "proto/batch.h"
#include "proto/buffer.h"
#include "world/shard/entity.h"
#include "world/shard/uid_list.h"

enum { VIEW_SLICES_MAX = 18 };

struct view {
    const struct uid_array *entities;
    void (*wake)(struct entity *entity); /* A player has come within sight of it. Must not add, move or remove any. */
    uint32_t columns, rows;
    struct cell *cells;
    struct uid_list changed;
    struct cell_news *news;
    uint32_t news_count, news_capacity;
    struct buffer shared;
};

/* What one client has been told. Zeroed, it knows nothing. */
struct viewer {
    bool has_view;
    uint16_t column, row;
};

void view_init(struct view *view, const struct map *map, const struct uid_array *entities,
               void (*wake)(struct entity *entity));
void view_free(struct view *view);

void view_add(struct view *view, struct entity *entity);
void view_remove(struct view *view, struct entity *entity);
void view_move(struct view *view, struct entity *entity, struct tile to);
void view_touch(struct view *view, struct entity *entity);

/* Tells everybody who sees that tile, in the next Tick. */
void view_event(struct view *view, struct tile at, const Gh__Event *event);
void view_chat(struct view *view, struct tile at, const Gh__Chat *chat);

/* Whether any player sees that tile. */
bool view_is_watched(const struct view *view, struct tile at);

/* Replaces `found` with the entities, or only the players', at most `reach` tiles from `centre` along each axis. */
void view_gather(const struct view *view, struct tile centre, uint32_t reach, bool only_players,
                 struct uid_list *found);

void view_publish(struct view *view);

/* The parts of `shared` that bring a viewer standing on `at` up to date. It may add to `shared`. */
uint32_t view_slices(struct view *view, struct viewer *viewer, struct tile at, struct slice slices[VIEW_SLICES_MAX]);

void view_clear(struct view *view);
