#include "tests/races/cast.h"

#include "login/holder.h"
#include "world/shard/game.h"

/* Stands in for Argon2id with a hash that is done at once. */
static void hash_now(struct hasher *hasher UNUSED, struct password_job *job) {
    uint8_t digest[crypto_generichash_BYTES];
    char hash[sizeof job->hash] = "";
    crypto_generichash(digest, sizeof digest, job->password, job->size, NULL, 0);
    sodium_bin2hex(hash, sizeof hash, digest, sizeof digest);
    if (job->is_new) memcpy(job->hash, hash, sizeof hash);
    job->result = strcmp(job->hash, hash) == 0 ? PASSWORD_RIGHT : PASSWORD_WRONG;
    job->done(job);
}

static void free_holder(struct core *core) {
    holder_free(CONTAINER_OF(core, struct holder, core));
}

struct part cast_holder(const struct settings *settings, struct store *store) {
    static struct hasher hasher = {hash_now};
    return (struct part){&holder_new(settings, store, &hasher)->core, NULL, free_holder};
}

static struct shard *shard_of(struct core *core) {
    return CONTAINER_OF(core, struct shard, core);
}

static void settle_shard(struct core *core) {
    shard_settle(shard_of(core));
}

static void free_shard(struct core *core) {
    shard_free(shard_of(core));
}

struct part cast_shard(const struct settings *settings, struct store *store, uint64_t seed) {
    struct problem problem;
    struct game *game = game_load(settings->game, &problem);
    if (!game) fprintf(stderr, "%s\n", problem.text);
    return (struct part){&shard_new(settings, store, must(game), seed)->core, settle_shard, free_shard};
}

uint64_t cast_entity_of(struct core *shard, uint64_t dbid) {
    const struct player *player = shard_player_by_dbid(shard_of(shard), dbid);
    return player && player->entity ? player->entity->uid : 0;
}

bool cast_is_empty(struct core *shard) {
    return !shard_of(shard)->worlds && !shard_of(shard)->players.live && !shard_of(shard)->entities.live;
}

void cast_travel(struct core *shard, uint64_t dbid, const char *map) {
    player_travel(must(shard_player_by_dbid(shard_of(shard), dbid)), map, 0, NULL);
}
