#include "gateway/placement.h"

#include "common/log.h"
#include "gateway/line.h"

#include <sodium.h>
#include <utlist.h>

enum { LOGIN_SEQ = 1, LOGIN_PATIENCE_MS = 30000, PAUSE_MAX_MS = 500, TOKEN_BYTES = 24 };
#define TOKEN_ENCODING sodium_base64_VARIANT_URLSAFE_NO_PADDING

struct placement {
    struct buffer login; /* Kept until it has been placed once. */
    char token[sodium_base64_ENCODED_LEN(TOKEN_BYTES, TOKEN_ENCODING)];
    char *token_hash;
    Cluster__Route route; /* Its dbid is 0 until it has been placed once. */
    Cluster__Wish wish;
    uint32_t resumes, attempts;
    uint64_t next_attempt_ms, deadline_ms;
    bool was_welcomed;
};

uint64_t placement_session_id(const struct session *session) {
    return session->placement ? session->placement->route.session : 0;
}

static void set_state(struct session *session, enum session_state state) {
    struct gateway *gateway = session->gateway;
    if (session->state == SESSION_PLAYING)
        gateway->playing--;
    else if (session->state != SESSION_NEW)
        DL_DELETE2(gateway->unplaced, session, unplaced_prev, unplaced_next);
    session->state = state;
    if (state == SESSION_PLAYING)
        gateway->playing++;
    else if (state != SESSION_NEW)
        DL_APPEND2(gateway->unplaced, session, unplaced_prev, unplaced_next);
}

static void renew_ticket(struct session *session) {
    uid_destroy(&session->gateway->tickets, session->ticket);
    session->ticket = uid_create(&session->gateway->tickets, session);
}

static void ask_login(struct session *session) {
    struct placement *placement = session->placement;
    if (!(session->link = gateway_login_link(session->gateway))) return;
    Cluster__Place place = CLUSTER__PLACE__INIT;
    place.ticket = session->ticket;
    place.address = session->connection->address;
    if (placement->route.dbid) {
        place.route = &placement->route;
    } else {
        place.login = (ProtobufCBinaryData){placement->login.size, placement->login.data};
        place.token = placement->token;
    }
    link_send(session->link, CLUSTER__ID__ID_PLACE, &place.base);
}

/* The first attempt since a Welcome is made at once, and each further one after a longer pause. */
static void start_over(struct session *session) {
    struct placement *placement = session->placement;
    renew_ticket(session);
    if (session->state != SESSION_PLACING) set_state(session, SESSION_PLACING);
    session->link = NULL;
    placement->next_attempt_ms = session->gateway->now_ms + MIN(placement->attempts * TICK_MS, PAUSE_MAX_MS);
    if (!placement->attempts++) ask_login(session);
}

void placement_begin(struct session *session, const struct frame *login) {
    struct placement *placement = session->placement = NEW(struct placement);
    uint8_t secret[TOKEN_BYTES];
    session->gateway->io.random(secret, sizeof secret);
    sodium_bin2base64(placement->token, sizeof placement->token, secret, sizeof secret, TOKEN_ENCODING);
    buffer_append(&placement->login, login->body, login->size);
    placement->deadline_ms = session->gateway->now_ms + LOGIN_PATIENCE_MS;
    start_over(session);
}

static void join(struct session *session, const Cluster__Route *route) {
    struct placement *placement = session->placement;
    uint32_t connection = placement->route.connection ? placement->route.connection : route->connection;
    placement->route = (Cluster__Route)CLUSTER__ROUTE__INIT;
    placement->route.dbid = route->dbid;
    placement->route.session = route->session;
    placement->route.world = route->world;
    placement->route.connection = connection;
    if (!(session->link = gateway_shard_link(session->gateway, route->shard))) {
        start_over(session); /* The roster has yet to tell us of that shard. */
        return;
    }
    Cluster__Route ours = *route;
    ours.connection = connection;
    Cluster__Join message = CLUSTER__JOIN__INIT;
    message.ticket = session->ticket;
    message.route = &ours;
    message.wish = placement->wish.map ? &placement->wish : NULL;
    message.resumes = placement->resumes;
    message.address = session->connection->address;
    message.token_hash = placement->token_hash;
    link_send(session->link, CLUSTER__ID__ID_JOIN, &message.base);
    set_state(session, SESSION_JOINING);
}

static void forget_login(struct placement *placement) {
    if (placement->login.size) sodium_memzero(placement->login.data, placement->login.size);
    buffer_free(&placement->login);
}

static void on_placed(struct session *session, const void *message) {
    const Cluster__Placed *placed = message;
    struct placement *placement = session->placement;
    if (session->state != SESSION_PLACING) return;
    if (placed->standing && !placement->route.dbid) {
        session->link = NULL;
        line_join(session, placed->standing);
        return;
    }
    if (!placed->route || !placed->route->dbid) {
        start_over(session);
        return;
    }
    if (!placement->route.dbid) {
        line_leave(session, false);
        forget_login(placement);
        if (!placed->token_issued) placement->token[0] = 0;
        placement->token_hash = must(strdup(placed->token_hash));
        placement->resumes = placed->resumes;
        if (placed->wish) {
            cluster__wish__init(&placement->wish);
            placement->wish.map = must(strdup(placed->wish->map));
            placement->wish.table = placed->wish->table;
        }
    }
    join(session, placed->route);
}

static void on_joined(struct session *session, const void *message) {
    const Cluster__Joined *joined = message;
    struct placement *placement = session->placement;
    if (session->state != SESSION_JOINING || !joined->welcome) return;
    Gh__Welcome welcome = *joined->welcome;
    welcome.token = placement->token;
    if (session->is_voiding) welcome.voided = session->last_seq;
    uint32_t seq = placement->was_welcomed ? 0 : LOGIN_SEQ;
    gh__welcome__pack(&welcome,
                      session_frame(session, GH__ID__ID_WELCOME, seq, gh__welcome__get_packed_size(&welcome)));
    log_session(LOG_DEBUG, welcome.session_id, "%s plays on %s", session->connection->address,
                process_id(ROLE_WORLD, session->link->peer).text);

    session->gateway->logins += !placement->was_welcomed;
    sodium_memzero(placement->token, sizeof placement->token);
    free(placement->wish.map);
    placement->wish.map = NULL;
    placement->was_welcomed = true;
    placement->attempts = 0;
    placement->resumes = placement->route.connection;
    session->uid = welcome.uid;
    session->is_voiding = false;
    set_state(session, SESSION_PLAYING);
    session_forward(session);
}

static void on_released(struct session *session, const void *message) {
    const Cluster__Released *released = message;
    session_send_bytes(session, released->replies.data, released->replies.len);
    session_note_taken(session, released->taken);
    session_rewind(session, released->lost);
    if (released->route) {
        renew_ticket(session);
        join(session, released->route);
    } else {
        start_over(session);
    }
}

static void on_closed(struct session *session, const void *message) {
    const Cluster__Closed *closed = message;
    if (!closed->error) return;
    session_send_bytes(session, closed->replies.data, closed->replies.len);
    session->link = NULL; /* Whoever closes a ticket needs no Leave for it. */
    session_close(session, DROP_REFUSED, session->placement->was_welcomed ? closed->seq : LOGIN_SEQ,
                  closed->error->code, closed->error->message);
}

bool placement_receive(struct gateway *gateway, struct link *link, const struct frame *frame) {
    static const struct {
        const ProtobufCMessageDescriptor *type;
        size_t ticket_offset;
        void (*handle)(struct session *session, const void *message);
    } routes[] = {
        [CLUSTER__ID__ID_PLACED] = {&cluster__placed__descriptor, offsetof(Cluster__Placed, ticket), on_placed},
        [CLUSTER__ID__ID_JOINED] = {&cluster__joined__descriptor, offsetof(Cluster__Joined, ticket), on_joined},
        [CLUSTER__ID__ID_RELEASED] = {&cluster__released__descriptor, offsetof(Cluster__Released, ticket), on_released},
        [CLUSTER__ID__ID_CLOSED] = {&cluster__closed__descriptor, offsetof(Cluster__Closed, ticket), on_closed},
    };
    if (frame->id >= COUNT_OF(routes) || !routes[frame->id].type) return false;
    /* Not in an arena: a session's last replies can be large. */
    ProtobufCMessage *message = protobuf_c_message_unpack(routes[frame->id].type, NULL, frame->size, frame->body);
    if (!message) return false;
    uint64_t ticket;
    memcpy(&ticket, (char *)message + routes[frame->id].ticket_offset, sizeof ticket);
    struct session *session = session_of_ticket(gateway, link, ticket);
    if (session) routes[frame->id].handle(session, message);
    protobuf_c_message_free_unpacked(message, NULL);
    return true;
}

void placement_lose_link(struct session *session) {
    if (session->state == SESSION_PLAYING) session_rewind(session, true);
    start_over(session);
}

void placement_tick(struct session *session) {
    struct placement *placement = session->placement;
    uint64_t now_ms = session->gateway->now_ms;
    if (line_holds_back(session)) {
        placement->deadline_ms = now_ms + LOGIN_PATIENCE_MS;
    } else if (!placement->was_welcomed && now_ms > placement->deadline_ms) {
        session_close(session, DROP_REFUSED, LOGIN_SEQ, GH__CODE__CODE_RETRY,
                      "The server cannot take logins just now. Try again in a moment.");
    } else if (session->state == SESSION_PLACING &&
               (session->link ? !gateway_link_answers(session->link) : now_ms >= placement->next_attempt_ms)) {
        ask_login(session);
    }
}

void placement_end(struct session *session) {
    struct placement *placement = session->placement;
    if (session->link && session->state != SESSION_PLACING) {
        Cluster__Leave leave = CLUSTER__LEAVE__INIT;
        leave.ticket = session->ticket;
        leave.dbid = placement->route.dbid;
        leave.session = placement->route.session;
        leave.world = placement->route.world;
        link_send(session->link, CLUSTER__ID__ID_LEAVE, &leave.base);
    }
    /* Those whom a stopping gateway sends away have a few seconds to claim their places through another. */
    line_leave(session, session->gateway->core.state == PROCESS_READY);
    set_state(session, SESSION_NEW);
    forget_login(placement);
    free(placement->wish.map);
    free(placement->token_hash);
    free(placement);
}
