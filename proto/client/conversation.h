/* proto/client/conversation.h: a client's side of the protocol, over one connection after another: the Login, the
 * numbering of requests, what became of each, and the view. Bytes come in and events go out; it owns no socket and no
 * clock. */
#pragma once
#include "proto/client/view.h"
#include "proto/frame.h"

enum verdict { VERDICT_GO_ON, VERDICT_RECONNECT, VERDICT_END };

struct conversation {
    enum gh_ticks ticks;
    void (*on_event)(void *context, const struct gh_event *event);
    void *context;

    Gh__Login *login; /* Until the first Welcome brings a token. */
    Gh__Welcome *welcome;
    char *token;
    uint32_t client_version;
    struct view view;
    bool playing, is_queued, logging_out, may_have_registered, login_unanswered;

    uint64_t earlier_requests; /* A request's number is this plus its seq. */
    uint32_t seq, taken, heartbeat;
    struct buffer unanswered; /* Of struct unanswered, oldest first. Until a resume they are the lost connection's. */
    struct buffer in, out;    /* The start of a frame, and what is to be written. */

    enum verdict verdict; /* Once it is set, nothing more of this connection is read. */
    Gh__Error *farewell;  /* The Error that explains the end of this connection, if there was one. */
};

void conversation_init(struct conversation *talk, const struct gh_client_options *options);
void conversation_free(struct conversation *talk);

/* A connection is open: queues the Login. */
void conversation_begin(struct conversation *talk);
void conversation_receive(struct conversation *talk, const uint8_t *bytes, size_t size);
uint64_t conversation_send(struct conversation *talk, const ProtobufCMessage *request);

/* Queues a Ping whose Pong the caller never sees. */
void conversation_heartbeat(struct conversation *talk);

/* The connection is over, and tells the caller so. `cause` is used if the server gave none. */
void conversation_break(struct conversation *talk, bool for_good, const char *cause);
