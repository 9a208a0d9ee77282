#include "deploy/supervisor/supervisor.h"

#include "common/log.h"
#include "common/mail.h"
#include "common/redis.h"
#include "deploy/supervisor/announce.h"
#include "deploy/supervisor/child.h"

#include <sys/wait.h>
#include <unistd.h>
#include <utlist.h>

enum {
    STEP_MS = 20,
    SLOW_START_MS = 5000, /* From here on a starting child's warnings are shown, since they may say why. */
    QUICK_DEATH_MS = 1000,
    PAUSE_FIRST_MS = 50,
    PAUSE_DOUBLINGS = 6,
    KILL_GRACE_MS = 5000,
    SWEEP_PATIENCE_MS = 5000,
};

enum phase { CONNECTING, CLEARING, STARTING, RUNNING, STOPPING, SWEEPING, ENDING };

static const int watched_signals[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP};

struct supervisor {
    const struct settings *settings;
    const struct door *door;
    int lock;
    char host[UV_MAXHOSTNAMESIZE];
    uv_loop_t *loop;
    uv_timer_t clock; /* Runs only while something is unfinished. */
    uv_signal_t signals[COUNT_OF(watched_signals)];
    struct redis_address address;
    struct redis *redis, *mailbox;
    struct store *store;
    struct logbook logbooks[KIND_COUNT];
    struct child *children;
    enum phase phase;
    uint64_t sweep_deadline_ms;
    bool listing, was_ready, failed;
};

static void on_clock(uv_timer_t *timer);

static void wake(struct supervisor *up) {
    uv_timer_start(&up->clock, on_clock, 0, STEP_MS);
}

static void call(struct supervisor *up, const char *function, const char *argument, store_answered *answered,
                 uint64_t key) {
    struct arguments arguments = {0};
    if (argument) argument_text(&arguments, argument);
    up->store->call(up->store, function, &arguments, answered, up, key);
}

static void answer(struct supervisor *up, const json_t *letter, json_t *reply) {
    mail_answer(up->store, (struct process_id){"up"}, letter, reply);
}

static void answer_for(struct supervisor *up, struct child *child, json_t *reply) {
    answer(up, child->letter, reply);
    json_decref(child->letter);
    child->letter = NULL;
}

static void begin_stop(struct supervisor *up) {
    if (up->phase >= STOPPING) return;
    if (up->was_ready) log_info("saving and stopping");
    up->phase = STOPPING;
    wake(up);
}

static void on_spoke(struct child *child) {
    struct supervisor *up = child->owner;
    bool is_slow = uv_now(up->loop) - child->started_ms > SLOW_START_MS;
    if (child->kind != KIND_REDIS && (child->ready || is_slow)) announce_lines(&child->said, up->was_ready);
}

static void remove_child(struct supervisor *up, struct child *child) {
    DL_DELETE(up->children, child);
    child_free(child);
}

static void tell_failure(struct supervisor *up, struct child *child, const char *how) {
    struct buffer text = {0};
    buffer_printf(&text, "%s %s. %.*s", child->id.text, how, (int)child->said.size,
                  child->said.size ? (const char *)child->said.data : "");
    while (text.data[text.size - 1] == '\n' || text.data[text.size - 1] == ' ') text.size--;
    json_t *error = json_stringn((const char *)text.data, text.size);
    answer_for(up, child, json_pack("{so}", "error", error ? error : json_string(how)));
    buffer_free(&text);
}

/* Decides what follows from a child's end, or from its failure to begin. */
static void on_ended(struct supervisor *up, struct child *child, bool cleanly, const char *how) {
    bool was_asked_for = child->letter && !child->retiring,
         never_served = child->kind == KIND_ADMIN || (!child->ready && child->kind != KIND_REDIS);
    bool is_needed = up->phase < STOPPING || (child->kind == KIND_REDIS && up->phase < ENDING && up->was_ready);
    if (child->letter && child->retiring && cleanly) answer_for(up, child, json_pack("{sb}", "retired", true));
    if (child->letter) tell_failure(up, child, how);

    if (up->phase < RUNNING) {
        announce_lines(&child->said, false);
        log_error("could not start: %s %s", child->id.text, how);
        up->failed = true;
        begin_stop(up);
    } else if (child->retiring || was_asked_for || !is_needed) {
        if (!cleanly && up->was_ready && (!never_served || was_asked_for)) {
            announce_lines(&child->said, true);
            log_error("%s %s%s", child->id.text, how, never_served ? "" : ", and may not have saved everything");
            up->failed |= up->phase >= STOPPING && !never_served;
        }
    } else {
        uint64_t now_ms = uv_now(up->loop);
        child->quick_deaths = now_ms - child->started_ms < QUICK_DEATH_MS ? child->quick_deaths + 1 : 0;
        child->restart_at_ms =
            now_ms + (child->quick_deaths > 1 ? PAUSE_FIRST_MS << MIN(child->quick_deaths - 2, PAUSE_DOUBLINGS) : 0);
        announce_lines(&child->said, true);
        log_warning("%s %s; starting another", child->id.text, how);
        return;
    }
    remove_child(up, child);
}

static void start(struct supervisor *up, struct child *child) {
    struct problem problem;
    int kept = child->kind == KIND_ADMIN ? up->door->socket : up->lock;
    child->ready = false;
    child->kill_at_ms = 0;
    child->started_ms = uv_now(up->loop);
    snprintf(child->id.text, sizeof child->id.text, "%s", kind_name(child->kind));
    if (child_start(child, up->loop, up->settings->dir, kept, &problem)) return;
    buffer_printf(&child->said, "%s\n", problem.text);
    on_ended(up, child, false, "did not run");
}

static struct child *add_child(struct supervisor *up, int kind) {
    struct child *child = NEW(struct child);
    *child = (struct child){.kind = kind, .logbook = &up->logbooks[kind], .spoke = on_spoke, .owner = up};
    DL_APPEND(up->children, child);
    wake(up);
    return child;
}

static struct child *child_with_pid(struct supervisor *up, const char *host, uint64_t pid) {
    struct child *child = NULL;
    if (pid && strcmp(host, up->host) == 0) DL_SEARCH_SCALAR(up->children, child, pid, (pid_t)pid);
    return child;
}

static void on_swept(void *context, uint64_t phase, const redisReply *reply) {
    struct supervisor *up = context;
    if (up->phase != phase) return;
    up->sweep_deadline_ms = uv_now(up->loop) + SWEEP_PATIENCE_MS;
    if (answer_number(reply, "more")) {
        call(up, "sweep", "0", on_swept, phase);
    } else if (phase == SWEEPING) {
        up->phase = ENDING;
    } else {
        up->phase = STARTING;
        for (uint32_t i = 0; i < up->settings->shards; i++) add_child(up, ROLE_WORLD);
        add_child(up, ROLE_LOGIN);
        for (uint32_t i = 0; i < up->settings->gateways; i++) add_child(up, ROLE_GATEWAY);
    }
    wake(up);
}

static bool is_here(const struct supervisor *up, const redisReply *process) {
    return strcmp(answer_text(process, "host"), up->host) == 0;
}

/* No child runs now. Nothing outlives a private Redis; in a shared one, others' sessions must be left alone. */
static void on_leftovers_listed(void *context, uint64_t phase, const redisReply *reply) {
    struct supervisor *up = context;
    const redisReply *rows = answer_field(reply, "rows");
    bool is_alone = true;
    for (size_t i = 0; rows && i < rows->elements; i++) {
        const redisReply *process = rows->element[i];
        bool is_dead = is_here(up, process) && kill((pid_t)answer_number(process, "pid"), 0) != 0 && errno == ESRCH;
        if (is_dead || !*up->settings->redis)
            call(up, "give_up", answer_text(process, "id"), NULL, 0);
        else
            is_alone = false;
    }
    if (is_alone)
        call(up, "sweep", "0", on_swept, phase);
    else
        on_swept(up, phase, NULL);
}

/* Spares its players the wait for its lease. */
static void on_listed_after_death(void *context, uint64_t pid, const redisReply *reply) {
    const redisReply *rows = answer_field(reply, "rows");
    for (size_t i = 0; rows && i < rows->elements; i++)
        if (is_here(context, rows->element[i]) && answer_number(rows->element[i], "pid") == pid)
            call(context, "give_up", answer_text(rows->element[i], "id"), NULL, 0);
}

static void on_ready(struct supervisor *up, struct child *child, const char *id) {
    child->ready = true;
    snprintf(child->id.text, sizeof child->id.text, "%s", id);
    on_spoke(child);
    if (child->letter && !child->retiring) answer_for(up, child, json_pack("{ss}", "id", child->id.text));
}

/* One that was asked for takes over the socket from those before it. Nobody waits for them to finish their requests,
 * since one of those may be the restart itself. */
static void on_admin_ready(struct supervisor *up, struct child *admin) {
    for (struct child *old = up->children, *next; admin->letter && old != admin; old = next) {
        next = old->next;
        if (old->kind != KIND_ADMIN) continue;
        old->retiring = true;
        if (old->pid)
            kill(old->pid, old->ready ? SIGQUIT : SIGTERM);
        else
            remove_child(up, old);
    }
    on_ready(up, admin, kind_name(KIND_ADMIN));
}

static void on_listed(void *context, uint64_t key UNUSED, const redisReply *reply) {
    struct supervisor *up = context;
    const redisReply *rows = answer_field(reply, "rows");
    struct child *child;
    up->listing = false;
    for (size_t i = 0; rows && i < rows->elements; i++) {
        const redisReply *process = rows->element[i];
        child = child_with_pid(up, answer_text(process, "host"), answer_number(process, "pid"));
        if (child && !child->ready && strcmp(answer_text(process, "state"), "ready") == 0)
            on_ready(up, child, answer_text(process, "id"));
    }
    DL_SEARCH_SCALAR(up->children, child, ready, false);
    if (up->phase != STARTING || child || !*answer_text(reply, "entry") || !redis_is_connected(up->mailbox)) return;
    up->phase = RUNNING;
    up->was_ready = true;
    announce_ready(up->settings, up->door);
}

static void on_connected(void *context) {
    struct supervisor *up = context;
    struct child *redis;
    DL_SEARCH_SCALAR(up->children, redis, kind, KIND_REDIS);
    if (redis && redis->pid) {
        redis->ready = true;
        redis->said.size = 0; /* Its greeting and its advice on kernel tuning are in its log. */
    }
    if (up->phase != CONNECTING) return;
    up->phase = CLEARING;
    call(up, "list_processes", NULL, on_leftovers_listed, CLEARING);
}

static void ask_to_stop(struct supervisor *up, struct child *child) {
    if (child->kill_at_ms || !child->pid) return;
    child->kill_at_ms = uv_now(up->loop) + up->settings->stop_timeout_s * UINT64_C(1000) + KILL_GRACE_MS;
    kill(child->pid, SIGTERM);
    kill(child->pid, SIGCONT);
}

/* False if none of that kind is left. */
static bool stop_kind(struct supervisor *up, int kind) {
    struct child *child;
    bool any = false;
    DL_FOREACH (up->children, child) {
        if (child->kind != kind || !child->pid) continue;
        ask_to_stop(up, child);
        any = true;
    }
    return any;
}

static void go_on_stopping(struct supervisor *up) {
    if (up->phase == STOPPING && !stop_kind(up, ROLE_GATEWAY) && !stop_kind(up, ROLE_WORLD) &&
        !stop_kind(up, ROLE_LOGIN) && !stop_kind(up, KIND_ADMIN)) {
        up->phase = redis_is_connected(up->redis) || up->was_ready ? SWEEPING : ENDING;
        up->sweep_deadline_ms = uv_now(up->loop) + SWEEP_PATIENCE_MS;
        call(up, "list_processes", NULL, on_leftovers_listed, SWEEPING);
    }
    if (up->phase == SWEEPING && uv_now(up->loop) > up->sweep_deadline_ms) up->phase = ENDING;
    if (up->phase == ENDING && !stop_kind(up, KIND_REDIS)) uv_stop(up->loop);
}

static void on_clock(uv_timer_t *timer) {
    struct supervisor *up = timer->data;
    struct child *child, *next;
    bool unfinished = up->phase != RUNNING, awaited = up->phase == STARTING;
    DL_FOREACH_SAFE (up->children, child, next) {
        bool is_needed = up->phase < (child->kind == KIND_REDIS ? ENDING : STOPPING);
        unfinished |= !child->pid || !child->ready || child->kill_at_ms;
        awaited |= child->pid && !child->ready && child->kind != KIND_REDIS;
        if (child->pid && child->kill_at_ms && uv_now(up->loop) > child->kill_at_ms) kill(child->pid, SIGKILL);
        if (child->pid && !child->ready && child->kind == KIND_ADMIN && child->has_greeted) on_admin_ready(up, child);
        if (child->pid && !child->ready) on_spoke(child);
        if (!child->pid && is_needed && uv_now(up->loop) >= child->restart_at_ms) start(up, child);
    }
    if (awaited && !up->listing) {
        up->listing = true;
        call(up, "list_processes", NULL, on_listed, 0);
    }
    go_on_stopping(up);
    if (!unfinished) uv_timer_stop(timer);
}

static void on_signal(uv_signal_t *handle, int number) {
    struct supervisor *up = handle->data;
    struct child *child, *next;
    if (number != SIGCHLD) begin_stop(up);
    DL_FOREACH_SAFE (up->children, child, next) {
        int status;
        pid_t pid = child->pid;
        if (!child_reap(child, &status)) continue;
        if (child->kind < ROLE_COUNT && status != 0)
            call(up, "list_processes", NULL, on_listed_after_death, (uint64_t)pid);
        on_ended(up, child, status == 0, ending_of(status).text);
    }
    wake(up);
}

static json_t *list_children(struct supervisor *up) {
    json_t *list = json_array();
    struct child *child;
    DL_FOREACH (up->children, child) {
        if (child->kind < ROLE_COUNT && !child->retiring)
            json_array_append_new(list, json_pack("{sssisb}", "role", kind_name(child->kind), "pid", child->pid,
                                                  "ready", child->pid && child->ready));
    }
    return json_pack("{ssso}", "host", up->host, "children", list);
}

/* NULL if it is to be answered later. */
static json_t *obey(struct supervisor *up, json_t *letter) {
    const char *command = letter_text(letter, "command");
    if (up->phase != RUNNING) return json_pack("{ss}", "error", "the cluster is starting or stopping");
    if (strcmp(command, "children") == 0) return list_children(up);
    if (strcmp(command, "retire") == 0) {
        struct child *child = child_with_pid(up, letter_text(letter, "host"), letter_number(letter, "pid"));
        if (!child || child->kind >= ROLE_COUNT) return json_object();
        if (child->letter) tell_failure(up, child, "was drained by another command");
        child->letter = json_incref(letter);
        child->retiring = true;
        ask_to_stop(up, child);
        wake(up);
        return NULL;
    }
    for (int kind = 0; kind < KIND_COUNT && strcmp(command, "spawn") == 0; kind++) {
        if (kind == KIND_REDIS || strcmp(letter_text(letter, "role"), kind_name(kind)) != 0) continue;
        if (kind == KIND_ADMIN && up->door->socket < 0) return json_object();
        add_child(up, kind)->letter = json_incref(letter);
        return NULL;
    }
    return json_pack("{ss}", "error", "this process has no such command");
}

static void on_letter(void *context, const char *bytes, size_t size) {
    json_t *letter = json_loadb(bytes, size, 0, NULL), *reply = obey(context, letter);
    if (reply) answer(context, letter, reply);
    json_decref(letter);
}

static void subscribe(void *context) {
    redis_subscribe(((struct supervisor *)context)->mailbox, "up");
}

static void run(struct supervisor *up) {
    struct redis_options options = {.address = &up->address, .quiet = true, .context = up, .connected = on_connected};
    up->redis = redis_open(up->loop, &options);
    up->store = redis_store(up->redis);
    options.connected = subscribe;
    options.message = on_letter;
    up->mailbox = redis_open(up->loop, &options);
    uv_timer_init(up->loop, &up->clock);
    up->clock.data = up;
    for (size_t i = 0; i < COUNT_OF(watched_signals); i++) {
        /* Under nohup a hang-up stays ignored. */
        bool is_wanted = watched_signals[i] != SIGHUP || signal(SIGHUP, SIG_IGN) != SIG_IGN;
        uv_signal_init(up->loop, &up->signals[i]);
        up->signals[i].data = up;
        if (is_wanted) uv_signal_start(&up->signals[i], on_signal, watched_signals[i]);
    }
    if (!*up->settings->redis) add_child(up, KIND_REDIS);
    if (up->door->socket >= 0) add_child(up, KIND_ADMIN);
    wake(up);
    uv_run(up->loop, UV_RUN_DEFAULT);

    for (size_t i = 0; i < COUNT_OF(watched_signals); i++) {
        uv_close((uv_handle_t *)&up->signals[i], NULL);
        signal(watched_signals[i], SIG_IGN);
    }
    uv_close((uv_handle_t *)&up->clock, NULL);
    redis_close(up->redis);
    redis_close(up->mailbox);
    uv_run(up->loop, UV_RUN_DEFAULT);
    while (up->children) remove_child(up, up->children);
}

int supervise(const struct settings *settings, const struct door *door, int lock, struct problem *problem) {
    struct supervisor up = {.settings = settings, .door = door, .lock = lock, .loop = uv_default_loop()};
    bool prepared = redis_address_parse(&up.address, settings, problem);
    for (int kind = 0; prepared && kind < KIND_COUNT; kind++)
        prepared = logbook_open(&up.logbooks[kind], settings->dir, kind, problem);
    if (prepared) {
        uv_os_gethostname(up.host, &(size_t){sizeof up.host});
        log_name("up");
        log_start(LOG_INFO, settings->log_format);
        run(&up);
        log_stop();
    }
    for (int kind = 0; kind < KIND_COUNT; kind++) logbook_close(&up.logbooks[kind]);
    redis_address_free(&up.address);
    return prepared && !up.failed ? EXIT_SUCCESS : EXIT_FAILURE;
}
