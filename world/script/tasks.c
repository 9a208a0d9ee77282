/* Runs handlers, each in a Lua thread, and keeps those that wait. A waiting task belongs to the player that it has
 * asked, or to the list of readers, and is dropped, never resumed, if that player or its world goes. */
#include "world/script/binding.h"

#include <math.h>
#include <utlist.h>

enum { CHOICES_MAX = 16, READERS_MAX = 10000, DEPTH_MAX = 16, CHAINED_MAX = 10000, DIALOGUE_REACH = 2 * TALK_REACH };
enum { OPENINGS_MAX = 100 }; /* A world cannot move while a handler waits for a record. */

static const char failed[] = "Something went wrong in the game, and nothing was changed.";

bool script_handles(const struct definition *definition, enum event event) {
    const struct handler *handler = NULL;
    LL_SEARCH_SCALAR(definition->handlers, handler, event, event);
    return handler;
}

static struct task *new_task(struct script *script, const struct transaction *deal, struct handler *handler,
                             const struct definition *subject, struct call *call) {
    struct task *task = script->spare ?: NEW(struct task);
    if (!script->spare) {
        task->thread = lua_newthread(script->lua);
        task->anchor = luaL_ref(script->lua, LUA_REGISTRYINDEX);
    }
    script->spare = NULL;
    *task = (struct task){.script = script,
                          .thread = task->thread,
                          .anchor = task->anchor,
                          .documents = task->documents,
                          .handler = handler,
                          .subject = subject,
                          .call = call,
                          .rung = json_incref(call->rung),
                          .scene = ((struct scene *)deal->world->scene)->handle,
                          .actor = deal->actor ? deal->actor->handle : 0,
                          .seq = deal->seq};
    return task;
}

static void free_task(struct task *task, bool may_be_reused) {
    struct script *script = task->script;
    documents_close(task);
    json_replace(&task->question, NULL);
    json_replace(&task->rung, NULL);
    if (may_be_reused && !script->spare && lua_status(task->thread) == LUA_OK) {
        lua_settop(task->thread, 0);
        script->spare = task;
        return;
    }
    luaL_unref(script->lua, LUA_REGISTRYINDEX, task->anchor);
    buffer_free(&task->documents);
    free(task);
}

void tasks_free(struct script *script) {
    if (script->spare) free_task(script->spare, false);
}

static void push_argument(lua_State *lua, const struct call *call, const struct argument *argument) {
    switch (argument->type) {
    case ARGUMENT_WORLD: push_handle(lua, HANDLE_WORLD, script_of(lua)->task->scene); break;
    case ARGUMENT_ENTITY: push_entity(lua, argument->entity); break;
    case ARGUMENT_NUMBER: lua_pushinteger(lua, argument->number); break;
    case ARGUMENT_RESULT: lua_pushinteger(lua, call->result); break;
    case ARGUMENT_TEXT: lua_pushstring(lua, argument->text); break;
    case ARGUMENT_JSON: push_json(lua, argument->json); break;
    case ARGUMENT_EDITED: document_push(lua, (struct open_document){DOCUMENT_ARGUMENT, 0, argument->edited}); break;
    case ARGUMENT_TILE:
        lua_createtable(lua, 0, 2);
        lua_pushinteger(lua, argument->tile.x);
        lua_setfield(lua, -2, "x");
        lua_pushinteger(lua, argument->tile.y);
        lua_setfield(lua, -2, "y");
        break;
    case ARGUMENT_NONE: lua_pushnil(lua); break;
    }
}

/* The handler's two results are on the stack. */
static int after_handler(lua_State *lua, int status UNUSED, lua_KContext context UNUSED) {
    struct call *call = script_of(lua)->task->call;
    if (lua_isboolean(lua, -2) && !lua_toboolean(lua, -2)) {
        transaction_refuse(running_deal(lua), GH__CODE__CODE_VETOED, "%s",
                           lua_isstring(lua, -1) ? check_text(lua, -1, TEXT_BYTES_MAX) : "You cannot do that.");
        return 0;
    }
    if (call && call->event == EVENT_DAMAGE && lua_type(lua, -2) == LUA_TNUMBER) {
        if (isnan(lua_tonumber(lua, -2))) raise_error(lua, "the damage is not a number");
        call->result = llround(fmin(fmax(lua_tonumber(lua, -2), 0), INT32_MAX));
    }
    documents_write(lua);
    return 0;
}

static int call_handler(lua_State *lua) {
    const struct task *task = script_of(lua)->task;
    const struct call *call = task->call;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, task->handler->function);
    for (size_t i = 0; i < COUNT_OF(call->arguments); i++) push_argument(lua, call, &call->arguments[i]);
    lua_callk(lua, COUNT_OF(call->arguments), 2, 0, after_handler);
    return after_handler(lua, LUA_OK, 0);
}

static void report_failure(struct task *task, struct transaction *deal) {
    const char *name = deal->actor ? deal->actor->name : "nobody";
    struct problem problem;
    describe_error(task->thread, &problem);
    if (!strcasestr(problem.text, ".lua:")) { /* It failed on its way in or out. */
        const struct problem cause = problem;
        fail(&problem, "%s:%u: %s", task->handler->origin.file, task->handler->origin.line, cause.text);
    }
    /* A refusal, such as for a full bag, is no fault of the script's; but without a request nobody else would know. */
    enum log_level level = !deal->code ? LOG_ERROR : deal->seq ? LOG_DEBUG : LOG_WARNING;
    log_session(level, deal->actor ? deal->actor->session : 0, "%s (for %s in %s; undone)", problem.text, name,
                deal->world->map_name);
    task->script->game->script_failures += !deal->code;
    transaction_refuse(deal, GH__CODE__CODE_SCRIPT_FAILED, failed);
}

/* Until it ends or waits. */
static void run(struct task *task, struct transaction *deal) {
    struct script *script = task->script;
    int results = 0;
    task->waits = WAITS_FOR_NOTHING;
    if (!script->game->depth) script->chained = 0;
    if (script->game->depth > DEPTH_MAX || ++script->chained > CHAINED_MAX) {
        if (!script->has_broken_chain)
            log_error("%s:%u: handlers set each other off without end", task->handler->origin.file,
                      task->handler->origin.line);
        script->has_broken_chain = true;
    } else if (!script->game->depth) {
        script->has_broken_chain = false;
    }
    if (script->has_broken_chain) transaction_refuse(deal, GH__CODE__CODE_SCRIPT_FAILED, failed);
    if (task->handler->overran_tick == script->game->ticks + 1)
        transaction_refuse(deal, GH__CODE__CODE_RETRY, "The game is busy. Try again in a moment.");
    if (deal->code) return;
    if (task->call) lua_pushcfunction(task->thread, call_handler);
    script->task = task;
    script->deal = deal;
    limits_begin(script, task->thread);
    int status = lua_resume(task->thread, NULL, 0, &results);
    limits_end(script);
    script->task = NULL;
    script->deal = NULL;
    task->call = NULL;
    if (script->has_overrun) task->handler->overran_tick = script->game->ticks + 1;
    if (status != LUA_YIELD) task->waits = WAITS_FOR_NOTHING;
    if (status != LUA_OK && status != LUA_YIELD) report_failure(task, deal);
}

static struct player *player_in(const struct task *task, uint64_t handle) {
    struct player *player = shard_player(task->script->game->shard, handle);
    return player && player->entity && player->entity->body ? player : NULL;
}

/* With no question, that the dialogue is over. */
static void tell_question(const struct task *task, struct player *listener, const json_t *question) {
    const struct entity *speaker = body_find(listener->world, task->speaker);
    Gh__Dialogue dialogue = GH__DIALOGUE__INIT;
    char *choices[CHOICES_MAX];
    dialogue.number = task->number;
    dialogue.npc = task->speaker;
    dialogue.speaker = speaker ? (char *)body_name(speaker) : NULL;
    dialogue.text = (char *)json_string_value(json_array_get(question, 0));
    dialogue.choices = choices;
    for (; dialogue.n_choices + 1 < json_array_size(question); dialogue.n_choices++)
        choices[dialogue.n_choices] = (char *)json_string_value(json_array_get(question, dialogue.n_choices + 1));
    player_confirm(listener, GH__ID__ID_DIALOGUE, 0, &dialogue.base);
}

static void end_task(struct task *task) {
    struct player *listener = player_in(task, task->listener);
    if (listener && hero_of(listener)->dialogue == task) hero_of(listener)->dialogue = NULL;
    if (listener && !hero_of(listener)->dialogue) tell_question(task, listener, NULL);
    free_task(task, true);
}

static void begin_asking(struct task *task, const struct world *world) {
    struct player *listener = player_in(task, task->listener);
    if (!listener || !player_is_connected(listener) || world->state != WORLD_OPEN) {
        end_task(task);
        return;
    }
    if (hero_of(listener)->dialogue) free_task(hero_of(listener)->dialogue, false);
    hero_of(listener)->dialogue = task;
    /* Not from 1, so that a late answer to a question on another shard fits none here. */
    task->number = random_below(&world->shard->random, INT32_MAX) + 1;
    task->seq = 0;
    tell_question(task, listener, task->question);
}

static void stop_reading(struct task *task) {
    struct scene *scene = uid_find(&task->script->game->scenes, task->scene);
    struct player *actor = player_in(task, task->actor);
    if (actor && hero_of(actor)->errand == task) hero_of(actor)->errand = NULL;
    DL_DELETE(task->script->readers, task);
    task->script->reader_count--;
    scene->reading_tasks--;
}

static void proceed(struct task *task, struct transaction *deal);

static void on_record_opened(struct record *record, uint64_t reading) {
    struct script *script = record->game->content->script;
    struct task *task = NULL;
    if (script) DL_SEARCH_SCALAR(script->readers, task, reading, reading);
    if (!task) return;
    struct scene *scene = uid_find(&record->game->scenes, task->scene);
    struct transaction deal = {scene->world, player_in(task, task->actor), task->seq};
    stop_reading(task);
    task->outcome = record->handle;
    proceed(task, &deal);
}

static void begin_reading(struct task *task, const struct transaction *deal) {
    struct game *game = task->script->game;
    DL_APPEND(task->script->readers, task);
    task->script->reader_count++;
    ((struct scene *)deal->world->scene)->reading_tasks++;
    if (deal->seq) hero_of(deal->actor)->errand = task;
    task->reading = ++game->readings;
    record_open(game, json_string_value(task->question), on_record_opened, task->reading);
}

static void ring_again(struct world *world, const struct action *action) {
    timer_ring_again(world, action->json);
}

/* Runs a task that has its own transaction, ends that, and replies unless the task has yet to do anything. */
static void proceed(struct task *task, struct transaction *deal) {
    task->may_wait = true;
    run(task, deal);
    if (task->rung && task->waits != WAITS_FOR_RECORD)
        transaction_then(deal, (struct action){ring_again, IF_REFUSED, .json = json_incref(task->rung)});
    bool waits = transaction_commit(deal) && task->waits != WAITS_FOR_NOTHING;
    if (waits && task->waits == WAITS_FOR_RECORD) {
        begin_reading(task, deal);
        return;
    }
    if (task->rung && deal->code == GH__CODE__CODE_RETRY) timer_ring_again(deal->world, task->rung);
    json_replace(&task->rung, NULL);
    if (waits)
        begin_asking(task, deal->world);
    else
        end_task(task);
    transaction_reply(deal);
    if (!deal->seq && deal->actor && deal->code && deal->code != GH__CODE__CODE_SCRIPT_FAILED)
        report_notice(deal->actor, deal->problem.text);
}

static struct task *check_may_wait(lua_State *lua, const char *verb) {
    running_deal(lua);
    struct task *task = script_of(lua)->task;
    if (!task->may_wait || !lua_isyieldable(lua)) raise_error(lua, "%s waits, which cannot be done here", verb);
    documents_write(lua);
    unless_doomed(lua, 0);
    return task;
}

static int after_answer(lua_State *lua, int status UNUSED, lua_KContext context UNUSED) {
    const struct task *task = script_of(lua)->task;
    documents_refresh(lua);
    push_json(lua, json_array_get(task->question, task->outcome));
    lua_pushinteger(lua, (lua_Integer)task->outcome);
    return 2;
}

int wait_for_answer(lua_State *lua) {
    const struct player *listener = check_player(lua, 1);
    json_t *question = script_keep(lua, json_array());
    if (lua_gettop(lua) == 2) lua_pushliteral(lua, "Continue");
    if (lua_gettop(lua) - 2 > CHOICES_MAX) raise_error(lua, "a question has at most %d choices", CHOICES_MAX);
    for (int i = 2; i <= MAX(lua_gettop(lua), 2); i++)
        json_array_append_new(question, json_string(check_text(lua, i, TEXT_BYTES_MAX)));
    struct task *task = check_may_wait(lua, "ask");
    struct player *earlier = player_in(task, task->listener);
    if (earlier && earlier != listener && !hero_of(earlier)->dialogue) tell_question(task, earlier, NULL);
    json_replace(&task->question, json_incref(question));
    task->waits = WAITS_FOR_ANSWER;
    task->listener = listener->handle;
    return lua_yieldk(lua, 0, 0, after_answer);
}

static int after_reading(lua_State *lua, int status UNUSED, lua_KContext context UNUSED) {
    struct script *script = script_of(lua);
    if (!record_find(script->game, script->task->outcome))
        raise_error(lua, "the record \"%s\" cannot be read", json_string_value(script->task->question));
    documents_refresh(lua);
    push_handle(lua, HANDLE_RECORD, script->task->outcome);
    return 1;
}

/* Only before any change, so that the handler still happens whole or not at all. */
int wait_for_record(lua_State *lua) {
    const char *name = check_text(lua, 1, RECORD_NAME_MAX);
    struct task *task = check_may_wait(lua, "game.record");
    if (!transaction_is_empty(running_deal(lua)))
        raise_error(lua, "game.record waits, so it must come before the handler changes or sends anything");
    if (++task->openings > OPENINGS_MAX)
        raise_error(lua, "a handler opens at most %d records; to look again later, use a timer", OPENINGS_MAX);
    if (task->script->reader_count >= READERS_MAX)
        transaction_refuse(running_deal(lua), GH__CODE__CODE_RETRY,
                           "That cannot be read just now. Try again in a moment.");
    unless_doomed(lua, 0);
    json_replace(&task->question, json_string(name));
    task->waits = WAITS_FOR_RECORD;
    return lua_yieldk(lua, 0, 0, after_reading);
}

/* Walks the handlers of a call. Start it zeroed. */
struct turn {
    size_t level;
    const struct definition *subject;
    struct handler *handler;
};

static bool next_turn(struct turn *turn, const struct world *world, const struct call *call) {
    const struct definition *subjects[] = {call->subject, &place_of(world)->is, &content_of(world)->rules->is};
    if (!script_wants(content_of(world), call->event)) return false;
    do {
        if (turn->handler) turn->handler = turn->handler->next;
        while (!turn->handler && turn->level < COUNT_OF(subjects))
            if ((turn->subject = subjects[turn->level++])) turn->handler = turn->subject->handlers;
    } while (turn->handler && turn->handler->event != call->event);
    return turn->handler;
}

bool script_consult(struct transaction *deal, struct call *call) {
    for (struct turn turn = {0}; !deal->code && next_turn(&turn, deal->world, call);) {
        struct task *task = new_task(content_of(deal->world)->script, deal, turn.handler, turn.subject, call);
        run(task, deal);
        free_task(task, true);
    }
    return !deal->code;
}

void script_notify(struct world *world, struct player *actor, struct call *call) {
    for (struct turn turn = {0}; next_turn(&turn, world, call);) {
        struct transaction deal = {world, actor};
        proceed(new_task(content_of(world)->script, &deal, turn.handler, turn.subject, call), &deal);
    }
}

void script_serve(const struct request *request, struct call *call, const struct entity *speaker) {
    struct transaction deal = transaction_for(request);
    struct task *task = new_task(content_of(deal.world)->script, &deal, call->subject->handlers, call->subject, call);
    task->speaker = speaker ? speaker->uid : 0;
    proceed(task, &deal);
}

void script_answer(const struct request *request, uint32_t number, uint32_t choice) {
    struct transaction deal = transaction_for(request);
    struct task *task = hero_of(request->player)->dialogue;
    if (!task || task->number != number)
        transaction_refuse(&deal, GH__CODE__CODE_STALE, "That question is not open.");
    else if (choice >= json_array_size(task->question))
        transaction_refuse(&deal, GH__CODE__CODE_BAD_AMOUNT, "There is no such choice.");
    else if (!choice)
        end_task(task);
    else if (task->speaker)
        body_reach(&deal, task->speaker, GH__KIND__KIND_NPC, DIALOGUE_REACH);
    if (!task || deal.code || !choice) {
        transaction_finish(&deal);
        return;
    }
    hero_of(request->player)->dialogue = NULL;
    task->actor = request->player->handle;
    task->seq = request->seq;
    task->outcome = choice;
    task->openings = 0;
    proceed(task, &deal);
}

void script_end_dialogue(struct player *player) {
    if (hero_of(player)->dialogue) end_task(hero_of(player)->dialogue);
}

static void end_reader(struct task *task, struct world *world) {
    struct player *actor = player_in(task, task->actor);
    if (actor && task->seq) player_refuse(actor, task->seq, GH__CODE__CODE_RETRY, "That was interrupted. Try again.");
    if (task->rung) timer_ring_again(world, task->rung);
    stop_reading(task);
    end_task(task);
}

void script_end_errand(struct player *player) {
    if (hero_of(player)->errand) end_reader(hero_of(player)->errand, player->world);
}

void script_end_readers(struct script *script, struct scene *scene) {
    for (struct task *task = script->readers, *next = NULL; task && scene->reading_tasks; task = next) {
        next = task->next;
        if (task->scene == scene->handle) end_reader(task, scene->world);
    }
}
