#include "tests/races/race.h"

#include "tests/chaos/audit.h"
#include "tests/support/game.h"
#include "tests/support/suite.h"

#include <inttypes.h>

enum { SCENE_TICKS = 8, QUICK_STRIDE = 3, QUIET_MS = 4 * TICK_MS, OUTAGE_MS = STAGE_LEASE_MS * 2 };

/* In the order in which race_set_up() adds them. */
enum { SHARD_1, SHARD_2, LOGIN, GATEWAY_1, GATEWAY_2, EVERYBODY };

struct harm {
    const char *name;
    void (*befall)(struct stage *stage, struct actor *actor);
    int victim;
    bool is_gentle;
};

static void crash(struct stage *stage, struct actor *actor) {
    actor_crash(actor);
    stage_add(stage, actor->role);
}

static void stall(struct stage *stage, struct actor *actor) {
    actor->stalled_until_ms = stage->now_ms + OUTAGE_MS;
}

static void cut_off(struct stage *stage, struct actor *actor) {
    actor->cut_off_until_ms = stage->now_ms + OUTAGE_MS;
}

static void break_links(struct stage *stage UNUSED, struct actor *actor) {
    actor_break_links(actor);
}

static void stop(struct stage *stage, struct actor *actor) {
    if (actor->part.core) actor->part.core->stop(actor->part.core);
    stage_add(stage, actor->role);
}

static void lose_answer(struct stage *stage, struct actor *actor UNUSED) {
    stage->lose_answer = true;
}

static void lose_batch(struct stage *stage, struct actor *actor UNUSED) {
    stage->lose_batch = true;
}

static void refuse_call(struct stage *stage, struct actor *actor UNUSED) {
    stage->refuse_call = true;
}

static void refuse_write(struct stage *stage, struct actor *actor UNUSED) {
    if (*stage_redis(stage, "HGET gh:character:1 version")) stage_redis(stage, "HINCRBY gh:character:1 version 1");
}

static void drop_client(struct stage *stage, struct actor *actor UNUSED) {
    puppet_drop(stage->puppets);
}

static const struct harm harms[] = {
    {"shard 1 crashes", crash, SHARD_1},
    {"shard 2 crashes", crash, SHARD_2},
    {"the login process crashes", crash, LOGIN, true},
    {"a gateway crashes", crash, GATEWAY_1},
    {"everybody crashes", crash, EVERYBODY},
    {"everybody is stopped", stop, EVERYBODY},
    {"shard 1 stalls", stall, SHARD_1},
    {"shard 2 stalls", stall, SHARD_2},
    {"a gateway stalls", stall, GATEWAY_1},
    {"shard 1 loses Redis", cut_off, SHARD_1},
    {"Redis is away", cut_off, EVERYBODY, true},
    {"a gateway's links break", break_links, GATEWAY_1},
    {"an answer is lost", lose_answer, LOGIN, true},
    {"a batch is lost", lose_batch, LOGIN, true},
    {"Redis refuses a call for now", refuse_call, LOGIN, true},
    {"Redis refuses a write for good", refuse_write, LOGIN},
    {"a connection drops", drop_client, LOGIN},
};

struct puppet *race_await(struct race *race, struct puppet *puppet) {
    UNTIL(race, puppet->talk.playing && puppet->talk.view.count);
    return puppet;
}

Gh__Code race_ask(struct race *race, struct puppet *puppet, const ProtobufCMessage *request) {
    const struct fate *fate = must((void *)puppet_send(puppet, request));
    UNTIL(race, fate->kind != GH_WELCOME);
    EXPECT(race, fate->kind == GH_REPLY);
    return fate->code;
}

struct actor *race_shard_of(struct race *race, const struct puppet *puppet) {
    struct stage *stage = &race->stage;
    return stage_find(stage, stage_redis(stage, "HGET gh:session:%" PRIu64 " shard", puppet->talk.welcome->session_id));
}

void race_write_map(struct race *race, const char *name, const char *objects) {
    char *tmx = test_map_tmx(&(struct test_map){name, 16, 16, .objects = objects});
    scratch_write(&race->stage.scratch, scratch_text(&race->stage.scratch, "game/maps/%s.tmx", name), tmx);
    free(tmx);
}

/* Whether those that Redis lists are those that run, all ready, and all know each other. */
static bool is_whole(struct stage *stage) {
    size_t running = 0, known = 0;
    for (struct actor *actor = stage->actors; actor < stage->actors + stage->actor_count; actor++) {
        if (!actor->part.core) continue;
        if (!actor_runs(actor) || actor->cut_off_until_ms > stage->now_ms || actor->roster.told_state != PROCESS_READY)
            return false;
        running++;
        for (const struct member *member = actor->roster.members; member; member = member->next, known++)
            if (!stage_find(stage, process_id(member->role, member->number).text)) return false;
    }
    return known == running * (running - 1);
}

static bool is_everybody_playing(const struct stage *stage) {
    for (const struct puppet *puppet = stage->puppets; puppet; puppet = puppet->next) {
        if (puppet->has_ended) continue;
        if (!puppet->talk.playing || puppet->talk.unanswered.size || !puppet->talk.view.count) return false;
        if (cast_is_placing(puppet->gateway->part.core)) return false;
    }
    return true;
}

static bool has_calls(const struct stage *stage) {
    for (const struct actor *actor = stage->actors; actor < stage->actors + stage->actor_count; actor++)
        if (actor->part.core && actor->store.waiting) return true;
    return false;
}

void race_pass(struct race *race, uint32_t ms) {
    for (uint64_t until_ms = race->stage.now_ms + ms; race->stage.now_ms < until_ms;) stage_step(&race->stage);
}

void race_rest(struct race *race) {
    struct stage *stage = &race->stage;
    for (uint32_t steps = UINT32_MAX; steps != stage->steps;) {
        UNTIL(race, is_whole(stage) && is_everybody_playing(stage) && !has_calls(stage));
        steps = stage->steps;
        race_pass(race, QUIET_MS);
    }
    stage->lose_answer = stage->lose_batch = stage->refuse_call = false;
}

static void check_place(struct race *race, struct puppet *puppet) {
    struct stage *stage = &race->stage;
    EXPECT(race, race_ask(race, puppet, MESSAGE(Gh__Ping, gh__ping)) == 0);
    const Gh__Welcome *welcome = puppet->talk.welcome;
    struct actor *shard = race_shard_of(race, puppet);
    EXPECT(race, shard != NULL);
    EXPECT(race, strtoull(stage_redis(stage, "HGET gh:online %s", welcome->name), NULL, 10) == welcome->session_id);
    EXPECT(race, strcmp(stage_redis(stage, "HGET gh:session:%" PRIu64 " state", welcome->session_id), "playing") == 0);
    for (struct actor *actor = stage->actors; actor < stage->actors + stage->actor_count; actor++)
        if (actor->part.core && actor->role == ROLE_WORLD)
            EXPECT(race, cast_entity_of(actor->part.core, welcome->dbid) == (actor == shard ? welcome->uid : 0));
}

static void audit_puppets(struct race *race) {
    struct audit *audit = audit_new();
    struct problem problem;
    for (struct puppet *puppet = race->stage.puppets; puppet; puppet = puppet->next) {
        if (!puppet->digests.size) continue;
        const uint64_t *digests = (const uint64_t *)puppet->digests.data;
        for (size_t i = 0; i < puppet->digests.size / sizeof *digests; i++)
            audit_told(audit, puppet->talk.welcome->dbid, digests[i]);
        audit_holds(audit, puppet->talk.welcome->dbid, &puppet->belongings);
    }
    if (!audit_judge(audit, race->stage.redis, &problem)) ck_abort_msg("%s: %s", race->harm, problem.text);
    audit_free(audit);
}

static bool are_shards_empty(struct stage *stage) {
    for (struct actor *actor = stage->actors; actor < stage->actors + stage->actor_count; actor++)
        if (actor->part.core && actor->role == ROLE_WORLD && !cast_is_empty(actor->part.core)) return false;
    return true;
}

static void check_for_leftovers(struct race *race) {
    struct stage *stage = &race->stage;
    struct problem problem;
    for (struct puppet *puppet = stage->puppets; puppet; puppet = puppet->next)
        if (!puppet->has_ended)
            EXPECT(race, race_ask(race, puppet, MESSAGE(Gh__Logout, gh__logout)) == GH__CODE__CODE_LOGGED_OUT);
    UNTIL(race, are_shards_empty(stage));
    for (int seconds = 0; !audit_finds_no_leftovers(stage->redis, &problem); seconds++) {
        if (seconds == 60) ck_abort_msg("%s: %s", race->harm, problem.text);
        stage_redis(stage, "ZUNIONSTORE gh:unsettled 1 gh:unsettled WEIGHTS 0"); /* Redis keeps its own time. */
        stage_redis(stage, "HSET gh:sweeping since 0");
        race_pass(race, 1000);
    }
}

void race_set_up(struct race *race, const struct scene *scene) {
    static const enum role roles[] = {ROLE_WORLD, ROLE_WORLD, ROLE_LOGIN, ROLE_GATEWAY, ROLE_GATEWAY};
    struct stage *stage = &race->stage;
    stage_clear(stage);
    memset(race->fates, 0, sizeof race->fates);
    for (size_t i = 0; i < COUNT_OF(roles); i++) stage_add(stage, roles[i]);
    UNTIL(race, is_whole(stage));
    if (!scene->prepare) return;
    scene->prepare(race);
    race_rest(race);
    race->origin = race_shard_of(race, race->mira);
}

static void befall(struct race *race, const struct harm *harm) {
    /* "Shard 1" is mira's, whichever Redis chose. */
    bool swaps = race->origin == &race->stage.actors[SHARD_2] && harm->victim <= SHARD_2;
    for (int i = 0; i < EVERYBODY; i++)
        if (harm->victim == EVERYBODY || i == (swaps ? SHARD_2 - harm->victim : harm->victim))
            harm->befall(&race->stage, &race->stage.actors[i]);
}

/* False if the scene was over before that step. */
static bool play_once(struct race *race, const struct scene *scene, const struct harm *harm, uint32_t step) {
    struct stage *stage = &race->stage;
    race->harm = scratch_text(&stage->scratch, "when %s before step %u", harm->name, step);
    stage->first_to_tick++;
    race_set_up(race, scene);
    uint64_t began_ms = stage->now_ms;
    bool harmed = false;
    stage->steps = 0;
    for (uint32_t tick = 0; tick < SCENE_TICKS + stage->redis_delay_ms * 4 / TICK_MS; tick++) {
        scene->play(race, tick);
        for (; stage->now_ms == began_ms + tick * TICK_MS; stage_step(stage)) {
            if (!harmed && stage->steps == step) befall(race, harm);
            harmed |= stage->steps == step;
        }
    }
    race->was_gentle = !harmed || harm->is_gentle;
    race->spared_ground = race->was_gentle || (harm->victim > SHARD_2 && harm->victim != EVERYBODY);
    race_rest(race);
    for (struct puppet *puppet = stage->puppets; puppet; puppet = puppet->next) {
        EXPECT(race, !puppet->has_ended || puppet->end_code == GH__CODE__CODE_REPLACED);
        EXPECT(race, !race->was_gentle || puppet->has_ended || puppet->disconnects == 0);
        if (!puppet->has_ended) check_place(race, puppet);
    }
    scene->check(race);
    audit_puppets(race);
    check_for_leftovers(race);
    return harmed;
}

struct race *race_open(const struct scene *scene) {
    struct race *race = NEW(struct race);
    race->harm = "unharmed";
    stage_open(&race->stage);
    scene->write_game(race);
    return race;
}

void race_close(struct race *race) {
    stage_close(&race->stage);
    free(race);
}

void race_through(const struct scene *scene) {
    struct race *race = race_open(scene);
    uint32_t plays = 0;
    uint32_t stride = getenv("RACES_ALL") ? 1 : QUICK_STRIDE;
    for (uint32_t i = 0; i < COUNT_OF(harms); i++)
        for (uint32_t step = i % stride; play_once(race, scene, &harms[i], step); step += stride) plays++;
    ck_assert_uint_ge(plays * stride, 5 * COUNT_OF(harms));
    printf("%u races\n", plays);
    race_close(race);
}
