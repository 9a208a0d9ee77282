#include "tests/support/up.h"

#include "common/mail.h"

struct up up_spawn(struct cluster *cluster, const char *program, const char *const *words) {
    struct up up = {.port = TEXT(cluster, "%u", free_port())};
    const char *argv[2 * OPTIONS_MAX] = {program,  "up",    "--config",   cluster->config,
                                         "--port", up.port, "--web-port", TEXT(cluster, "%u", free_port())};
    const char **next = argv;
    while (*next) next++;
    while (*words) *next++ = *words++;
    up.address = TEXT(cluster, "127.0.0.1:%s", up.port);
    up.command = command_start(cluster, argv);
    return up;
}

bool file_has(const char *path, const char *text) {
    char *whole = file_text(path);
    bool found = strstr(whole, text);
    free(whole);
    return found;
}

struct up up_await_ready(struct up up) {
    AWAIT(up.command.cluster, file_has(up.command.out_path, "ready") || child_has_ended(&up.command.process));
    ck_assert_msg(up.command.process.pid, "up ended with status %d", up.command.process.status);
    return up;
}

void up_stop(struct up *up) {
    ck_assert_int_gt(up->command.process.pid, 0);
    kill(up->command.process.pid, SIGINT);
    up->command = command_finish(up->command);
    assert_done(up->command);
}

json_t *printed_json(struct command command) {
    static json_t *last;
    assert_done(command);
    json_decref(last);
    last = json_loads(command.out, 0, NULL);
    ck_assert_msg(last, "not JSON: %.500s", command.out);
    return last;
}

static int count_ready(struct cluster *cluster, const char *role, int *first_pid) {
    struct command status = GATEHOLD(cluster, "status", "--json");
    const json_t *processes = status.status ? NULL : json_object_get(printed_json(status), "processes"), *process;
    size_t index;
    int count = 0;
    json_array_foreach (processes, index, process) {
        if (strcmp(letter_text(process, "role"), role) != 0 || strcmp(letter_text(process, "state"), "ready") != 0)
            continue;
        if (count++ == 0) *first_pid = (int)letter_number(process, "pid");
    }
    return count;
}

int ready_pid(struct cluster *cluster, const char *role) {
    int pid = 0;
    count_ready(cluster, role, &pid);
    return pid;
}

int ready_count(struct cluster *cluster, const char *role) {
    return count_ready(cluster, role, &(int){0});
}

bool process_is_gone(int pid) {
    char *path = text_format("/proc/%d/status", pid), *status = file_text(path);
    bool gone = !*status || strstr(status, "(zombie)");
    free(status);
    free(path);
    return gone;
}
