#include "deploy/bots/bots.h"

#include "common/mail.h"
#include "deploy/bots/trial.h"
#include "deploy/cli/command.h"
#include "deploy/cli/print.h"
#include "proto/frame.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>

enum { PLAYERS_MAX = 1000000, SPARE_FILES = 32 };

static const struct workload *const workloads[] = {&town_workload, &crowd_workload, &flood_workload, &play_workload,
                                                   NULL};

struct flags {
    char *workload, *address, *ca_file, *map, *pids, *ledger;
    uint32_t port, players, seconds, warmup_s, patience_s, table, probes, logins_in_flight, seed;
    bool tls, websocket, resume, json;
};

#define FLAG(name, kind, ...) \
    { #name, OPTION_##kind, offsetof(struct flags, name), __VA_ARGS__ }
/* clang-format off */
static const struct option_row rows[] = {
    FLAG(workload, TEXT, "town", "What the bots do"),
    FLAG(players, NUMBER, NULL, "How many bots; by default the workload's number", 1, PLAYERS_MAX),
    FLAG(seconds, NUMBER, "10", "How long to measure; Ctrl-C ends it early", 1, 1000000),
    FLAG(warmup_s, NUMBER, "1", "How long to play before measuring", 0, 3600),
    FLAG(map, TEXT, NULL, "The map to log in to; by default the workload's"),
    FLAG(table, NUMBER, NULL, "The table to log in to", 0, UINT32_MAX),
    FLAG(address, TEXT, NULL, "Gateways, as host:port,host:port; by default those of the cluster in --dir"),
    FLAG(port, NUMBER, NULL, "Short for --address 127.0.0.1:N", 1, UINT16_MAX),
    FLAG(websocket, SWITCH, NULL, "Connect by WebSocket, to the web port"),
    FLAG(tls, SWITCH, NULL, "Connect with TLS"),
    FLAG(ca_file, TEXT, NULL, "Connect with TLS, and trust these certificates"),
    FLAG(resume, SWITCH, NULL, "Resume after a lost connection, rather than fail"),
    FLAG(probes, NUMBER, "40", "How many bots keep their view, to have it checked", 0, PLAYERS_MAX),
    FLAG(pids, TEXT, NULL, "Processes whose CPU to measure, as 12,34"),
    FLAG(logins_in_flight, NUMBER, "1000", "How many bots log in at once", 1, PLAYERS_MAX),
    FLAG(patience_s, NUMBER, "40", "How long to wait for the next login, and for the last answers", 1, 3600),
    FLAG(ledger, TEXT, NULL, "A new file in which play bots write down what they are told that they own"),
    FLAG(seed, NUMBER, "1", "For the bots' choices", 0, UINT32_MAX),
    FLAG(json, SWITCH, NULL, "Print JSON, for programs"),
};
/* clang-format on */

static volatile sig_atomic_t interrupted;

static void on_interrupt(int number UNUSED) {
    interrupted = 1;
}

static const struct workload *find_workload(const char *name, struct problem *problem) {
    struct nearest nearest = {.wrong = name};
    for (const struct workload *const *each = workloads; *each; each++) {
        if (strcmp((*each)->name, name) == 0) return *each;
        nearest_offer(&nearest, (*each)->name);
    }
    fail(problem, "there is no workload \"%s\". Did you mean \"%s\"?", name, nearest.best);
    return NULL;
}

static bool read_pids(struct trial *trial, const char *text, struct problem *problem) {
    for (const char *at = text ? text : ""; *(at += strspn(at, ", \n"));) {
        char *end;
        long pid = strtol(at, &end, 10);
        if (pid < 1 || pid > INT32_MAX) return fail(problem, "--pids takes process ids, as in 12,34");
        if (trial->watched_count == WATCHED_MAX) return fail(problem, "--pids takes at most %d", WATCHED_MAX);
        if (clock_getcpuclockid((pid_t)pid, &trial->watched[trial->watched_count++]) != 0)
            return fail(problem, "--pids: there is no process %ld", pid);
        at = end;
    }
    return true;
}

static bool allow_files(uint32_t players, struct problem *problem) {
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    return files.rlim_max >= (rlim_t)players + SPARE_FILES ||
           fail(problem,
                "%u bots need %u open files, and the limit is %lu. Raise it (ulimit -Hn), or run several "
                "commands",
                players, players + SPARE_FILES, (unsigned long)files.rlim_max);
}

/* A gateway on another host may be behind anything, so only a local cluster is looked at. */
static bool list_local_gateways(const struct settings *settings, const char *port_name, struct buffer *addresses,
                                struct problem *problem) {
    if (*settings->redis) return fail(problem, "with --redis, name the gateways with --address");
    struct admin admin;
    json_t *processes =
        admin_open(&admin, settings, problem) ? admin_list(&admin, "list_processes", NULL, problem) : NULL;
    admin_close(&admin);
    if (!processes) return false;
    for (size_t i = 0; i < json_array_size(processes); i++) {
        json_int_t port = json_integer_value(json_object_get(json_array_get(processes, i), port_name));
        if (port && strcmp(letter_text(json_array_get(processes, i), "state"), "ready") == 0)
            buffer_printf(addresses, "127.0.0.1:%d,", (int)port);
    }
    json_decref(processes);
    return addresses->size || fail(problem, "the cluster in %s has no gateway that is ready", settings->dir);
}

static struct gh_gateways *open_gateways(const struct flags *flags, const struct settings *settings,
                                         struct problem *problem) {
    struct buffer addresses = {0};
    struct gh_gateways *gateways = NULL;
    if (flags->address) buffer_printf(&addresses, "%s,", flags->address);
    if (flags->port) buffer_printf(&addresses, "127.0.0.1:%u", flags->port);
    if (addresses.size || list_local_gateways(settings, flags->websocket ? "web_port" : "port", &addresses, problem))
        gateways = gh_gateways_open(
            &(struct gh_gateways_options){(char *)addresses.data, flags->tls, flags->ca_file, flags->websocket},
            problem->text);
    buffer_free(&addresses);
    return gateways;
}

/* It holds the bots' tokens, so only this user may read it. */
static bool open_ledger(struct swarm *swarm, const char *path, struct problem *problem) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd >= 0) swarm->ledger = must(fdopen(fd, "w"));
    return fd >= 0 || fail(problem, "--ledger: cannot make %s: %s", path, strerror(errno));
}

static int run(const struct settings *settings, const void *own_values, struct problem *problem) {
    const struct flags *flags = own_values;
    struct trial trial = {flags->warmup_s, flags->seconds, flags->patience_s, .interrupted = &interrupted};
    const struct workload *workload = find_workload(flags->workload, problem);
    if (!workload || !read_pids(&trial, flags->pids, problem)) return EXIT_USAGE;
    struct swarm swarm = {.workload = workload,
                          .login = GH__LOGIN__INIT,
                          .count = flags->players ? flags->players : workload->players,
                          .probes = workload->checks_views ? flags->probes : 0,
                          .logins_in_flight = flags->logins_in_flight,
                          .resumes = flags->resume,
                          .random = {flags->seed}};
    swarm.login.guest = true;
    swarm.login.map = bytes_of(flags->map ? flags->map : workload->map);
    swarm.login.table_id = flags->table;
    if (!allow_files(swarm.count, problem) || !(swarm.gateways = open_gateways(flags, settings, problem)))
        return EXIT_FAILURE;
    if (flags->ledger && !open_ledger(&swarm, flags->ledger, problem)) {
        gh_gateways_free(swarm.gateways);
        return EXIT_USAGE;
    }

    const struct sigaction once = {.sa_handler = on_interrupt, .sa_flags = SA_RESETHAND};
    sigaction(SIGINT, &once, NULL);
    sigaction(SIGTERM, &once, NULL);
    json_t *report = json_object();
    bool passed = trial_run(&trial, &swarm, report, problem);
    if (flags->json)
        print_json(report, stdout);
    else
        print_record(report, stdout);
    fflush(stdout);
    json_decref(report);
    if (swarm.ledger) fclose(swarm.ledger);
    gh_gateways_free(swarm.gateways);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

int bots_command(int argc, char **argv) {
    struct flags flags = {0};
    struct buffer usage = {0};
    buffer_printf(&usage,
                  "Logs in many guests, plays, and reports latency and CPU. It exits 0 if all got in and "
                  "stayed,\nevery request was answered, and every view that was checked was right.\n\nWorkloads:");
    for (const struct workload *const *each = workloads; *each; each++)
        buffer_printf(&usage, "\n  %-8s%u players: %s", (*each)->name, (*each)->players, (*each)->about);
    int status = command_main(
        argc, argv,
        (struct program){{FOR_COMMANDS, rows, COUNT_OF(rows), &flags}, (const char *)usage.data, .run = run});
    buffer_free(&usage);
    return status;
}
