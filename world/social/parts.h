/* world/social/parts.h: what the files of this folder share. */
#pragma once
#include "world/social/social.h"

/* Lets something happen `burst` times at once, and then once every `every_ms`. Zeroed, it is full. */
struct allowance {
    uint64_t full_at_ms;
};

static inline bool allowance_take(struct allowance *allowance, uint64_t now_ms, uint32_t every_ms, uint32_t burst) {
    uint64_t full_at_ms = MAX(allowance->full_at_ms, now_ms) + every_ms;
    if (full_at_ms > now_ms + (uint64_t)every_ms * burst) return false;
    allowance->full_at_ms = full_at_ms;
    return true;
}

/* The social side of a player that has an entity. */
struct persona {
    struct player *player;
    struct allowance allowance;
    uint64_t muted_until_ms;
    bool mute_came_by_letter; /* Then it is newer than any that an answer may bring. */
    uint32_t calls, calls_waiting;
    json_t *party;               /* As social.lua writes it; NULL for none. */
    uint64_t party_stamp;        /* Orders the copies that letters and answers bring. */
    struct persona *prev, *next; /* In `to_refresh`, if `prev` is set. */
};

struct social {
    struct noise *noise;        /* chat.c */
    struct persona *to_refresh; /* Newcomers first, then party members in turn. */
    uint64_t upkeep_due_ms;
    uint32_t announcements_waiting;
    bool is_refreshing;
};

/* Each of these two has refused the request if it fails. `name` may be NULL. */
bool social_may_act(const struct request *request);
void social_call(const struct request *request, const char *action, const ProtobufCBinaryData *name,
                 ProtobufCBinaryData text);

/* Makes sure that what Redis has of the player is read again before long, as a letter may be lost. */
void social_watch(struct persona *persona);

enum request_result chat_on_say(const struct request *request);
void chat_deliver(struct shard *shard, json_t *letter);
void chat_announce_here(struct shard *shard, json_t *letter);
void chat_forget_noise(struct social *social, uint64_t now_ms);

enum request_result party_on_invite(const struct request *request);
enum request_result party_on_accept(const struct request *request);
enum request_result party_on_leave(const struct request *request);
enum request_result party_on_kick(const struct request *request);
enum request_result party_on_promote(const struct request *request);
void party_deliver_news(struct shard *shard, json_t *letter);
void party_deliver_invitation(struct shard *shard, json_t *letter);

/* Takes the "party" and "stamp" of a letter or an answer, unless a later copy is here. True if the party changed. */
bool party_adopt(struct persona *persona, json_t *news);
void party_tell(struct player *player, uint32_t seq);
