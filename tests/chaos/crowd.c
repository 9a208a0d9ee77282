#include "tests/chaos/crowd.h"

#include "common/mail.h"

enum { CHECKED_AT_ONCE = 100 };

uint32_t number_from_environment(const char *name, uint32_t fallback) {
    const char *text = getenv(name);
    return text ? (uint32_t)strtoul(text, NULL, 10) : fallback;
}

void crowd_write_game(struct cluster *cluster) {
    static const char start[] = "start = {";
    ck_assert_int_eq(RUN(cluster, "cp", "-rT", (SOURCE_DIR "/world/demo"), cluster->game).status, 0);
    char *script = file_text(SOURCE_DIR "/world/demo/game.lua");
    const char *rest = (char *)must(strstr(script, start)) + strlen(start);
    cluster_write(cluster, "game.lua",
                  TEXT(cluster, "%.*s sword = 1, charm = 2,%s", (int)(rest - script), script, rest));
    free(script);
}

void crowd_await_lines(struct cluster *cluster, long long count) {
    long long before = redis_number(cluster, "XLEN gh:ledger");
    AWAIT(cluster, redis_number(cluster, "XLEN gh:ledger") >= before + count);
}

struct crowd crowd_start(struct cluster *cluster, struct crowd_options options) {
    const char *address = options.address ? options.address : "";
    for (int i = 0; !options.address && i < cluster->gateway_count; i++)
        address = TEXT(cluster, "%s127.0.0.1:%u,", address, cluster->gateways[i].port);
    struct crowd crowd = {.ledger = TEXT(cluster, "%s/told.%u.jsonl", cluster->dir, cluster->commands_run),
                          .ca_file = options.ca_file};
    long long before = redis_number(cluster, "HLEN gh:names");
    crowd.command =
        SPAWN(cluster, GATEHOLD_PROGRAM, "bots", "--workload", "play", "--json", "--seconds", "1000000", "--address",
              address, "--ledger", crowd.ledger, "--players", TEXT(cluster, "%u", options.bots), "--seed",
              TEXT(cluster, "%u", options.seed), options.resumes ? "--resume=true" : "--resume=false",
              options.ca_file ? "--ca-file" : NULL, options.ca_file);
    AWAIT(cluster, redis_number(cluster, "HLEN gh:names") >= before + options.bots &&
                       redis_number(cluster, "ZCARD gh:unsettled") == 0);
    crowd_await_lines(cluster, options.bots);
    return crowd;
}

json_t *crowd_stop(struct crowd *crowd) {
    ck_assert_int_eq(kill(crowd->command.process.pid, SIGINT), 0);
    crowd->command = command_finish(crowd->command);
    ck_assert_msg(crowd->command.status == 0, "the bots failed: %.500s%.1000s", crowd->command.err, crowd->command.out);
    return must(json_loads(crowd->command.out, 0, NULL));
}

struct belongings belongings_of(const struct player *player) {
    struct belongings belongings = {0};
    for (const struct player_event *kept = player->events; kept; kept = kept->next) {
        const Gh__Character *character = gh_event_message(&kept->event, &gh__character__descriptor);
        if (character) belongings_apply(&belongings, character);
    }
    return belongings;
}

static void replay(struct audit *audit, struct belongings *belongings, json_t *line) {
    json_t *rows = json_object_get(line, "has");
    if (json_is_true(json_object_get(line, "whole"))) belongings_free(belongings);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *what = NULL, *id = NULL;
        json_int_t count = 0;
        ck_assert_int_eq(json_unpack(json_array_get(rows, i), "[ssI]", &what, &id, &count), 0);
        belongings_set(belongings, what, id, count);
    }
    audit_told(audit, letter_number(line, "dbid"), belongings->digest);
}

/* Returns the bots' tokens. */
static json_t *read_ledger(const struct crowd *crowd, struct audit *audit) {
    size_t characters = (size_t)redis_number(crowd->command.cluster, "HGET gh:counters dbid") + 1;
    struct belongings *all = NEW_ARRAY(struct belongings, characters);
    json_t *tokens = json_array();
    FILE *file = must(fopen(crowd->ledger, "re"));
    for (json_t *line; (line = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL)); json_decref(line)) {
        if (letter_number(line, "dbid") >= characters) ck_abort_msg("audit: a character that played was never stored");
        if (json_object_get(line, "token"))
            json_array_append(tokens, json_object_get(line, "token"));
        else
            replay(audit, &all[letter_number(line, "dbid")], line);
    }
    ck_assert(feof(file));
    fclose(file);
    for (size_t i = 0; i < characters; i++) belongings_free(&all[i]);
    free(all);
    return tokens;
}

static void look_at_characters(const struct crowd *crowd, const char *address, const json_t *tokens,
                               struct audit *audit) {
    struct cluster *cluster = crowd->command.cluster;
    for (size_t first = 0; first < json_array_size(tokens); first += CHECKED_AT_ONCE) {
        struct player *players[CHECKED_AT_ONCE];
        size_t count = MIN(json_array_size(tokens) - first, CHECKED_AT_ONCE);
        for (size_t i = 0; i < count; i++)
            players[i] = CONNECT(cluster, .token = json_string_value(json_array_get(tokens, first + i)),
                                 .address = address, .ca_file = crowd->ca_file, .resume = true, .ticks = GH_SKIM_TICKS);
        for (size_t i = 0; i < count; i++) {
            AWAIT_MESSAGE(player_await_playing(players[i]), gh__character);
            player_send(players[i], MESSAGE(Gh__Logout, gh__logout));
        }
        for (size_t i = 0; i < count; i++) {
            player_await_end(players[i]);
            struct belongings belongings = belongings_of(players[i]);
            audit_holds(audit, players[i]->welcome->dbid, &belongings);
            belongings_free(&belongings);
        }
        players_free(cluster);
    }
}

/* Sessions that were placed for a connection that never came are made old, rather than waited for. */
static void await_no_leftovers(struct cluster *cluster) {
    struct problem problem;
    for (uint64_t until_ms = gh_now_ms() + AWAIT_MS; !audit_finds_no_leftovers(cluster->connection, &problem);) {
        if (gh_now_ms() > until_ms) ck_abort_msg("after all sessions have ended, %s", problem.text);
        redis_number(cluster, "ZUNIONSTORE gh:unsettled 1 gh:unsettled WEIGHTS 0");
        cluster_pump(cluster);
    }
}

struct audit_counts crowd_audit(const struct crowd *crowd, const char *address) {
    struct cluster *cluster = crowd->command.cluster;
    struct audit *audit = audit_new();
    struct problem problem;
    json_t *tokens = read_ledger(crowd, audit);
    look_at_characters(crowd, address, tokens, audit);
    if (!audit_judge(audit, cluster->connection, &problem)) ck_abort_msg("audit: %s", problem.text);
    await_no_leftovers(cluster);
    struct audit_counts counts = audit_counts(audit);
    audit_free(audit);
    json_decref(tokens);
    return counts;
}
