/* deploy/bots/play.h: the play workload's state. play.c hears and counts; errands.c decides what to do.
 * The bots know no particular game: they learn it from its Catalogue and from what they see. */
#pragma once
#include "deploy/bots/belongings.h"
#include "deploy/bots/sight.h"

enum errand { ERRAND_HUNT, ERRAND_VISIT, ERRAND_TRADE, ERRAND_TIDY, ERRAND_TRAVEL, ERRAND_RELOG, ERRAND_COUNT };

struct adventurer {
    struct sight sight;
    struct belongings belongings;
    uint32_t level;
    bool is_dead, is_hurt, knows_belongings;

    enum errand errand;
    uint32_t turns_left, turns_there; /* The second counts what it has asked since it reached its target. */
    uint64_t target, shunned;         /* UIDs. What refused it is shunned for a while. */
    Gh__Greeting *greeting;
    struct {
        Gh__TradeStage stage;
        uint32_t revision;
        bool has_offered, accepts;
    } trade;

    uint64_t request, request_us; /* It waits for one reply at a time. */
    uint32_t request_id;
    uint32_t catalogue_part; /* The last that it asked for. */
};

/* What bots know of each other, packed so that looking through all of them is quick. */
struct whereabouts {
    struct thing thing;
    uint32_t world;
};

/* A portal that some bot has seen. */
struct landmark {
    char *map;
    uint16_t x, y;
};

struct play {
    Gh__Catalogue *catalogue; /* NULL until the bots, between them, have been told every part. */
    struct buffer catalogue_bytes;
    uint32_t catalogue_parts;
    struct whereabouts *whereabouts;
    struct buffer landmarks;
    struct latency confirmed;
    uint64_t done[GH__ID__ID_CATALOGUE]; /* Requests that succeeded, by msg id. */
    uint64_t trades, journeys, relogs, deaths;
};

#define ASK(bot, Type, type, ...) play_ask(bot, &(Type){PROTOBUF_C_MESSAGE_INIT(&type##__descriptor), __VA_ARGS__}.base)
void play_ask(struct bot *bot, const ProtobufCMessage *request);

/* One turn of a bot that waits for no reply. */
void errands_act(struct bot *bot);
void errands_begin(struct adventurer *self, enum errand errand, uint64_t target);
