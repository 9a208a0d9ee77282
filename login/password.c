#include "login/password.h"

#include <utlist.h>

/* Fewer than libuv's four threads, so that a name look-up never waits behind hashes. */
enum { WORKERS_MAX = 3, WAITING_MAX = 2048 };

struct worker {
    uv_work_t work;
    struct pool *pool;
    struct password_job *job; /* NULL while it is free. */
};

struct pool {
    struct hasher hasher;
    uv_loop_t *loop;
    const struct settings *settings;
    struct worker workers[WORKERS_MAX];
    unsigned worker_count, waiting_count;
    struct password_job *waiting;
    bool is_stopped;
};

static void work(uv_work_t *request) {
    const struct worker *worker = request->data;
    const struct settings *settings = worker->pool->settings;
    struct password_job *job = worker->job;
    const char *password = (const char *)job->password;
    if (job->work) {
        job->work(job);
    } else if (!job->is_new && *job->hash) {
        job->result = crypto_pwhash_str_verify(job->hash, password, job->size) == 0 ? PASSWORD_RIGHT : PASSWORD_WRONG;
    } else if (crypto_pwhash_str_alg(job->hash, password, job->size, settings->password_passes,
                                     settings->password_memory_kib * (size_t)1024, crypto_pwhash_ALG_ARGON2ID13) != 0) {
        job->result = PASSWORD_BUSY;
    } else {
        job->result = job->is_new ? PASSWORD_RIGHT : PASSWORD_WRONG;
    }
}

static void start_waiting(struct pool *pool);

static void on_worked(uv_work_t *request, int status UNUSED) {
    struct worker *worker = request->data;
    struct password_job *job = worker->job;
    worker->job = NULL;
    if (worker->pool->is_stopped) return;
    job->done(job);
    start_waiting(worker->pool);
}

static void start_waiting(struct pool *pool) {
    for (struct worker *worker = pool->workers; pool->waiting && worker < pool->workers + pool->worker_count;
         worker++) {
        if (worker->job) continue;
        *worker = (struct worker){.work.data = worker, .pool = pool, .job = pool->waiting};
        DL_DELETE(pool->waiting, worker->job);
        pool->waiting_count--;
        uv_queue_work(pool->loop, &worker->work, work, on_worked);
    }
}

static void submit(struct hasher *hasher, struct password_job *job) {
    struct pool *pool = CONTAINER_OF(hasher, struct pool, hasher);
    if (pool->waiting_count == WAITING_MAX) {
        job->result = PASSWORD_BUSY;
        job->done(job);
        return;
    }
    DL_APPEND(pool->waiting, job);
    pool->waiting_count++;
    start_waiting(pool);
}

struct hasher *hasher_open(uv_loop_t *loop, const struct settings *settings) {
    struct pool *pool = NEW(struct pool);
    unsigned spare_cores = MAX(uv_available_parallelism(), 2U) - 1;
    *pool = (struct pool){
        .hasher.submit = submit, .loop = loop, .settings = settings, .worker_count = MIN(spare_cores, WORKERS_MAX)};
    return &pool->hasher;
}

void hasher_stop(struct hasher *hasher) {
    CONTAINER_OF(hasher, struct pool, hasher)->is_stopped = true;
}

void hasher_free(struct hasher *hasher) {
    free(CONTAINER_OF(hasher, struct pool, hasher));
}
