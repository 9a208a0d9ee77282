#include "world/game/value/record.h"

#include "common/log.h"
#include "world/game/play/scene.h"

#include <utlist.h>

enum { RECORD_KEPT_MS = 60000 };

struct opening {
    struct opening *prev, *next;
    struct record *record;
    void (*opened)(struct record *record, uint64_t key);
    uint64_t key;
};

static void save(struct holding *holding, struct buffer *data) {
    struct record *record = CONTAINER_OF(holding, struct record, holding);
    estate_write(&record->estate, NULL, data);
}

static void reload(struct holding *holding, const char *data, size_t size) {
    struct record *record = CONTAINER_OF(holding, struct record, holding);
    struct problem problem;
    record->is_sound = data && estate_read(&record->estate, NULL, record->game->content, data, size, &problem);
    if (data && !record->is_sound) log_error("%s is left as it is: %s", holding->key, problem.text);
}

static void on_read(void *context, uint64_t key UNUSED, const redisReply *answer) {
    struct opening *opening = context;
    struct record *record = opening->record;
    const redisReply *data = answer_field(answer, "data");
    uint64_t version = answer_number(answer, "version");
    /* This shard's own writes may have overtaken the answer. */
    if (commit_is_settled(&record->holding) && version >= record->holding.version) {
        record->holding.version = version;
        reload(&record->holding, data ? data->str : NULL, data ? data->len : 0);
    }
    record->readers--;
    record->used_ms = record->game->shard->now_ms;
    DL_DELETE(record->game->openings, opening);
    opening->opened(record, opening->key);
    free(opening);
}

void record_open(struct game *game, const char *name, void (*opened)(struct record *record, uint64_t key),
                 uint64_t key) {
    static const struct holding_type record_type = {save, reload};
    char *stored_key = text_format("record:%s", name);
    struct record *record = NULL;
    HASH_FIND_STR(game->records, stored_key, record);
    if (record) {
        free(stored_key);
    } else {
        record = NEW(struct record);
        *record = (struct record){
            {&record_type, stored_key}, {&record->holding}, game, uid_create(&game->record_handles, record)};
        HASH_ADD_KEYPTR(hh, game->records, stored_key, strlen(stored_key), record);
    }
    record->readers++;
    struct opening *opening = NEW(struct opening);
    *opening = (struct opening){.record = record, .opened = opened, .key = key};
    DL_APPEND(game->openings, opening);
    struct arguments arguments = {0};
    argument_text(&arguments, record->holding.key);
    game->shard->store->call(game->shard->store, "read_record", &arguments, on_read, opening, 0);
}

struct record *record_find(struct game *game, uint64_t handle) {
    struct record *record = uid_find(&game->record_handles, handle);
    if (!record || !record->is_sound) return NULL;
    record->used_ms = game->shard->now_ms;
    return record;
}

static void let_go(struct game *game, bool all) {
    for (struct record *record = game->records, *next = NULL; record; record = next) {
        next = record->hh.next;
        bool is_idle = !record->readers && commit_is_settled(&record->holding) &&
                       game->shard->now_ms - record->used_ms > RECORD_KEPT_MS;
        if (!all && !is_idle) continue;
        HASH_DEL(game->records, record); // NOLINT(clang-analyzer-unix.Malloc): the table goes with its last member.
        if (record->handle) uid_destroy(&game->record_handles, record->handle);
        estate_free(&record->estate);
        free(record->holding.key);
        free(record);
    }
}

void records_sweep(struct game *game) {
    let_go(game, false);
}

void records_free(struct game *game) {
    let_go(game, true);
    for (struct opening *opening; (opening = game->openings);) {
        game->openings = opening->next;
        free(opening);
    }
}
