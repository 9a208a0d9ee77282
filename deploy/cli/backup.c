#include "deploy/cli/backup.h"

#include "common/mail.h"
#include "deploy/cli/own_redis.h"
#include "deploy/cli/workspace.h"
#include "deploy/supervisor/spawn.h"

#include <errno.h>
#include <libgen.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define LABEL "gatehold-backup"
#define MARK "restoring" /* While this key is there, no server joins. */
enum { FORMAT = 1, DATABASES = 16, KEYS_AT_ONCE = 500 };

struct job {
    const struct settings *settings;
    struct problem *problem;
    const char *file;
    bool force;
    struct workspace scratch;
    struct own_redis cluster, copy;
    char *copy_prefix;
    uint64_t keys;
};

static bool starts_with(const redisReply *key, const char *prefix) {
    return strncmp(key->str, prefix, strlen(prefix)) == 0;
}

static bool for_each_page(struct job *job, struct admin *admin, bool (*visit)(struct job *, const redisReply *keys)) {
    uint64_t cursor = 0;
    bool going;
    do {
        redisReply *page =
            admin_redis(admin, job->problem, "SCAN %llu COUNT %d", (unsigned long long)cursor, KEYS_AT_ONCE);
        going = page && visit(job, page->element[1]);
        cursor = going ? reply_number(page->element[0]) : 0;
        admin_done(page);
    } while (cursor);
    return going;
}

/* Reads the replies to commands that were sent together, so that they shared one write to disk. */
static bool all_done(struct admin *admin, size_t count, struct problem *problem) {
    bool done = true;
    while (done && count--) done = admin_done(admin_next_reply(admin, problem));
    return done;
}

static struct job job_begin(const json_t *arguments, const struct admin *admin, struct problem *problem) {
    return (struct job){admin->settings, problem, letter_text(arguments, "file"),
                        json_is_true(json_object_get(arguments, "force"))};
}

static json_t *job_end(struct job *job, bool done, const char *verb) {
    redisReply *characters =
        done ? admin_redis(&job->copy.admin, job->problem, "HLEN %snames", job->copy_prefix) : NULL;
    json_t *result = characters ? json_pack("{sI}", "characters", characters->integer) : NULL;
    if (characters)
        with_message(result, "%s %lld character%s", verb, characters->integer, characters->integer == 1 ? "" : "s");
    admin_done(characters);
    own_redis_stop(&job->copy);
    own_redis_stop(&job->cluster);
    workspace_close(&job->scratch);
    free(job->copy_prefix);
    return result;
}

/* Redis forks to write the snapshot, so nothing waits for it. */
static bool fetch_snapshot(struct job *job, char *dump) {
    const struct redis_address *address = &job->cluster.admin.address;
    char *port = text_format("%u", address->port), *socket = must(strdup(address->path ? address->path : ""));
    char *argv[10] = {"redis-cli", "--rdb", dump, "-h", address->host, "-p", port}, **next = argv + 7;
    if (address->path) {
        next = argv + 3;
        *next++ = "-s";
        *next++ = strrchr(address->path, '/') ? strrchr(address->path, '/') + 1 : address->path;
    }
    *next++ = address->user ? "--user" : NULL;
    *next++ = address->user;
    if (address->password) setenv("REDISCLI_AUTH", address->password, 1);
    int output = memfd_create("redis-cli output", MFD_CLOEXEC), status = -1;
    pid_t pid = spawn(&(struct spawn){argv, dirname(socket), output}, job->problem);
    if (pid > 0 && (waitpid(pid, &status, 0) != pid || status != 0))
        fail_with_output(job->problem, "Redis gave no snapshot", output);
    close(output);
    free(socket);
    free(port);
    return status == 0;
}

static bool drop_others(struct job *job, const redisReply *keys) {
    size_t count = 0;
    for (size_t i = 0; i < keys->elements; i++) {
        const redisReply *key = keys->element[i];
        if (starts_with(key, job->copy_prefix)) continue;
        redisAppendCommand(job->copy.admin.redis, "UNLINK %b", key->str, (size_t)key->len);
        count++;
    }
    return all_done(&job->copy.admin, count, job->problem);
}

static bool keep_only_ours(struct job *job) {
    struct admin *copy = &job->copy.admin;
    bool done = admin_done(admin_redis(copy, job->problem, "SWAPDB 0 %u", job->cluster.admin.address.database));
    for (int database = DATABASES - 1; done && database >= 0; database--)
        done = admin_done(admin_redis(copy, job->problem, "SELECT %d", database)) &&
               (database == 0 || admin_done(admin_redis(copy, job->problem, "FLUSHDB")));
    return done && for_each_page(job, copy, drop_others);
}

static redisReply *call_with(struct job *job, const char *function, const char *argument) {
    struct arguments arguments = {0};
    argument_text(&arguments, argument);
    return admin_call(&job->copy.admin, function, &arguments, job->problem);
}

/* Leaves the copy as a crash of everything, and the clean-up after it, would. */
static bool end_sessions(struct job *job) {
    json_t *processes = admin_list(&job->copy.admin, "list_processes", NULL, job->problem);
    bool done = processes;
    for (size_t i = 0; done && i < json_array_size(processes); i++)
        done = admin_done(call_with(job, "give_up", letter_text(json_array_get(processes, i), "id")));
    json_decref(processes);
    for (bool more = done; more;) {
        redisReply *answer = call_with(job, "sweep", "0");
        more = answer_number(answer, "more");
        done = admin_done(answer);
    }
    return done;
}

static bool save_labelled(struct job *job) {
    struct admin *copy = &job->copy.admin;
    redisAppendCommand(copy->redis, "FUNCTION FLUSH");
    redisAppendCommand(copy->redis, "SELECT 1");
    redisAppendCommand(copy->redis, "HSET " LABEL " format %d prefix %s time %lld", FORMAT, job->copy_prefix,
                       (long long)time(NULL));
    redisAppendCommand(copy->redis, "SELECT 0");
    redisAppendCommand(copy->redis, "SAVE");
    return all_done(copy, 5, job->problem);
}

static bool count_ours(struct job *job, const redisReply *keys) {
    for (size_t i = 0; i < keys->elements; i++) job->keys += starts_with(keys->element[i], job->settings->prefix);
    return true;
}

static bool has_a_source(struct job *job) {
    char *data = text_format("%s/appendonlydir", job->settings->dir),
         *socket = text_format("%s/redis.sock", job->settings->dir);
    bool found = *job->settings->redis || access(data, F_OK) == 0 || access(socket, F_OK) == 0;
    free(socket);
    free(data);
    return found || fail(job->problem, "%s holds no cluster. Name one with --dir or --redis", job->settings->dir);
}

/* Half of a restore must not replace a good backup. */
static bool is_whole(struct job *job) {
    redisReply *marks = admin_redis(&job->copy.admin, job->problem, "EXISTS %s" MARK, job->copy_prefix);
    bool is_marked = marks && marks->integer;
    return admin_done(marks) &&
           (!is_marked || fail(job->problem, "a restore has not finished there. Run `gatehold restore` again first"));
}

json_t *backup_run(const json_t *arguments, struct admin *admin, struct problem *problem) {
    struct job job = job_begin(arguments, admin, problem);
    job.copy_prefix = must(strdup(job.settings->prefix));
    bool done = (job.force || access(job.file, F_OK) != 0 ||
                 fail(problem, "%s exists. Pass --force to replace it", job.file)) &&
                has_a_source(&job) && own_redis_of_cluster(&job.cluster, job.settings, problem) &&
                workspace_open(&job.scratch, job.file, problem);
    char *dump = text_format("%s/dump.rdb", done ? job.scratch.path : "");
    done = done && fetch_snapshot(&job, dump) &&
           own_redis_of_dump(&job.copy, job.settings, job.scratch.path, problem) && keep_only_ours(&job) &&
           is_whole(&job) && for_each_page(&job, &job.copy.admin, count_ours) &&
           (job.keys || fail(problem, "no key starts with \"%s\". Check --prefix", job.copy_prefix)) &&
           end_sessions(&job) && save_labelled(&job) &&
           ((chmod(dump, S_IRUSR | S_IWUSR) == 0 && rename(dump, job.file) == 0) ||
            fail(problem, "cannot write %s: %s", job.file, strerror(errno)));
    free(dump);
    return job_end(&job, done, "Backed up");
}

static bool open_backup(struct job *job) {
    char *file = realpath(job->file, NULL);
    if (!file || access(file, R_OK) != 0) {
        fail(job->problem, "cannot read %s: %s", job->file, strerror(errno));
        free(file);
        return false;
    }
    bool opened = workspace_open(&job->scratch, P_tmpdir "/gatehold-restore", job->problem);
    char *dump = text_format("%s/dump.rdb", opened ? job->scratch.path : "");
    opened = opened && (symlink(file, dump) == 0 || fail(job->problem, "cannot write %s: %s", dump, strerror(errno))) &&
             own_redis_of_dump(&job->copy, job->settings, job->scratch.path, job->problem) &&
             admin_done(admin_redis(&job->copy.admin, job->problem, "SELECT 1"));
    free(dump);
    free(file);
    redisReply *label = opened ? admin_redis(&job->copy.admin, job->problem, "HGETALL " LABEL) : NULL;
    uint64_t format = answer_number(label, "format");
    job->copy_prefix = must(strdup(answer_text(label, "prefix")));
    return admin_done(label) &&
           (format == FORMAT || fail(job->problem, "%s was %s", job->file,
                                     format ? "made by a newer version of Gatehold" : "not made by `gatehold backup`"));
}

static bool is_stopped(struct job *job) {
    const char *channels = job->cluster.admin.address.channels;
    redisReply *listeners =
        admin_redis(&job->cluster.admin, job->problem, "PUBSUB NUMSUB %sall %sup", channels, channels);
    bool is_running = listeners && (listeners->element[1]->integer || listeners->element[3]->integer);
    return admin_done(listeners) &&
           (!is_running || fail(job->problem, "the cluster is running. Stop it first, or restore to another --dir"));
}

/* The mark is the backup's own label, so a Redis that is too old to read the backup refuses before anything is lost. */
static bool set_mark(struct job *job) {
    redisReply *label = admin_redis(&job->copy.admin, job->problem, "DUMP " LABEL);
    bool set = label && admin_done(admin_redis(&job->cluster.admin, job->problem, "RESTORE %s" MARK " 0 %b REPLACE",
                                               job->settings->prefix, label->str, (size_t)label->len));
    admin_done(label);
    return set && admin_done(admin_redis(&job->copy.admin, job->problem, "SELECT 0"));
}

static bool drop_ours(struct job *job, const redisReply *keys) {
    const char *prefix = job->settings->prefix;
    size_t count = 0;
    for (size_t i = 0; i < keys->elements; i++) {
        const redisReply *key = keys->element[i];
        if (!starts_with(key, prefix) || strcmp(key->str + strlen(prefix), MARK) == 0) continue;
        redisAppendCommand(job->cluster.admin.redis, "UNLINK %b", key->str, (size_t)key->len);
        count++;
    }
    return all_done(&job->cluster.admin, count, job->problem);
}

static bool copy_keys(struct job *job, const redisReply *keys) {
    struct admin *from = &job->copy.admin, *to = &job->cluster.admin;
    size_t skipped = strlen(job->copy_prefix), count = 0;
    bool going = true;
    for (size_t i = 0; i < keys->elements; i++) {
        redisAppendCommand(from->redis, "PEXPIRETIME %b", keys->element[i]->str, (size_t)keys->element[i]->len);
        redisAppendCommand(from->redis, "DUMP %b", keys->element[i]->str, (size_t)keys->element[i]->len);
    }
    for (size_t i = 0; going && i < keys->elements; i++) {
        const redisReply *key = keys->element[i];
        redisReply *expiry = admin_next_reply(from, job->problem);
        redisReply *value = expiry ? admin_next_reply(from, job->problem) : NULL;
        if (value && value->str) { /* Otherwise it has just expired. */
            redisAppendCommand(to->redis, "RESTORE %s%b %lld %b REPLACE ABSTTL", job->settings->prefix,
                               key->str + skipped, key->len - skipped, MAX(expiry->integer, 0), value->str,
                               (size_t)value->len);
            count++;
        }
        admin_done(expiry);
        going = admin_done(value);
    }
    return going && all_done(to, count, job->problem);
}

json_t *restore_run(const json_t *arguments, struct admin *admin, struct problem *problem) {
    struct job job = job_begin(arguments, admin, problem);
    struct admin *target = &job.cluster.admin;
    bool done =
        open_backup(&job) && own_redis_of_cluster(&job.cluster, job.settings, problem) && is_stopped(&job) &&
        for_each_page(&job, target, count_ours) &&
        (!job.keys || job.force ||
         fail(problem, "there is a cluster's data there. Restore to another --dir, or pass --force to replace it")) &&
        set_mark(&job) && for_each_page(&job, target, drop_ours) && for_each_page(&job, &job.copy.admin, copy_keys) &&
        admin_done(admin_redis(target, problem, "DEL %s" MARK, job.settings->prefix));
    return job_end(&job, done, "Restored");
}
