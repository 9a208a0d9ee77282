#include "tests/support/cluster.h"

#include "tests/support/player.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PUMP_MS = 10, EVERY_SERVER_MAX = 3 * SERVERS_MAX + 1 };

static const char *const ROLES[] = {
    [SERVER_GATEWAY] = "gateway", [SERVER_LOGIN] = "login", [SERVER_SHARD] = "world", [SERVER_REDIS] = "redis"};

struct server_list {
    struct server *all[EVERY_SERVER_MAX];
    int count;
};

static struct server_list list_servers(struct cluster *cluster, bool with_redis) {
    struct server_list list = {0};
    for (int i = 0; i < cluster->shard_count; i++) list.all[list.count++] = &cluster->shards[i];
    for (int i = 0; i < cluster->login_count; i++) list.all[list.count++] = &cluster->logins[i];
    for (int i = 0; i < cluster->gateway_count; i++) list.all[list.count++] = &cluster->gateways[i];
    if (with_redis) list.all[list.count++] = &cluster->redis;
    return list;
}

void cluster_pump(struct cluster *cluster) {
    players_pump(cluster, PUMP_MS);
    struct server_list list = list_servers(cluster, true);
    for (int i = 0; i < list.count; i++) {
        struct server *server = list.all[i];
        if (server->process.pid && child_has_ended(&server->process) && !server->may_end)
            ck_abort_msg("the server of %s ended by itself, with status %d", server->log, server->process.status);
    }
}

struct server *cluster_add(struct cluster *cluster, enum server_kind kind) {
    int *counts[] = {&cluster->gateway_count, &cluster->login_count, &cluster->shard_count};
    struct server *servers[] = {cluster->gateways, cluster->logins, cluster->shards};
    if (kind == SERVER_REDIS || *counts[kind] == SERVERS_MAX) abort();
    int index = (*counts[kind])++;
    struct server *server = &servers[kind][index];
    *server = (struct server){cluster, kind, .log = TEXT(cluster, "%s/%s.%d.log", cluster->dir, ROLES[kind], index)};
    if (kind != SERVER_GATEWAY) return server;
    bool shares = index && cluster->options.share_port;
    server->port = shares ? cluster->gateways[0].port : free_port();
    server->web_port = shares ? cluster->gateways[0].web_port : free_port();
    return server;
}

struct server *cluster_server(struct cluster *cluster, const char *id) {
    struct server_list list = list_servers(cluster, false);
    for (int i = 0; i < list.count; i++)
        if (strcmp(list.all[i]->id, id) == 0) return list.all[i];
    ck_abort_msg("no server is \"%s\"", id);
    return NULL;
}

void cluster_write(struct cluster *cluster, const char *name, const char *text) {
    scratch_write(&cluster->scratch, TEXT(cluster, "game/%s", name), text);
}

static void write_game(struct cluster *cluster) {
    struct cluster_options *options = &cluster->options;
    cluster->game = options->game ? options->game : TEXT(cluster, "%s/game", cluster->dir);
    if (options->game) return;
    bool has_map = options->maps[0].name;
    for (const struct test_file *file = options->files; file->name; file++) {
        cluster_write(cluster, file->name, file->text);
        has_map |= strncmp(file->name, "maps/", strlen("maps/")) == 0;
    }
    if (!has_map) options->maps[0] = (struct test_map){"field", 32, 32};
    for (const struct test_map *map = options->maps; map->name; map++) {
        char *tmx = test_map_tmx(map);
        cluster_write(cluster, TEXT(cluster, "maps/%s.tmx", map->name), tmx);
        free(tmx);
    }
}

struct cluster *cluster_prepare(const struct cluster_options *options) {
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    signal(SIGPIPE, SIG_IGN);

    struct cluster *cluster = NEW(struct cluster);
    cluster->options = *options;
    scratch_open(&cluster->scratch);
    cluster->dir = cluster->scratch.path;
    cluster->redis = (struct server){cluster, SERVER_REDIS, .log = TEXT(cluster, "%s/redis.log", cluster->dir)};
    write_game(cluster);
    cluster->config = scratch_write(
        &cluster->scratch, "test.ini",
        TEXT(cluster, "dir = %s\ngame = %s\nlease-ms = 20000\npassword-memory-kib = 8\npassword-passes = 1\n",
             cluster->dir, cluster->game));
    const int counts[] = {options->gateways, options->logins, options->shards};
    for (enum server_kind kind = 0; kind < COUNT_OF(counts); kind++)
        for (int i = 0; i < (counts[kind] ? counts[kind] : 1); i++) cluster_add(cluster, kind);
    return cluster;
}

struct cluster *cluster_start(const struct cluster_options *options) {
    struct cluster *cluster = cluster_prepare(options);
    cluster_start_servers(cluster);
    return cluster;
}

void cluster_start_servers(struct cluster *cluster) {
    if (!cluster->redis.process.pid) server_start(&cluster->redis);
    struct server_list list = list_servers(cluster, false);
    for (int i = 0; i < list.count; i++)
        if (!list.all[i]->process.pid) server_spawn(list.all[i]);
    for (int i = 0; i < list.count; i++) server_await_ready(list.all[i]);
}

void server_spawn(struct server *server) {
    struct cluster *cluster = server->cluster;
    ck_assert_msg(!server->process.pid, "the server of %s is running already", server->log);
    const char *settings[2 * OPTIONS_MAX + 3] = {0}, **next = settings;
    if (server->kind == SERVER_GATEWAY) {
        *next++ = TEXT(cluster, "port=%u", server->port);
        *next++ = TEXT(cluster, "web-port=%u", server->web_port);
    }
    for (const char *const *each = cluster->options.settings; *each; each++) *next++ = *each;
    for (const char *const *each = server->settings; *each; each++) *next++ = *each;
    const char *ours[] = {TEXT(cluster, BUILD_DIR "/gatehold-%s", ROLES[server->kind]), "--config", cluster->config,
                          NULL};
    const char *redis[] = {"redis-server", NULL, NULL};
    if (server->kind == SERVER_REDIS)
        redis[1] = scratch_write(&cluster->scratch, "redis.conf",
                                 TEXT(cluster,
                                      "port 0\nunixsocket %s/redis.sock\ndir %s\nsave \"\"\nappendonly yes\n"
                                      "appendfsync always\nauto-aof-rewrite-min-size 8mb\nloglevel warning\n",
                                      cluster->dir, cluster->dir));
    server->process = child_start(
        &(struct child_options){server->kind == SERVER_REDIS ? redis : ours, settings, server->log, server->log});
    server->may_end = server->paused = false;
    server->id[0] = 0;
}

static const char *prefix_of(const struct cluster *cluster) {
    for (const char *const *each = cluster->options.settings; *each; each++)
        if (strncmp(*each, "prefix=", strlen("prefix=")) == 0) return *each + strlen("prefix=");
    return "gh:";
}

static bool is_ready(struct server *server) {
    static const char FIND[] = "for _, id in ipairs(redis.call('SMEMBERS', ARGV[1] .. 'processes')) do "
                               "  local found = redis.call('HMGET', ARGV[1] .. 'process:' .. id, 'pid', 'state') "
                               "  if found[1] == ARGV[2] and found[2] == 'ready' then return id end "
                               "end";
    struct cluster *cluster = server->cluster;
    redisReply *reply = server->kind == SERVER_REDIS
                            ? redis_reply(cluster, "PING")
                            : redis_reply(cluster, "EVAL_RO %s 0 %s %d", FIND, prefix_of(cluster), server->process.pid);
    bool ready = reply && (reply->type == REDIS_REPLY_STATUS || reply->type == REDIS_REPLY_STRING);
    if (ready) snprintf(server->id, sizeof server->id, "%s", server->kind == SERVER_REDIS ? "redis" : reply->str);
    freeReplyObject(reply);
    return ready;
}

void server_await_ready(struct server *server) {
    AWAIT(server->cluster, is_ready(server));
}

void server_start(struct server *server) {
    server_spawn(server);
    server_await_ready(server);
}

static void send_signal(struct server *server, int number) {
    ck_assert_msg(server->process.pid > 0, "the server of %s is not running", server->log);
    ck_assert_int_eq(kill(server->process.pid, number), 0);
}

void server_pause(struct server *server) {
    send_signal(server, SIGSTOP);
    waitid(P_PID, (id_t)server->process.pid, &(siginfo_t){0}, WSTOPPED | WEXITED | WNOWAIT);
    server->paused = true;
}

void server_continue(struct server *server) {
    send_signal(server, SIGCONT);
    server->paused = false;
}

static void ask_to_stop(struct server *server) {
    server->may_end = true;
    if (server->paused) server_continue(server);
    send_signal(server, SIGTERM);
}

static void await_clean_exit(struct server *server) {
    AWAIT(server->cluster, child_has_ended(&server->process));
    ck_assert_msg(server->process.status == 0, "the server of %s stopped with status %d", server->log,
                  server->process.status);
}

void server_stop(struct server *server) {
    ask_to_stop(server);
    await_clean_exit(server);
}

void server_kill(struct server *server) {
    server->may_end = true;
    send_signal(server, SIGKILL);
    AWAIT(server->cluster, child_has_ended(&server->process));
    ck_assert_msg(server->process.status == 128 + SIGKILL, "the server of %s had ended already, with status %d",
                  server->log, server->process.status);
}

void server_restart(struct server *server) {
    if (server->process.pid) server_kill(server);
    server_start(server);
}

bool server_logged(const struct server *server, const char *text) {
    char *log = file_text(server->log);
    bool found = strstr(log, text);
    free(log);
    return found;
}

void cluster_stop_servers(struct cluster *cluster) {
    struct server_list list = list_servers(cluster, false), running = {0};
    for (int i = 0; i < list.count; i++)
        if (list.all[i]->process.pid) running.all[running.count++] = list.all[i];
    for (int i = 0; i < running.count; i++) ask_to_stop(running.all[i]);
    for (int i = 0; i < running.count; i++) await_clean_exit(running.all[i]);
}

void cluster_end(struct cluster *cluster) {
    players_free(cluster);
    if (cluster->redis.paused) server_continue(&cluster->redis);
    cluster_stop_servers(cluster);
    if (cluster->redis.process.pid) server_kill(&cluster->redis);
    struct server_list list = list_servers(cluster, false);
    for (int i = 0; i < list.count; i++) {
        char *log = file_text(list.all[i]->log);
        ck_assert_msg(!sanitizer_spoke(log), "a sanitizer spoke in %s", list.all[i]->log);
        free(log);
    }
    redisFree(cluster->connection);
    scratch_close(&cluster->scratch);
    free(cluster);
}
