#include "deploy/admin/top.h"

#include "common/mail.h"
#include "deploy/cli/print.h"
#include "deploy/cli/views.h"

#include <inttypes.h>
#include <unistd.h>

static const json_t *same_process(const json_t *status, const json_t *process) {
    const json_t *other;
    size_t index;
    json_array_foreach (json_object_get(status, "processes"), index, other) {
        if (strcmp(letter_text(other, "id"), letter_text(process, "id")) == 0) return other;
    }
    return NULL;
}

/* Adds how much a counter has grown for each step of another, times `scale`. */
static void add_ratio(json_t *process, const json_t *earlier, const char *column, const char *counter,
                      const char *steps, double scale) {
    double grown = (double)letter_number(process, counter) - (double)letter_number(earlier, counter);
    double taken = (double)letter_number(process, steps) - (double)letter_number(earlier, steps);
    if (json_object_get(earlier, counter) && taken > 0 && grown >= 0)
        json_object_set_new(process, column, json_sprintf(scale < 1 ? "%.2f" : "%.0f", grown / taken * scale));
}

static void draw(const json_t *status, const json_t *before) {
    json_t *process;
    size_t index;
    json_array_foreach (json_object_get(status, "processes"), index, process) {
        const json_t *earlier = same_process(before, process);
        json_object_set_new(process, "seen_ms", json_integer((json_int_t)monotonic_ms()));
        add_ratio(process, earlier, "tick_ms", "tick_time_us", "ticks", 0.001);
        add_ratio(process, earlier, "commit_ms", "commit_time_us", "commits", 0.001);
        add_ratio(process, earlier, "requests/s", "requests", "seen_ms", 1000);
        add_ratio(process, earlier, "logins/s", "logins", "seen_ms", 1000);
        add_ratio(process, earlier, "kb_in/s", "bytes_in", "seen_ms", 1);
        add_ratio(process, earlier, "kb_out/s", "bytes_out", "seen_ms", 1);
    }
    printf("Sessions: %" PRIu64 "  Worlds: %" PRIu64 "\n\n", letter_number(status, "sessions"),
           letter_number(status, "worlds"));
    print_table(json_object_get(status, "processes"),
                "id state players worlds tick_ms commit_ms queued_bytes requests/s logins/s kb_in/s kb_out/s", stdout);
}

/* Once it has seen the cluster, it waits out whatever happens to Redis. */
static int watch(const struct settings *settings, const void *screens, struct problem *problem) {
    uint32_t count = *(const uint32_t *)screens;
    json_t *before = NULL;
    for (uint32_t shown = 0; !count || shown < count; shown++) {
        struct admin admin;
        if (shown) sleep(1);
        json_t *status = admin_open(&admin, settings, problem) ? status_run(NULL, &admin, problem) : NULL;
        admin_close(&admin);
        if (!status && !shown) return EXIT_FAILURE;
        fputs(isatty(STDOUT_FILENO) ? "\033[H\033[J" : shown ? "\n" : "", stdout);
        status ? draw(status, before) : print_line(problem->text, stdout);
        json_decref(before);
        before = status;
        if (fflush(stdout) != 0) break;
    }
    json_decref(before);
    return EXIT_SUCCESS;
}

int top_main(int argc, char **argv) {
    uint32_t count = 0;
    const struct option_row count_row = {"count", OPTION_NUMBER, .help = "Stop after this many screens", .least = 1,
                                         .most = UINT32_MAX};
    return command_main(argc, argv,
                        (struct program){{FOR_COMMANDS, &count_row, 1, &count},
                                         "Shows each process's load once a second, until Ctrl-C.",
                                         .run = watch});
}
