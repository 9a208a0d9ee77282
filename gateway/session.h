/* gateway/session.h: one client's connection, from its side: frames in, the requests held for it, and the end.
 *
 *   NEW --Login--> PLACING --> JOINING --Welcome--> PLAYING       (placement.h)
 *                     ^-----------'--------------------'  a portal, a drain, a crash
 *
 * `inbound` holds, in this order: requests sent on but not yet taken by the world, requests not yet sent on, and the
 * start of the next. They stay until the world takes them, so they can be sent again after a move. With a queue's
 * worth of them the socket is no longer read. */
#pragma once
#include "gatehold.pb-c.h"
#include "gateway/gateway.h"
#include "gateway/transport.h"

enum session_state { SESSION_NEW, SESSION_PLACING, SESSION_JOINING, SESSION_PLAYING };

struct session {
    struct connection *connection;
    struct gateway *gateway;
    struct link *link; /* To the login process while PLACING, to the shard after that; NULL between attempts. */
    uint64_t ticket, uid;
    enum session_state state;
    uint32_t last_seq, sent_seq;
    struct buffer inbound;
    uint32_t sent_size, sent_count, held_size, held_count; /* What is held includes what was sent on. */
    uint64_t heard_ms;
    bool is_paused;
    bool is_voiding; /* Its world was lost. Until the next Welcome, only what is safe to repeat is held. */

    struct placement *placement; /* From its Login on. */
    struct waiter *waiter;       /* While it is in the login queue (line.h). */
    struct session **outbox;     /* The list that it waits in to be written to, if any (outbox.h). */
    struct session *prev, *next, *unplaced_prev, *unplaced_next, *outbox_prev, *outbox_next;
};

/* Both are for answers, which leave first. The first gives room for the body of one frame. */
uint8_t *session_frame(struct session *session, uint32_t id, uint32_t seq, size_t size);
void session_send_bytes(struct session *session, const uint8_t *frames, size_t size);

/* The world has taken every request up to `seq`. */
void session_note_taken(struct session *session, uint32_t seq);

/* Sends on as many of the held requests as the window allows, if the session is playing. */
void session_forward(struct session *session);

/* Nothing that was sent on counts as sent any more. If the world was `lost`, only pings and moves are kept: whether
 * the others took effect is for Welcome.stored to say. */
void session_rewind(struct session *session, bool lost);

/* For a session that no world has yet. */
void session_answer_pings(struct session *session, uint32_t most);

/* These may free the session. */
void session_check_silence(struct session *session, uint64_t excused_ms);
void session_close(struct session *session, enum drop why, uint32_t seq, Gh__Code code, const char *message);
