#include "deploy/admin/port/metrics.h"

#include "common/histogram.h"
#include "common/mail.h"
#include "deploy/cli/views.h"

#include <inttypes.h>

#define US_PER_S 1e6

/* A process has a metric if it reports the figure. */
static const struct {
    const char *name, *type, *figure, *help;
} plain[] = {
    {"players", "gauge", "players", "Players on a shard, or connected through a gateway."},
    {"worlds", "gauge", "worlds", "Worlds on a shard."},
    {"entities", "gauge", "entities", "Entities on a shard."},
    {"connections", "gauge", "connections", "Clients of a gateway, logged in or not."},
    {"queued_bytes", "gauge", "queued_bytes", "Requests that wait in players' queues or in the GameHolder's."},
    {"logins_in_flight", "gauge", "in_flight", "Logins that a login process is working on."},
    {"logins_queued", "gauge", "queued_logins", "Clients of a gateway that wait for room in the cluster."},
    {"uptime_seconds", "gauge", "uptime_s", "How long the process has run."},
    {"memory_bytes", "gauge", "memory_bytes", "Memory that Redis uses."},
    {"requests_total", "counter", "requests", "Requests that worlds have taken."},
    {"logins_total", "counter", "logins", "Logins and resumes that got their Welcome."},
    {"logins_refused_total", "counter", "refused", "Logins that were refused."},
    {"received_bytes_total", "counter", "bytes_in", "Bytes from clients."},
    {"sent_bytes_total", "counter", "bytes_out", "Bytes to clients."},
    {"writes_stored_total", "counter", "stored_writes", "Changes of value that Redis stored."},
    {"writes_refused_total", "counter", "refused_writes", "Changes of value that Redis refused as out of date."},
    {"script_failures_total", "counter", "script_failures", "Handlers of the game's script that failed."},
};

static void declare(struct buffer *out, const char *name, const char *type, const char *help) {
    buffer_printf(out, "# HELP gatehold_%s %s\n# TYPE gatehold_%s %s\n", name, help, name, type);
}

static void write_whole(struct buffer *out, const char *name, const char *help, uint64_t value) {
    declare(out, name, "gauge", help);
    buffer_printf(out, "gatehold_%s %" PRIu64 "\n", name, value);
}

/* Up to where further labels would go. Ids and roles are our own words, and need no escaping. */
static void begin_sample(struct buffer *out, const char *name, const char *suffix, const json_t *process) {
    buffer_printf(out, "gatehold_%s%s{role=\"%s\",process=\"%s\"", name, suffix, letter_text(process, "role"),
                  letter_text(process, "id"));
}

static void write_plain(struct buffer *out, const json_t *processes) {
    const json_t *process;
    size_t index;
    for (size_t i = 0; i < COUNT_OF(plain); i++) {
        declare(out, plain[i].name, plain[i].type, plain[i].help);
        json_array_foreach (processes, index, process) {
            if (!json_object_get(process, plain[i].figure)) continue;
            begin_sample(out, plain[i].name, "", process);
            buffer_printf(out, "} %" PRIu64 "\n", letter_number(process, plain[i].figure));
        }
    }
    declare(out, "process_ready", "gauge", "1 if the process takes players; 0 while it starts or drains.");
    json_array_foreach (processes, index, process) {
        begin_sample(out, "process_ready", "", process);
        buffer_printf(out, "} %d\n", strcmp(letter_text(process, "state"), "ready") == 0);
    }
}

static void write_drops(struct buffer *out, const json_t *processes) {
    static const char start[] = "drops_";
    json_t *process, *value;
    const char *figure;
    size_t index;
    declare(out, "drops_total", "counter", "Connections that have ended, by reason.");
    json_array_foreach (processes, index, process) {
        json_object_foreach (process, figure, value) {
            if (strncmp(figure, start, strlen(start)) != 0) continue;
            begin_sample(out, "drops_total", "", process);
            buffer_printf(out, ",reason=\"%s\"} %" PRIu64 "\n", figure + strlen(start), letter_number(process, figure));
        }
    }
}

static void write_histogram(struct buffer *out, const json_t *processes, const char *name, const char *buckets_figure,
                            const char *sum_figure, const char *help) {
    const json_t *process;
    size_t index;
    declare(out, name, "histogram", help);
    json_array_foreach (processes, index, process) {
        json_t *buckets = json_loads(letter_text(process, buckets_figure), 0, NULL);
        json_int_t count = 0;
        if (json_array_size(buckets) == HISTOGRAM_BOUNDS + 1) {
            for (size_t i = 0; i <= HISTOGRAM_BOUNDS; i++) {
                count += json_integer_value(json_array_get(buckets, i));
                begin_sample(out, name, "_bucket", process);
                if (i < HISTOGRAM_BOUNDS)
                    buffer_printf(out, ",le=\"%g\"} %lld\n", histogram_bounds_us[i] / US_PER_S, count);
                else
                    buffer_printf(out, ",le=\"+Inf\"} %lld\n", count);
            }
            begin_sample(out, name, "_sum", process);
            buffer_printf(out, "} %.6f\n", (double)letter_number(process, sum_figure) / US_PER_S);
            begin_sample(out, name, "_count", process);
            buffer_printf(out, "} %lld\n", count);
        }
        json_decref(buckets);
    }
}

void metrics_write(struct buffer *out, const struct settings *settings) {
    struct admin admin;
    struct problem unused;
    json_t *status = admin_open(&admin, settings, &unused) ? status_run(NULL, &admin, &unused) : NULL;
    admin_close(&admin);
    write_whole(out, "redis_up", "1 if Redis answers the admin process.", status != NULL);
    if (!status) return;
    const json_t *processes = json_object_get(status, "processes");
    write_whole(out, "sessions", "Sessions in the cluster, in any state.", letter_number(status, "sessions"));
    write_plain(out, processes);
    write_drops(out, processes);
    write_histogram(out, processes, "tick_seconds", "tick_buckets", "tick_time_us", "How long a tick's work takes.");
    write_histogram(out, processes, "commit_seconds", "commit_buckets", "commit_time_us",
                    "How long Redis takes to confirm a batch of changes of value.");
    json_decref(status);
}
