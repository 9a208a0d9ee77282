/* tests/support/cluster.h: a private Redis and the real servers, for one test. Players are in player.h, and sockets
 * for bad frames in raw.h.
 *
 *     struct cluster *cluster = CLUSTER(.shards = 2, .settings = {"grace-s=1"}, .maps = {{"town", 64, 64}});
 *     struct player *mira = LOGIN(cluster, .account = "Mira", .create = true);
 *     AWAIT(cluster, redis_number(cluster, "HLEN gh:online") == 1);
 *     cluster_end(cluster);
 *
 * The test fails if a server ends unasked, exits non-zero at a clean stop, or has a sanitizer's report in its log.
 * A failed test prints the logs. No process outlives the test. All that is returned lasts until cluster_end().
 *
 * Settings differ from the defaults in two ways: password hashes are cheap, and leases last 20 s so that a busy
 * machine fails nobody over. A test that waits for a killed or stalled process to be given up sets "lease-ms=1500". */
#pragma once
#include "proto/client/client.h"
#include "tests/support/child.h"
#include "tests/support/game.h"
#include "tests/support/scratch.h"

#include <check.h>
#include <hiredis/hiredis.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>

enum { NONE = -1, SERVERS_MAX = 16, OPTIONS_MAX = 24, AWAIT_MS = 60000 };

enum server_kind { SERVER_GATEWAY, SERVER_LOGIN, SERVER_SHARD, SERVER_REDIS };

struct server {
    struct cluster *cluster;
    enum server_kind kind;
    struct child process;
    char id[32];             /* As in Redis, such as "world-2". A restarted server has a new one. */
    uint16_t port, web_port; /* A gateway's; they stay through restarts. */
    const char *log;
    const char *settings[OPTIONS_MAX]; /* Its own, which beat the cluster's from its next start. */
    bool may_end, paused;              /* Set `may_end` if the test expects it to exit or crash by itself. */
};

struct test_file {
    const char *name, *text;
};

struct cluster_options {
    int gateways, logins, shards; /* 0 means 1; say NONE for none. */
    bool share_port;              /* Otherwise each gateway has its own, so that a player can choose. */
    const char *settings[OPTIONS_MAX];
    /* The game is either a folder, or these maps and files. With neither it is "field", open and 32 x 32, where
     * everybody sees everybody. */
    const char *game;
    struct test_map maps[OPTIONS_MAX];
    struct test_file files[OPTIONS_MAX]; /* Such as {"game.lua", "..."}. */
};

struct cluster {
    struct cluster_options options;
    struct scratch scratch;
    const char *dir, *game; /* As --dir and --game. */
    struct server redis, gateways[SERVERS_MAX], logins[SERVERS_MAX], shards[SERVERS_MAX];
    int gateway_count, login_count, shard_count;

    const char *config;
    redisContext *connection;
    struct player *players;
    unsigned commands_run;
};

/* Returns when every server is ready. */
#define CLUSTER(...) cluster_start(&(struct cluster_options){__VA_ARGS__})
struct cluster *cluster_start(const struct cluster_options *options);

/* Only the folder and the game: for a test that starts Redis and the servers in an order of its own. */
struct cluster *cluster_prepare(const struct cluster_options *options);

/* Stops what runs, cleanly, checks it, and frees everything. */
void cluster_end(struct cluster *cluster);

/* SIGTERM to every server but Redis, all at once; and a start of every one that is not running. */
void cluster_stop_servers(struct cluster *cluster);
void cluster_start_servers(struct cluster *cluster);

/* A server that is not started yet. */
struct server *cluster_add(struct cluster *cluster, enum server_kind kind);
struct server *cluster_server(struct cluster *cluster, const char *id);

/* Writes a file of the game, such as "game.lua". */
void cluster_write(struct cluster *cluster, const char *name, const char *text);

void server_spawn(struct server *server); /* Returns at once. */
void server_await_ready(struct server *server);
void server_start(struct server *server); /* Both. */
void server_stop(struct server *server);  /* SIGTERM, and it must exit 0. */
void server_kill(struct server *server);
void server_restart(struct server *server); /* Kills it if it runs. */
void server_pause(struct server *server);
void server_continue(struct server *server);
bool server_logged(const struct server *server, const char *text);

/* Waits, while all players go on reading, until the condition holds. */
#define AWAIT(cluster, condition)                                                     \
    for (uint64_t await_until_ms = gh_now_ms() + AWAIT_MS; !(condition);) {           \
        if (gh_now_ms() > await_until_ms) ck_abort_msg("never came: %s", #condition); \
        cluster_pump(cluster);                                                        \
    }

/* Lets the players read and write for a few milliseconds at most. */
void cluster_pump(struct cluster *cluster);

/* Runs a command, written as for hiredis: each %s is one argument, or part of one. Nil is "", a list has one line for
 * each item, and an error fails the test. */
const char *redis_text(struct cluster *cluster, const char *format, ...);
long long redis_number(struct cluster *cluster, const char *format, ...);

/* The reply as it is, which the caller frees; NULL if Redis is away. */
redisReply *redis_reply(struct cluster *cluster, const char *format, ...);

struct command {
    struct cluster *cluster;
    struct child process;
    int status;            /* These three are filled in when it has finished. */
    const char *out, *err; /* What it wrote. */
    const char *out_path, *err_path;
};

/* Runs `gatehold WORDS... --dir DIR` to its end: `GATEHOLD(cluster, "status", "--json").out`. */
#define GATEHOLD(cluster, ...) RUN(cluster, GATEHOLD_PROGRAM, __VA_ARGS__, "--dir", (cluster)->dir)
#define GATEHOLD_PROGRAM (BUILD_DIR "/gatehold")

/* Any program: to its end, or in the background until command_finish(). */
#define RUN(cluster, ...) command_finish(SPAWN(cluster, __VA_ARGS__))
#define SPAWN(cluster, ...) command_start(cluster, (const char *const[]){__VA_ARGS__, NULL})
struct command command_start(struct cluster *cluster, const char *const *argv);
struct command command_finish(struct command command);

#define TEXT(cluster, ...) scratch_text(&(cluster)->scratch, __VA_ARGS__)

#define assert_contains(text, part)                                                          \
    do {                                                                                     \
        const char *whole_ = (text), *part_ = (part);                                        \
        ck_assert_msg(strstr(whole_, part_), "\"%s\" is not in \"%.1500s\"", part_, whole_); \
    } while (0)
