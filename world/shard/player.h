/* world/shard/player.h: a character that this shard holds, with its queue and the connection that it is bound to, and
 * how the rules speak to it. presence.h says how one comes and goes. */
#pragma once
#include "common/link.h"
#include "common/queue.h"
#include "world/shard/commit.h"
#include "world/shard/view.h"

#include <uthash.h>

/* One gateway, as the shard sees it. */
struct gateway {
    struct gateway *prev, *next;
    struct link *link;
    uint32_t serial;       /* Tells this link from an earlier one to the same process. */
    struct buffer records; /* Of the OUTPUT being put together. */
};

enum binding_state { BINDING_NONE, BINDING_WAITING, BINDING_ATTACHING, BINDING_LIVE };

struct binding {
    enum binding_state state;
    struct gateway *gateway; /* NULL in BINDING_NONE. */
    uint64_t ticket;
    uint32_t connection, resumes;
    char *address, *token_hash;
    char *wished_map; /* NULL if the client will take the place that it gets. */
    uint32_t wished_table;
};

enum departure_kind {
    DEPARTURE_NONE,
    DEPARTURE_END,    /* The session ends. */
    DEPARTURE_TRAVEL, /* To another world. */
    DEPARTURE_STAY,   /* The shard is stopping; the session waits for another. */
    DEPARTURE_LOST,   /* What is in memory cannot be trusted: load it afresh, as after a crash. */
};

struct departure {
    enum departure_kind kind;
    bool begun, has_tile, ends_token;
    char *map; /* Of a journey. */
    uint32_t table;
    struct tile tile;
    Gh__Code code; /* What the client is told at the end of its session. */
    char *message;
    uint32_t seq;
    struct buffer carried;
};

struct player {
    /* What every tick reads comes first. */
    struct entity *entity; /* NULL until it is loaded, and again once it has begun to leave. */
    struct queue requests;
    struct buffer replies; /* Frames for the client, sent with the next output. */
    struct viewer viewer;
    uint32_t taken, told_taken;
    bool owes_ack;
    int32_t search_credit;
    uint32_t place_in_world;
    struct binding binding;
    struct departure departure;

    struct world *world;
    uint64_t handle; /* In the shard's `players`: what names this player across a wait. */
    uint64_t dbid, session;
    char *name;
    void *character; /* The game's; NULL until it is loaded. */
    struct persona *persona;
    const redisReply *loaded_from; /* The answer to `attach`, during game_player_enter(). */
    struct holding holding;
    bool is_calling, is_settling, has_settled;

    uint64_t away_until_ms, position_due_ms; /* Each is 0 unless the player is in that list of the shard's. */
    struct player *away_prev, *away_next, *moved_prev, *moved_next;
    UT_hash_handle by_dbid;
};

static inline bool player_is_connected(const struct player *player) {
    return player->binding.state == BINDING_LIVE;
}

/* A reply if `seq` is the request's, a push if it is 0. Dropped while no client is connected. */
void player_send(struct player *player, Gh__Id id, uint32_t seq, const ProtobufCMessage *message);
void player_refuse(struct player *player, uint32_t seq, Gh__Code code, const char *format, ...) PRINTF_LIKE(4);

/* As player_send(), but only once all that has changed in the character is stored. Whatever shows value goes this
 * way. A reply also makes its request count for Welcome.stored, and turns into RETRY if the write is refused. */
void player_confirm(struct player *player, Gh__Id id, uint32_t seq, const ProtobufCMessage *message);

/* Both take effect later in the tick, so the entity outlives the call; no further request is taken. The first wish to
 * leave counts. `tile` may be NULL, for wherever the game puts newcomers. */
void player_travel(struct player *player, const char *map, uint32_t table, const struct tile *tile);
void player_dismiss(struct player *player, Gh__Code code, const char *message);
