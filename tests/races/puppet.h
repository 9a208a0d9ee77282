/* tests/races/puppet.h: a client on the stage: the client library's own conversation, over a connection in memory. It
 * resumes as the library does, and remembers what it was told. */
#pragma once
#include "deploy/bots/belongings.h"
#include "proto/client/conversation.h"
#include "tests/races/stage.h"

enum { FATES_MAX = 64 };

struct puppet {
    struct stage *stage;
    struct conversation talk;
    struct connection connection;
    struct actor *gateway; /* NULL while it has no connection. */
    uint64_t reconnect_ms;
    bool has_ended, is_closing;
    Gh__Code end_code;
    uint32_t welcomes, disconnects;

    struct fate {
        uint64_t request;
        enum gh_event_kind kind; /* GH_WELCOME until it is known. */
        Gh__Code code;
    } fates[FATES_MAX];
    size_t fate_count;

    struct belongings belongings;
    struct buffer digests; /* Of its belongings, each time that it was told of them. */
    bool knows_belongings; /* Since the last Welcome. */
    Gh__TradeStage trade_stage;
    uint32_t trade_revision;
    struct puppet *next;
};

struct puppet *puppet_new(struct stage *stage, const Gh__Login *login);

/* NULL, and nothing is sent, unless it is playing. */
const struct fate *puppet_send(struct puppet *puppet, const ProtobufCMessage *request);

/* Its connection breaks, and what was on the way in either direction is lost. */
void puppet_drop(struct puppet *puppet);

/* For stage.c. The first is true if it moved some bytes, which is a step. */
bool puppets_step(struct stage *stage);
void puppets_lose_gateway(struct actor *gateway);
void puppets_free(struct stage *stage);
