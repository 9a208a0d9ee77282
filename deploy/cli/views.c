#include "deploy/cli/views.h"

#include "common/mail.h"
#include "common/name.h"
#include "deploy/cli/print.h"

#include <inttypes.h>
#include <time.h>
#include <utf8proc.h>
#include <uv.h>

enum { INSPECT_TIMEOUT_S = 3 };

static json_int_t info_number(const redisReply *info, const char *label) {
    const char *line = strstr(info->str, label);
    return line ? strtoll(line + strlen(label), NULL, 10) : 0;
}

static json_t *redis_row(struct admin *admin) {
    struct problem unused; /* A Redis user may be denied INFO, and the rest is still worth showing. */
    redisReply *info = admin_redis(admin, &unused, "INFO server memory");
    json_t *row = json_pack("{sssssssisi}", "id", "redis", "role", "redis", "state", "ready", "pid", 0, "players", 0);
    if (!info) return row;
    json_object_set_new(row, "pid", json_integer(info_number(info, "\nprocess_id:")));
    json_object_set_new(row, "uptime_s", json_integer(info_number(info, "\nuptime_in_seconds:")));
    json_object_set_new(row, "memory_bytes", json_integer(info_number(info, "\nused_memory:")));
    if (admin->address.host) json_object_set_new(row, "host", json_string(admin->address.host));
    freeReplyObject(info);
    return row;
}

static json_t *seconds_since(const json_t *row, const char *field) {
    json_int_t seconds = time(NULL) - (json_int_t)(letter_number(row, field) / 1000);
    return json_integer(MAX(seconds, 0));
}

json_t *status_run(const json_t *arguments UNUSED, struct admin *admin, struct problem *problem) {
    json_t *processes = admin_list(admin, "list_processes", NULL, problem), *process;
    size_t index;
    if (!processes) return NULL;
    json_array_foreach (processes, index, process)
        json_object_set_new(process, "uptime_s", seconds_since(process, "started"));
    json_array_append_new(processes, redis_row(admin));
    const char *prefix = admin->settings->prefix;
    redisReply *sessions = admin_redis(admin, problem, "HLEN %sonline", prefix);
    redisReply *worlds = sessions ? admin_redis(admin, problem, "SCARD %sworlds", prefix) : NULL;
    json_t *result =
        worlds ? json_pack("{sOsIsI}", "processes", processes, "sessions", sessions->integer, "worlds", worlds->integer)
               : NULL;
    admin_done(sessions);
    admin_done(worlds);
    json_decref(processes);
    return result;
}

void status_print(const json_t *result, FILE *out) {
    print_table(json_object_get(result, "processes"),
                "id state players worlds slowest_tick_us uptime_s pid host version", out);
    fprintf(out, "\nSessions: %" PRIu64 "  Worlds: %" PRIu64 "\n", letter_number(result, "sessions"),
            letter_number(result, "worlds"));
}

static json_t *find_session(struct admin *admin, const char *who, struct problem *problem) {
    struct arguments arguments = {0};
    struct name name;
    argument_text(&arguments, who);
    argument_text(&arguments, name_parse(&name, (const uint8_t *)who, strlen(who), problem) ? name.key : who);
    redisReply *answer = admin_call(admin, "find_session", &arguments, problem);
    json_t *session = admin_page_row(answer, 0);
    if (admin_done(answer) && !session) fail(problem, "\"%s\" is not online. `gatehold sessions` lists who is", who);
    return session;
}

/* The route is worth showing when the shard is silent, too: that is when an admin looks. */
static json_t *inspect(struct admin *admin, const char *who, struct problem *problem) {
    json_t *session = find_session(admin, who, problem);
    if (!session) return NULL;
    json_t *letter = json_pack("{sssO}", "command", "inspect", "dbid", json_object_get(session, "dbid"));
    json_t *answers = admin_ask(admin, letter_text(session, "shard"), letter, INSPECT_TIMEOUT_S, problem);
    json_object_set_new(session, "online_s", seconds_since(session, "since"));
    json_object_update_missing(session, json_array_get(answers, 0));
    json_object_del(session, "from");
    if (!answers) json_object_set_new(session, "unavailable", json_string(problem->text));
    json_decref(answers);
    return json_pack("{so}", "session", session);
}

/* Redis holds every field as text, and an account by its folded name. */
static json_t *session_filter(const json_t *arguments) {
    json_t *filter = json_deep_copy(arguments), *value;
    const char *name;
    json_object_foreach (filter, name, value) {
        if (json_is_integer(value) && strcmp(name, "limit") != 0)
            json_object_set_new(filter, name, json_sprintf("%" JSON_INTEGER_FORMAT, json_integer_value(value)));
    }
    if (*letter_text(filter, "account")) {
        char *key = must(utf8proc_NFKC_Casefold((const uint8_t *)letter_text(filter, "account")));
        json_object_set_new(filter, "account", json_string(key));
        free(key);
    }
    return filter;
}

json_t *sessions_run(const json_t *arguments, struct admin *admin, struct problem *problem) {
    if (json_object_get(arguments, "who")) return inspect(admin, letter_text(arguments, "who"), problem);
    json_t *filter = session_filter(arguments);
    json_t *sessions = admin_list(admin, "list_sessions", filter, problem);
    json_decref(filter);
    return json_pack("{so}", "sessions", sessions);
}

void sessions_print(const json_t *result, FILE *out) {
    if (json_object_get(result, "session"))
        print_record(json_object_get(result, "session"), out);
    else
        print_table(json_object_get(result, "sessions"), "id name dbid state map table world shard gateway address",
                    out);
}

json_t *worlds_run(const json_t *arguments UNUSED, struct admin *admin, struct problem *problem) {
    return json_pack("{so}", "worlds", admin_list(admin, "list_worlds", NULL, problem));
}

void worlds_print(const json_t *result, FILE *out) {
    print_table(json_object_get(result, "worlds"), "id map table players shard", out);
}

json_t *probe_run(const json_t *arguments, struct admin *admin, struct problem *problem) {
    char host[UV_MAXHOSTNAMESIZE] = "";
    const char *role = letter_text(arguments, "role");
    json_t *processes = admin_list(admin, "list_processes", NULL, problem), *process, *result = NULL;
    size_t index;
    uv_os_gethostname(host, &(size_t){sizeof host});
    if (processes) fail(problem, "no %s process on %s takes players", role, host);
    json_array_foreach (processes, index, process) {
        if (!result && strcmp(letter_text(process, "role"), role) == 0 &&
            strcmp(letter_text(process, "host"), host) == 0 && strcmp(letter_text(process, "state"), "ready") == 0)
            result = with_message(json_incref(process), "%s is ready", letter_text(process, "id"));
    }
    json_decref(processes);
    return result;
}
