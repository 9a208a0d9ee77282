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
        "  if not key:find('^gh:process:') then all[#all + 1] = {key, redis.call(read[1], key, unpack(read, 2))} end\n"
        "end\n"
        "return all";
    return redis_text(cluster, "EVAL %s 0", script);
}
