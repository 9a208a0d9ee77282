#include "deploy/cli/own_redis.h"

#include "deploy/supervisor/claim.h"
#include "deploy/supervisor/spawn.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

enum { POLL_MS = 10, OUTPUT_SHOWN = 300 };

bool fail_with_output(struct problem *problem, const char *what, int output) {
    char text[OUTPUT_SHOWN + 1] = "";
    off_t size = lseek(output, 0, SEEK_END), from = MAX(size - OUTPUT_SHOWN, 0);
    if (pread(output, text, OUTPUT_SHOWN, from) < 0) return fail(problem, "%s", what);
    const char *first = from ? strchrnul(text, '\n') : text;
    for (char *at = text; (at = strchr(at, '\n'));) *at = ' ';
    return fail(problem, "%s: %s", what, first + (*first == ' '));
}

/* Root works on another's cluster as that user, who could not open the files that root would make. */
static void take_owner(struct spawn *plan) {
    struct stat owned;
    char *data = text_format("%s/appendonlydir", plan->folder);
    if (geteuid() == 0 && (stat(data, &owned) == 0 || stat(plan->folder, &owned) == 0) &&
        fchown(plan->kept, owned.st_uid, owned.st_gid) == 0) {
        plan->user = owned.st_uid;
        plan->group = owned.st_gid;
    }
    free(data);
}

/* Loading takes as long as the data is large, so only Redis's end ends the wait. */
static bool start(struct own_redis *redis, bool durable, struct problem *problem) {
    int output = memfd_create("redis output", MFD_CLOEXEC);
    struct spawn plan = {NULL, redis->settings.dir, output, redis->lock};
    if (durable) take_owner(&plan);
    pid_t pid = spawn_redis(plan, durable, problem);
    while (pid > 0 && !admin_open(&redis->admin, &redis->settings, problem)) {
        admin_close(&redis->admin);
        uv_sleep(POLL_MS);
        if (waitpid(pid, NULL, WNOHANG) == 0) continue;
        fail_with_output(problem, durable ? "Redis could not start" : "this is not a whole backup", output);
        pid = -1;
    }
    close(output);
    redis->pid = MAX(pid, 0);
    if (redis->pid) redisSetTimeout(redis->admin.redis, (struct timeval){0});
    return redis->pid;
}

bool own_redis_of_cluster(struct own_redis *redis, const struct settings *settings, struct problem *problem) {
    *redis = (struct own_redis){.settings = *settings};
    if (admin_open(&redis->admin, &redis->settings, problem)) return true;
    if (*settings->redis) return false;
    admin_close(&redis->admin);
    int lock = claim_folder(settings->dir, problem);
    redis->lock = MAX(lock, 0);
    return lock >= 0 && start(redis, true, problem);
}

bool own_redis_of_dump(struct own_redis *redis, const struct settings *settings, char *folder,
                       struct problem *problem) {
    *redis = (struct own_redis){.settings = *settings};
    redis->settings.dir = folder;
    redis->settings.redis = "";
    return start(redis, false, problem);
}

void own_redis_stop(struct own_redis *redis) {
    admin_close(&redis->admin);
    if (redis->pid && kill(redis->pid, SIGTERM) == 0) waitpid(redis->pid, NULL, 0);
    if (redis->lock) close(redis->lock);
}
