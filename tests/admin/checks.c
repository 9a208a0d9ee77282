#include "tests/admin/checks.h"

const char *succeeded(struct command command) {
    ck_assert_msg(command.status == 0, "it exited with %d: %.1500s", command.status, command.err);
    return command.out;
}

const char *failed(struct command command) {
    ck_assert_msg(command.status == 1 || command.status == 2, "it exited with %d: %.1500s", command.status,
                  command.out);
    return command.err;
}

json_t *parsed(const char *text) {
    json_t *json = json_loads(text, 0, NULL);
    ck_assert_msg(json, "not JSON: %.1500s", text);
    return json;
}

const char *everything_stored(struct cluster *cluster) {
    static const char script[] =
        "local reads = {hash = {'HGETALL'}, string = {'GET'}, set = {'SMEMBERS'}, zset = {'ZRANGE', 0, -1},"
        "  list = {'LRANGE', 0, -1}, stream = {'XRANGE', '-', '+'}}\n"
        "local keys, all = redis.call('KEYS', '*'), {}\n"
        "table.sort(keys)\n"
        "for _, key in ipairs(keys) do\n"
        "  local read = reads[redis.call('TYPE', key).ok]\n"
        "  local is_clock = key:find('^gh:process:') or key == 'gh:sweeping'\n"
        "  if not is_clock then all[#all + 1] = {key, redis.call(read[1], key, unpack(read, 2))} end\n"
        "end\n"
        "return cjson.encode(all)";
    return redis_text(cluster, "EVAL %s 0", script);
}

struct port port_open(struct cluster *cluster, const char *const *words) {
    const char *number = TEXT(cluster, "%u", free_port());
    const char *argv[OPTIONS_MAX] = {GATEHOLD_PROGRAM, "admin", "--config", cluster->config, "--admin-port", number};
    const char **next = argv;
    while (*next) next++;
    while (*words) *next++ = *words++;
    struct port port = {command_start(cluster, argv), TEXT(cluster, "http://127.0.0.1:%s", number)};
    AWAIT(cluster, file_has(port.command.err_path, "serving") || child_has_ended(&port.command.process));
    char *token = file_text(TEXT(cluster, "%s/admin-token", cluster->dir));
    port.bearer = TEXT(cluster, "Authorization: Bearer %.*s", (int)strcspn(token, "\n"), token);
    free(token);
    return port;
}

void port_close(struct port *port) {
    ck_assert_int_gt(port->command.process.pid, 0);
    kill(port->command.process.pid, SIGTERM);
    port->command = command_finish(port->command);
    succeeded(port->command);
}

const char *port_post(const struct port *port, const char *command, const char *arguments) {
    struct cluster *cluster = port->command.cluster;
    return CURL(cluster, "-H", port->bearer, "-d", arguments, TEXT(cluster, "%s/api/%s", port->url, command));
}

const char *body_of(const char *response) {
    const char *end = strstr(response, "\r\n\r\n");
    ck_assert_msg(end, "no body in %.500s", response);
    return end + strlen("\r\n\r\n");
}

const char shop_script[] = "game.rules { slots = 3 }\n"
                           "game.currency('gold', { cap = 1000000 })\n"
                           "game.item('potion', { title = 'Potion', stack = 5 })\n"
                           "game.item('sword', { unique = true })\n";
