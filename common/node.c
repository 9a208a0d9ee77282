#include "common/node.h"

#include "common/log.h"
#include "common/mail.h"

#include <malloc.h>
#include <signal.h>
#include <sodium.h>
#include <sys/resource.h>
#include <unistd.h>

enum { FAREWELL_TICKS = TICKS_PER_S, WATCHDOG_S = 30, HEAP_KEPT = 4 << 20 };

uint64_t node_now_us(const struct node *node) {
    return uv_hrtime() / 1000 + node->clock_shift_us;
}

static void finish(struct node *node, int exit_status) {
    node->exit_status = exit_status;
    uv_stop(node->loop);
}

static void on_refused(void *context, const char *cause) {
    struct node *node = context;
    if (node->ever_joined || node->exit_status) return; /* With players in the game, it is better to wait. */
    log_error("%s", cause);
    finish(node, EXIT_USAGE);
}

static void subscribe(void *context) {
    struct node *node = context;
    redis_subscribe(node->mail_redis, "all");
    redis_subscribe(node->mail_redis, role_name(node->role));
    if (node->roster.number) redis_subscribe(node->mail_redis, process_id(node->role, node->roster.number).text);
}

static void on_joined(void *context, uint32_t number) {
    struct node *node = context;
    node->ever_joined = true;
    log_name(process_id(node->role, number).text);
    log_info("joined the cluster");
    subscribe(node);
    mesh_begin(node->mesh, node->core, number);
    node->core->joined(node->core, number);
}

static void on_member_came(void *context, const struct member *member) {
    mesh_member_came(((struct node *)context)->mesh, member);
}

static void on_member_went(void *context, const struct member *member) {
    mesh_member_went(((struct node *)context)->mesh, member);
}

static void on_report(void *context, json_t *figures) {
    struct node *node = context;
    histogram_report(&node->tick_times, figures, "ticks", "tick_time_us", "tick_buckets");
    report_figure(figures, "slowest_tick_us", node->slowest_tick_us);
    node->slowest_tick_us = 0;
    node->core->report(node->core, figures);
}

static void on_roster_connected(void *context) {
    struct node *node = context;
    roster_forgive(&node->roster);
    roster_hint(&node->roster);
}

static void begin_stop(struct node *node) {
    if (node->stop_deadline_ms) return;
    log_info("stopping");
    node->stop_deadline_ms = node->tick_due_ms + node->settings.stop_timeout_s * UINT64_C(1000);
    node->core->stop(node->core);
}

static void on_signal(uv_signal_t *handle, int number UNUSED) {
    begin_stop(handle->data);
}

static void on_letter(void *context, const char *bytes, size_t size) {
    struct node *node = context;
    json_t *letter = json_loadb(bytes, size, 0, NULL);
    const char *command = letter_text(letter, "command");
    if (strcmp(command, "roster") == 0) {
        roster_hint(&node->roster);
    } else if (strcmp(command, "drain") == 0) {
        mail_answer(node->store, process_id(node->role, node->roster.number), letter, json_object());
        begin_stop(node);
    } else if (!node->core->mail(node->core, command, letter)) {
        mail_answer(node->store, process_id(node->role, node->roster.number), letter,
                    json_pack("{ss}", "error", "this process has no such command"));
    }
    json_decref(letter);
}

/* A stopped core's last words get a moment to arrive before the roster tells everybody that it has gone. */
static enum process_state state_to_tell(struct node *node) {
    if (node->core->state != PROCESS_STOPPED) return node->core->state;
    bool all_said = mesh_is_settled(node->mesh) && !node->store->waiting;
    return ++node->ticks_since_stopped > FAREWELL_TICKS || all_said ? PROCESS_STOPPED : PROCESS_DRAINING;
}

static void check_for_end(struct node *node) {
    if (node->roster.left || node->ticks_since_stopped > 2 * FAREWELL_TICKS ||
        (node->ticks_since_stopped && !node->ever_joined)) {
        finish(node, EXIT_SUCCESS);
    } else if (node->stop_deadline_ms && node->tick_due_ms > node->stop_deadline_ms && !node->ticks_since_stopped) {
        log_error("stopped without saving everything: Redis did not answer within %u s. What players were told is "
                  "stored; what they were not told, and their last steps, may be lost",
                  node->settings.stop_timeout_s);
        finish(node, EXIT_FAILURE);
    }
}

/* A loop that spins has been given up long since, and its players have moved. Ending it lets a supervisor start
 * another. Only this thread's CPU time counts, so a process that is paused or starved is left alone. */
static void feed_watchdog(const struct node *node) {
    timer_settime(node->watchdog, 0, &(struct itimerspec){.it_value.tv_sec = WATCHDOG_S}, NULL);
}

static void on_clock(uv_timer_t *timer) {
    struct node *node = timer->data;
    uint64_t began_us = node_now_us(node);
    /* Ticks keep to a grid. After a stall the missed ones are skipped, not run in a burst. */
    node->tick_due_ms = MAX(node->tick_due_ms, began_us / 1000 / TICK_MS * TICK_MS);
    node->core->tick(node->core, node->tick_due_ms);
    uint64_t took_us = node_now_us(node) - began_us;
    histogram_add(&node->tick_times, took_us);
    node->slowest_tick_us = MAX(node->slowest_tick_us, took_us);
    mesh_flush(node->mesh);
    mesh_tick(node->mesh);
    roster_tick(&node->roster, state_to_tell(node), node->tick_due_ms);
    check_for_end(node);
    feed_watchdog(node);

    node->tick_due_ms += TICK_MS;
    uv_update_time(node->loop);
    uint64_t now_ms = node_now_us(node) / 1000;
    /* Never 0: libuv would run the timer again at once, and a busy process would read nothing. */
    uv_timer_start(timer, on_clock, node->tick_due_ms > now_ms ? node->tick_due_ms - now_ms : 1, 0);
}

static void on_prepare(uv_prepare_t *prepare) {
    struct node *node = prepare->data;
    if (node->before_flush) node->before_flush(node->context);
    mesh_flush(node->mesh);
    if (node->after_flush) node->after_flush(node->context);
}

void node_configure(struct node *node, enum role role, const char *summary, struct command_line *line, int argc,
                    char **argv) {
    static const unsigned users[] = {[ROLE_GATEWAY] = FOR_GATEWAY, [ROLE_LOGIN] = FOR_LOGIN, [ROLE_WORLD] = FOR_WORLD};
    struct problem problem;
    *node = (struct node){.role = role};
    line->users = users[role];
    bool understood = settings_load(&node->settings, line, argc - 1, argv + 1, &problem) &&
                      (!line->word_count || fail(&problem, "\"%s\" is not an option", line->words[0]));
    if (understood && !line->wants_help && !line->wants_version) return;
    if (!understood) {
        fprintf(stderr, "gatehold-%s: %s\n", role_name(role), problem.text);
    } else if (line->wants_help) {
        printf("Usage: gatehold-%s [options]\n\n%s\n\nOptions:\n", role_name(role), summary);
        settings_print_help(line, stdout);
    } else {
        printf("gatehold-%s %s\n", role_name(role), GATEHOLD_VERSION);
    }
    settings_free(&node->settings, line);
    exit(understood ? EXIT_SUCCESS : EXIT_USAGE);
}

static void open_redis(struct node *node) {
    struct redis_options options = {.address = &node->redis_address,
                                    .must_be_durable = !node->settings.accept_data_loss,
                                    .context = node,
                                    .refused = on_refused};
    node->redis = redis_open(node->loop, &options);
    node->store = redis_store(node->redis);
    options.quiet = true;
    options.connected = on_roster_connected;
    node->roster_redis = redis_open(node->loop, &options);
    options.connected = subscribe;
    options.message = on_letter;
    node->mail_redis = redis_open(node->loop, &options);
}

static void describe_reach(struct node *node) {
    struct roster *roster = &node->roster;
    snprintf(roster->key, sizeof roster->key, "%s", mesh_key_fingerprint(node->mesh));
    FILE *boot_id = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (!boot_id) return;
    if (!fgets(roster->machine, sizeof roster->machine, boot_id)) roster->machine[0] = 0;
    fclose(boot_id);
}

bool node_open(struct node *node) {
    static const enum log_level levels[] = {LOG_INFO, LOG_DEBUG, LOG_WARNING, LOG_ERROR};
    struct problem problem = {"libsodium cannot start"};
    struct rlimit files;
    signal(SIGPIPE, SIG_IGN);
    /* Or each tick's batches would be given back to the kernel, and faulted in again. */
    mallopt(M_MMAP_THRESHOLD, HEAP_KEPT);
    mallopt(M_TRIM_THRESHOLD, HEAP_KEPT);
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    log_name(role_name(node->role));
    log_start(levels[node->settings.log_level], node->settings.log_format);
    node->loop = uv_default_loop();
    if (sodium_init() < 0 || !redis_address_parse(&node->redis_address, &node->settings, &problem) ||
        !(node->mesh = mesh_open(node->loop, node->role, &node->settings, &problem))) {
        log_error("%s", problem.text);
        return false;
    }
    randombytes_buf(&node->seed, sizeof node->seed);
    uv_os_gethostname(node->host, &(size_t){sizeof node->host});
    open_redis(node);
    node->roster = (struct roster){.store = redis_store(node->roster_redis),
                                   .io = {on_joined, on_refused, on_member_came, on_member_went, on_report, node},
                                   .role = node->role,
                                   .address = mesh_address(node->mesh),
                                   .host = node->host,
                                   .pid = (uint32_t)getpid(),
                                   .lease_ms = node->settings.lease_ms};
    describe_reach(node);
    return true;
}

int node_run(struct node *node, struct core *core) {
    static const int stop_signals[] = {SIGINT, SIGTERM};
    uv_timeval64_t wall;
    uv_gettimeofday(&wall);
    node->clock_shift_us = ((uint64_t)wall.tv_usec + 1000000 - uv_hrtime() / 1000 % 1000000) % 1000000;
    node->core = core;
    timer_create(CLOCK_THREAD_CPUTIME_ID, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGXCPU},
                 &node->watchdog);
    uv_timer_init(node->loop, &node->clock);
    uv_prepare_init(node->loop, &node->prepare);
    node->clock.data = node->prepare.data = node;
    on_clock(&node->clock); /* So that the core knows the time before anything happens to it. */
    uv_prepare_start(&node->prepare, on_prepare);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        uv_signal_init(node->loop, &node->signals[i]);
        node->signals[i].data = node;
        uv_signal_start(&node->signals[i], on_signal, stop_signals[i]);
    }
    uv_run(node->loop, UV_RUN_DEFAULT);
    timer_delete(node->watchdog);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        uv_close((uv_handle_t *)&node->signals[i], NULL);
        signal(stop_signals[i], SIG_IGN);
    }
    uv_close((uv_handle_t *)&node->clock, NULL);
    uv_close((uv_handle_t *)&node->prepare, NULL);
    return node->exit_status;
}

void node_close(struct node *node) {
    if (node->mesh) {
        redis_close(node->redis);
        redis_close(node->roster_redis);
        redis_close(node->mail_redis);
        mesh_close(node->mesh);
    }
    uv_run(node->loop, UV_RUN_DEFAULT);
    roster_free(&node->roster);
    redis_address_free(&node->redis_address);
    log_stop();
}
