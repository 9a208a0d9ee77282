#include "tests/support/suite.h"

#include "proto/frame.h"
#include "world/shard/view.h"

enum { WIDTH = 100, HEIGHT = 70, ENTITIES = 60, TICKS = 400, SEEDS = 12 };

struct seen {
    uint64_t uid;
    uint32_t x, y, look;
};

/* An entity, and if it is a player, what its client has made of the Ticks so far. */
struct actor {
    struct entity entity;
    bool is_present;
    uint8_t look[5];
    struct viewer viewer;
    struct seen seen[ENTITIES];
    uint32_t events_seen;
};

struct stage {
    struct map *map;
    struct uid_array uids;
    struct view view;
    struct random random;
    struct actor actors[ENTITIES];
    struct buffer body;
};

static void note_wake(struct entity *entity) {
    entity->is_listed_walking = true; /* Unused here, so it serves as the mark. */
}

static struct stage *stage_new(uint64_t seed, uint16_t width, uint16_t height) {
    struct stage *stage = NEW(struct stage);
    stage->map = map_from_grid(width, height, NEW_ARRAY(uint8_t, (size_t)width * height));
    stage->random.state = seed;
    uid_array_init(&stage->uids, ENTITIES, (uint32_t)seed);
    view_init(&stage->view, stage->map, &stage->uids, note_wake);
    return stage;
}

static void stage_free(struct stage *stage) {
    view_free(&stage->view);
    uid_array_free(&stage->uids);
    map_free(stage->map);
    buffer_free(&stage->body);
    free(stage);
}

static void enter(struct stage *stage, struct actor *actor, struct tile at, bool is_player) {
    /* Entity.look { name: "a" }, whose letter a change of look replaces. */
    *actor = (struct actor){.is_present = true, .look = {4 << 3 | 2, 3, 0, 1, 'a'}};
    actor->look[2] =
        (uint8_t)(protobuf_c_message_descriptor_get_field_by_name(&gh__look__descriptor, "name")->id << 3 | 2);
    actor->entity = (struct entity){.uid = uid_create(&stage->uids, &actor->entity),
                                    .player = is_player ? (struct player *)actor : NULL,
                                    .at = at,
                                    .look = actor->look,
                                    .look_size = sizeof actor->look};
    view_add(&stage->view, &actor->entity);
}

static void leave(struct stage *stage, struct actor *actor) {
    view_remove(&stage->view, &actor->entity);
    uid_destroy(&stage->uids, actor->entity.uid);
    actor->is_present = false;
}

static struct tile anywhere(struct stage *stage) {
    return (struct tile){(uint16_t)random_below(&stage->random, WIDTH), (uint16_t)random_below(&stage->random, HEIGHT)};
}

static uint16_t nudged(struct stage *stage, uint16_t value, int limit) {
    int moved = value + (int)random_below(&stage->random, 7) - 3;
    return (uint16_t)MIN(MAX(moved, 0), limit - 1);
}

static void act(struct stage *stage, struct actor *actor) {
    struct entity *entity = &actor->entity;
    uint32_t dice = random_below(&stage->random, 20);
    if (!actor->is_present) {
        enter(stage, actor, anywhere(stage), dice % 3);
    } else if (dice < 2) {
        leave(stage, actor);
    } else if (dice < 4) {
        view_move(&stage->view, entity, anywhere(stage));
    } else if (dice < 6) {
        actor->look[4] = (uint8_t)('a' + random_below(&stage->random, 26));
        entity->look_changed = true;
        view_touch(&stage->view, entity);
    } else if (dice < 7) {
        actor->viewer = (struct viewer){0}; /* As after a Welcome. */
        memset(actor->seen, 0, sizeof actor->seen);
    } else {
        view_move(&stage->view, entity,
                  (struct tile){nudged(stage, entity->at.x, WIDTH), nudged(stage, entity->at.y, HEIGHT)});
    }
}

static void apply(struct actor *client, const Gh__Tick *tick) {
    for (size_t i = 0; i < tick->n_vanished; i++) client->seen[tick->vanished[i]] = (struct seen){0};
    for (size_t i = 0; i < tick->n_appeared; i++) {
        const Gh__Entity *entity = tick->appeared[i];
        client->seen[uid_handle(entity->uid)] =
            (struct seen){entity->uid, entity->x, entity->y, (uint8_t)entity->look->name[0]};
    }
    for (size_t i = 0; i + 2 < tick->n_steps; i += 3) {
        struct seen *seen = &client->seen[tick->steps[i]];
        ck_assert(seen->uid != 0);
        seen->x = tick->steps[i + 1];
        seen->y = tick->steps[i + 2];
    }
    client->events_seen += (uint32_t)tick->n_events;
}

/* Returns the most slices that any viewer got. */
static uint32_t end_tick(struct stage *stage) {
    uint32_t most = 0;
    view_publish(&stage->view);
    for (struct actor *actor = stage->actors; actor < stage->actors + ENTITIES; actor++) {
        if (!actor->is_present || !actor->entity.player) continue;
        struct slice slices[VIEW_SLICES_MAX];
        uint32_t count = view_slices(&stage->view, &actor->viewer, actor->entity.at, slices);
        stage->body.size = 0;
        for (uint32_t i = 0; i < count; i++)
            buffer_append(&stage->body, stage->view.shared.data + slices[i].offset, slices[i].size);
        Gh__Tick *tick = must(gh__tick__unpack(NULL, stage->body.size, stage->body.data));
        apply(actor, tick);
        gh__tick__free_unpacked(tick, NULL);
        most = MAX(most, count);
    }
    view_clear(&stage->view);
    return most;
}

static bool sees(struct tile a, struct tile b) {
    return abs(a.x / CELL_SIDE - b.x / CELL_SIDE) <= 1 && abs(a.y / CELL_SIDE - b.y / CELL_SIDE) <= 1;
}

static bool view_is_true(const struct stage *stage, const struct actor *client) {
    struct seen truth[ENTITIES];
    memset(truth, 0, sizeof truth);
    for (const struct actor *other = stage->actors; other < stage->actors + ENTITIES; other++)
        if (other->is_present && sees(client->entity.at, other->entity.at))
            truth[uid_handle(other->entity.uid)] =
                (struct seen){other->entity.uid, other->entity.at.x, other->entity.at.y, other->look[4]};
    for (size_t i = 0; i < ENTITIES; i++) {
        const struct seen *seen = &client->seen[i];
        if (seen->uid != truth[i].uid || seen->x != truth[i].x || seen->y != truth[i].y || seen->look != truth[i].look)
            return false;
    }
    return true;
}

START_TEST(every_view_equals_the_truth_after_any_mix_of_changes) {
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        /* On the large map few cells have news, which are then laid out another way. */
        struct stage *stage = seed % 2 ? stage_new(seed, WIDTH, HEIGHT) : stage_new(seed, 1000, 1000);
        uint32_t cast = seed % 3 ? ENTITIES : 6;
        for (int tick = 0; tick < TICKS; tick++) {
            for (uint32_t n = random_below(&stage->random, 2 * cast); n; n--)
                act(stage, &stage->actors[random_below(&stage->random, cast)]);
            end_tick(stage);
            for (const struct actor *actor = stage->actors; actor < stage->actors + ENTITIES; actor++)
                if (actor->is_present && actor->entity.player && !view_is_true(stage, actor))
                    ck_abort_msg("seed %d, tick %d: a view is wrong", (int)seed, tick);
        }
        stage_free(stage);
    }
}
END_TEST

START_TEST(no_change_is_no_news_and_a_still_viewer_needs_three_slices) {
    struct stage *stage = stage_new(1, WIDTH, HEIGHT);
    for (uint16_t i = 0; i < 25; i++)
        enter(stage, &stage->actors[i], (struct tile){i % 5 * CELL_SIDE, i / 5 * CELL_SIDE}, true);
    end_tick(stage);
    ck_assert_uint_eq(end_tick(stage), 0);

    struct entity *pacer = &stage->actors[12].entity;
    struct tile start = pacer->at;
    view_move(&stage->view, pacer, (struct tile){0, 0});
    view_move(&stage->view, pacer, start);
    ck_assert_uint_eq(end_tick(stage), 0);

    for (struct actor *actor = stage->actors; actor < stage->actors + 25; actor++)
        view_move(&stage->view, &actor->entity, (struct tile){actor->entity.at.x + 1, actor->entity.at.y});
    ck_assert_uint_eq(end_tick(stage), 3);
    stage_free(stage);
}
END_TEST

START_TEST(an_event_reaches_those_in_sight_once_and_nobody_else) {
    struct stage *stage = stage_new(1, WIDTH, HEIGHT);
    struct actor *near = &stage->actors[0], *far = &stage->actors[1], *newcomer = &stage->actors[2];
    enter(stage, near, (struct tile){31, 0}, true);
    enter(stage, far, (struct tile){32, 0}, true);
    end_tick(stage);
    enter(stage, newcomer, (struct tile){1, 1}, true);
    view_event(&stage->view, (struct tile){0, 0}, &(Gh__Event)GH__EVENT__INIT);
    end_tick(stage);
    end_tick(stage);
    ck_assert_uint_eq(near->events_seen, 1);
    ck_assert_uint_eq(newcomer->events_seen, 1);
    ck_assert_uint_eq(far->events_seen, 0);
    stage_free(stage);
}
END_TEST

START_TEST(a_sleeper_wakes_as_a_player_comes_into_sight) {
    struct stage *stage = stage_new(1, WIDTH, HEIGHT);
    struct actor *sleeper = &stage->actors[0], *player = &stage->actors[1];
    enter(stage, sleeper, (struct tile){0, 0}, false);
    enter(stage, player, (struct tile){32, 0}, true);
    ck_assert(!sleeper->entity.is_listed_walking && !view_is_watched(&stage->view, sleeper->entity.at));
    view_move(&stage->view, &player->entity, (struct tile){31, 0});
    ck_assert(sleeper->entity.is_listed_walking && view_is_watched(&stage->view, sleeper->entity.at));
    leave(stage, player);
    ck_assert(!view_is_watched(&stage->view, sleeper->entity.at));
    stage_free(stage);
}
END_TEST

SUITE("view", every_view_equals_the_truth_after_any_mix_of_changes,
      no_change_is_no_news_and_a_still_viewer_needs_three_slices, an_event_reaches_those_in_sight_once_and_nobody_else,
      a_sleeper_wakes_as_a_player_comes_into_sight)
