/* The Lua state: its libraries, its files, and its limits of time and memory. */
#include "common/text.h"
#include "world/script/binding.h"

#include <errno.h>
#include <lualib.h>
#include <stdarg.h>
#include <time.h>

enum {
    HOOK_INSTRUCTIONS = 200,
    MEASURE_EVERY_NS = 250000,
    TICK_SCRIPT_MS = 500, /* Many slow handlers must not add up to a stall for which the shard is given up. */
    LOAD_MS = 10000,
    LOAD_MIB = 512,
    FILE_BYTES_MAX = 16 << 20,
    PRINTED_MAX = 64 << 10,
    COLLECT_MS = 2,
    URGENT_COLLECT_MS = 15,
    GC_STEP_SIZE = 10,
    NS_PER_MS = 1000000,
};

struct source {
    const char *file, *text;
};

static uint64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000 * NS_PER_MS + (uint64_t)now.tv_nsec;
}

/* This thread's own, so that a busy machine fails no handler. */
static uint64_t cpu_ns(void) {
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

/* Outside a run nothing is refused, since nothing there could catch the error. */
static void *allocate(void *context, void *block, size_t old_size, size_t size) {
    struct script *script = context;
    if (!block) old_size = 0;
    if (script->is_capped && size > old_size &&
        (size > script->used_max || script->used + (size - old_size) > script->used_max))
        return NULL;
    script->used += size - old_size;
    if (size) return must(realloc(block, size));
    free(block);
    return NULL;
}

/* It also runs as each call returns, since one instruction can call a library function that takes long. Reading the
 * processor's clock is a system call, so the wall clock says when to; most handlers end before that. */
static void check_time(lua_State *lua, lua_Debug *place UNUSED) {
    struct script *script = script_of(lua);
    if (!script->has_overrun) {
        uint64_t wall_ns = read_clock(CLOCK_MONOTONIC);
        if (wall_ns < script->measure_due_ns) return;
        script->measure_due_ns = wall_ns + MEASURE_EVERY_NS;
        uint64_t now_ns = cpu_ns(), spent_ns = script->measured_ns ? now_ns - script->measured_ns : 0;
        script->measured_ns = now_ns;
        script->run_ns += spent_ns;
        if (script->game) script->tick_ns += spent_ns;
        if (script->run_ns < script->time_max_ns && script->tick_ns < (uint64_t)TICK_SCRIPT_MS * NS_PER_MS) return;
        script->has_overrun = true;
        lua_sethook(lua, check_time, LUA_MASKCOUNT, 1); /* So that pcall cannot swallow the error. */
    }
    if (script->run_ns < script->time_max_ns)
        raise_error(lua, "handlers ran for more than %d ms in one tick", TICK_SCRIPT_MS);
    raise_error(lua, "it ran for more than %u ms", (unsigned)(script->time_max_ns / NS_PER_MS));
}

void limits_begin(struct script *script, lua_State *thread) {
    script->is_capped = true;
    script->has_overrun = false;
    script->measured_ns = script->run_ns = 0;
    script->measure_due_ns = read_clock(CLOCK_MONOTONIC) + MEASURE_EVERY_NS;
    lua_sethook(thread, check_time, LUA_MASKCOUNT | LUA_MASKRET, HOOK_INSTRUCTIONS);
}

void limits_end(struct script *script) {
    script->is_capped = false;
    EACH (json_t *, json, &script->kept) json_decref(*json);
    script->kept.size = 0;
}

json_t *script_keep(lua_State *lua, json_t *json) {
    return *LIST_ADD(json_t *, &script_of(lua)->kept, must(json));
}

static bool find_line(lua_State *thread, lua_Debug *frame) {
    for (int level = 0; lua_getstack(thread, level, frame); level++)
        if (lua_getinfo(thread, "Sl", frame) && frame->currentline > 0) return true;
    return false;
}

struct origin origin_of(lua_State *thread) {
    lua_Debug frame;
    struct origin origin = {"game.lua"};
    if (!find_line(thread, &frame)) return origin;
    origin.line = (unsigned)frame.currentline;
    EACH (const struct source, source, &script_of(thread)->sources)
        if (strcmp(source->file, frame.source + 1) == 0)
            origin = (struct origin){source->file, source->text, origin.line};
    for (unsigned line = 1; origin.text && line < origin.line; line++)
        if ((origin.text = strchr(origin.text, '\n'))) origin.text++;
    return origin;
}

void describe_error(lua_State *thread, struct problem *problem) {
    const char *text = lua_type(thread, -1) == LUA_TSTRING ? lua_tostring(thread, -1) : "an error that is not text";
    lua_Debug frame;
    if (strcasestr(text, ".lua:") || !find_line(thread, &frame))
        fail(problem, "%s", text);
    else
        fail(problem, "%s:%d: %s", frame.source + 1, frame.currentline, text);
}

void raise_error(lua_State *lua, const char *format, ...) {
    struct problem problem;
    lua_Debug frame;
    va_list values;
    va_start(values, format);
    vsnprintf(problem.text, sizeof problem.text, format, values);
    va_end(values);
    if (find_line(lua, &frame))
        lua_pushfstring(lua, "%s:%d: %s", frame.source + 1, frame.currentline, problem.text);
    else
        lua_pushstring(lua, problem.text);
    lua_error(lua);
    abort();
}

static const char *read_source(struct content *content, const char *file, struct problem *problem) {
    char *path = text_format("%s/%s", content->folder, file);
    FILE *stream = fopen(path, "rbe");
    free(path);
    struct buffer text = {0};
    for (size_t size = 1; stream && size && text.size <= FILE_BYTES_MAX; text.size += size)
        size = fread(buffer_reserve(&text, BUFSIZ), 1, BUFSIZ, stream);
    bool is_read = (stream && !ferror(stream)) || fail(problem, "%s: %s", file, strerror(errno));
    if (stream) fclose(stream);
    *buffer_reserve(&text, 1) = '\0';
    const char *source = content_keep(content, text.data);
    if (is_read && text.size > FILE_BYTES_MAX)
        is_read = fail(problem, "%s: it is over %d MiB", file, FILE_BYTES_MAX >> 20);
    if (is_read && !text_is_valid(text.data, text.size)) is_read = fail(problem, "%s: it is not saved as UTF-8", file);
    return is_read ? text_after_mark(source) : NULL;
}

static void run_file(lua_State *lua, const char *file, int results) {
    struct script *script = script_of(lua);
    struct problem problem;
    const char *text = read_source(script->content, file, &problem);
    if (!text) raise_error(lua, "%s", problem.text);
    LIST_ADD(struct source, &script->sources, content_keep(script->content, must(strdup(file))), text);
    if (luaL_loadbufferx(lua, text, strlen(text), lua_pushfstring(lua, "@%s", file), "t")) lua_error(lua);
    lua_call(lua, 0, results);
}

/* "quests.wolves" is quests/wolves.lua in the game's folder. The upvalue has what each module returned. */
static int require_module(lua_State *lua) {
    const char *name = check_text(lua, 1, FILENAME_MAX / 2);
    if (lua_getfield(lua, lua_upvalueindex(1), name) == LUA_TLIGHTUSERDATA)
        raise_error(lua, "\"%s\" requires itself", name);
    if (!lua_isnil(lua, -1)) return 1;
    if (script_of(lua)->game) raise_error(lua, "require \"%s\" as the game loads, not in a handler", name);
    if (*name == '.' || *name == '/') raise_error(lua, "a module's name is like \"quests.wolves\"");
    lua_pushlightuserdata(lua, NULL);
    lua_setfield(lua, lua_upvalueindex(1), name);
    run_file(lua, lua_pushfstring(lua, "%s.lua", luaL_gsub(lua, name, ".", "/")), 1);
    if (lua_isnil(lua, -1)) lua_pushboolean(lua, true);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, lua_upvalueindex(1), name);
    return 1;
}

static int print_to_log(lua_State *lua) {
    struct script *script = script_of(lua);
    int count = lua_gettop(lua);
    luaL_where(lua, 1);
    for (int i = 1; i <= count; i++) {
        lua_pushstring(lua, i > 1 ? " " : "");
        luaL_tolstring(lua, i, NULL);
        lua_concat(lua, 3);
    }
    if (script->game)
        log_info("%s", lua_tostring(lua, -1));
    else if (script->printed.size < PRINTED_MAX)
        buffer_printf(&script->printed, "%s\n", lua_tostring(lua, -1));
    return 0;
}

/* Left out is whatever reaches outside the game, waits behind the rules' back, or escapes the limit of time. */
static void open_libraries(lua_State *lua) {
    static const luaL_Reg libraries[] = {{LUA_GNAME, luaopen_base},
                                         {LUA_TABLIBNAME, luaopen_table},
                                         {LUA_STRLIBNAME, luaopen_string},
                                         {LUA_MATHLIBNAME, luaopen_math},
                                         {LUA_UTF8LIBNAME, luaopen_utf8}};
    static const char *const removed[] = {"collectgarbage", "dofile", "load", "loadfile", "warn", "xpcall"};
    for (size_t i = 0; i < COUNT_OF(libraries); i++) luaL_requiref(lua, libraries[i].name, libraries[i].func, true);
    for (size_t i = 0; i < COUNT_OF(removed); i++) {
        lua_pushnil(lua);
        lua_setglobal(lua, removed[i]);
    }
    lua_register(lua, "print", print_to_log);
    lua_newtable(lua);
    lua_pushcclosure(lua, require_module, 1);
    lua_setglobal(lua, "require");
}

static int refuse_unknown(lua_State *lua) {
    struct nearest nearest = {.wrong = luaL_checkstring(lua, 2)};
    struct problem problem;
    for (lua_pushnil(lua); lua_next(lua, 1); lua_pop(lua, 1))
        if (lua_type(lua, -2) == LUA_TSTRING) nearest_offer(&nearest, lua_tostring(lua, -2));
    fail_unknown(&problem, "function of game called", &nearest);
    raise_error(lua, "%s", problem.text);
}

static int set_up_and_run(lua_State *lua) {
    const char *file = lua_touserdata(lua, 1);
    open_libraries(lua);
    open_entities(lua);
    open_records(lua);
    lua_newtable(lua);
    open_declarations(lua);
    open_worlds(lua);
    lua_newtable(lua);
    lua_pushcfunction(lua, refuse_unknown);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
    lua_setglobal(lua, "game");
    run_file(lua, file, 0);
    return 0;
}

bool script_load(struct content *content, const char *file, struct problem *problem) {
    struct script *script = content->script = NEW(struct script);
    *script = (struct script){
        .content = content, .used_max = (size_t)LOAD_MIB << 20, .time_max_ns = (uint64_t)LOAD_MS * NS_PER_MS};
    script->lua = must(lua_newstate(allocate, script));
    *(struct script **)lua_getextraspace(script->lua) = script;
    struct item *experience = content_define(content, DEFINE_ITEM, "experience");
    experience->class = ITEM_EXPERIENCE;
    content->experience = experience;

    /* In a thread, which keeps its stack after an error, so that the line can be found. */
    lua_State *thread = lua_newthread(script->lua);
    int results = 0;
    lua_pushcfunction(thread, set_up_and_run);
    lua_pushlightuserdata(thread, (void *)file);
    limits_begin(script, thread);
    bool has_run = lua_resume(thread, NULL, 1, &results) == LUA_OK;
    limits_end(script);
    if (!has_run) {
        struct problem cause;
        describe_error(thread, &cause);
        return fail(problem, "%s/%s", content->folder, cause.text);
    }
    lua_settop(script->lua, 0);
    lua_gc(script->lua, LUA_GCCOLLECT);
    lua_gc(script->lua, LUA_GCINC, 0, 0, GC_STEP_SIZE);
    lua_gc(script->lua, LUA_GCSTOP);
    script->live = script->used;
    return true;
}

bool script_quotes(const struct script *script, const char *word) {
    size_t size = strlen(word);
    EACH (const struct source, source, &script->sources)
        for (const char *quote = source->text; (quote = strpbrk(quote, "\"'")); quote++)
            if (strncasecmp(quote + 1, word, size) == 0 && quote[size + 1] == *quote) return true;
    return false;
}

void script_start(struct script *script, struct game *game) {
    script->game = game;
    script->time_max_ns = (uint64_t)game->shard->settings->script_ms * NS_PER_MS;
    script->used_max = (size_t)game->shard->settings->script_mib << 20;
}

void script_tick(struct script *script) {
    for (char *rest = (char *)script->printed.data, *line; (line = strsep(&rest, "\n"));)
        if (*line) log_info("%s", line);
    buffer_free(&script->printed);
    script->tick_ns = 0;
    size_t grown = script->used - MIN(script->used, script->live),
           room = script->used_max - MIN(script->used_max, script->live);
    script->is_collecting |= grown > MIN(script->live / 2 + (1 << 20), room / 4);
    if (!script->is_collecting) return;
    uint64_t until_ns = cpu_ns() + (uint64_t)(grown > room / 2 ? URGENT_COLLECT_MS : COLLECT_MS) * NS_PER_MS;
    do {
        for (int i = 0; i < 16 && script->is_collecting; i++)
            script->is_collecting = !lua_gc(script->lua, LUA_GCSTEP, 0);
    } while (script->is_collecting && cpu_ns() < until_ns);
    if (!script->is_collecting) script->live = script->used;
}

void script_free(struct script *script) {
    if (!script) return;
    tasks_free(script);
    lua_close(script->lua);
    limits_end(script);
    buffer_free(&script->kept);
    buffer_free(&script->printed);
    buffer_free(&script->sources);
    free(script);
}
