#include "proto/client/conversation.h"

#include "proto/client/owned.h"
#include "proto/fields.h"

enum { LOGIN_SEQ = 1, TICK_NUMBER_FIELD = 1, TICK_ACK_FIELD = 2 };

struct unanswered {
    uint64_t request;
    uint32_t seq, id;
};

static void tell(const struct conversation *talk, const struct gh_event *event) {
    if (talk->on_event) talk->on_event(talk->context, event);
}

void conversation_init(struct conversation *talk, const struct gh_client_options *options) {
    *talk = (struct conversation){.ticks = options->ticks,
                                  .on_event = options->on_event,
                                  .context = options->context,
                                  .client_version = options->login->client_version,
                                  .login = message_copy(&options->login->base),
                                  .view = {.on_event = options->on_event, .context = options->context}};
    const ProtobufCBinaryData token = talk->login->token;
    talk->token = allocated(strndup(token.len ? (const char *)token.data : "", token.len));
}

static void forget_login(struct conversation *talk) {
    if (talk->login && talk->login->password.len) explicit_bzero(talk->login->password.data, talk->login->password.len);
    message_free(talk->login);
    talk->login = NULL;
}

void conversation_free(struct conversation *talk) {
    talk->view.on_event = NULL;
    view_forget(&talk->view);
    forget_login(talk);
    message_free(talk->welcome);
    message_free(talk->farewell);
    free(talk->token);
    buffer_free(&talk->unanswered);
    buffer_free(&talk->in);
    buffer_free(&talk->out);
}

void conversation_begin(struct conversation *talk) {
    Gh__Login login = GH__LOGIN__INIT;
    if (talk->login)
        login = *talk->login;
    else
        login.token = bytes_of(talk->token);
    login.version = PROTOCOL_VERSION;
    login.client_version = talk->client_version;
    if (talk->welcome) login.resumes = talk->welcome->connection;
    talk->may_have_registered |= talk->login_unanswered && login.create;
    talk->login_unanswered = true;
    talk->earlier_requests += talk->seq;
    talk->seq = talk->taken = LOGIN_SEQ;
    frame_append_message(&talk->out, GH__ID__ID_LOGIN, LOGIN_SEQ, &login.base);
}

uint64_t conversation_send(struct conversation *talk, const ProtobufCMessage *request) {
    uint32_t id = gh_message_id(request->descriptor);
    size_t size = protobuf_c_message_get_packed_size(request);
    if (!talk->playing || !id || size > REQUEST_MAX || talk->out.size >= GH_UNSENT_MAX ||
        talk->unanswered.size >= GH_UNANSWERED_MAX * sizeof(struct unanswered))
        return 0;
    talk->seq++;
    const struct unanswered entry = {talk->earlier_requests + talk->seq, talk->seq, id};
    protobuf_c_message_pack(request, frame_append(&talk->out, id, talk->seq, size));
    if (id != GH__ID__ID_MOVE) buffer_append(&talk->unanswered, &entry, sizeof entry);
    talk->logging_out |= id == GH__ID__ID_LOGOUT;
    return entry.request;
}

void conversation_heartbeat(struct conversation *talk) {
    if (talk->playing || talk->is_queued) frame_append(&talk->out, GH__ID__ID_PING, talk->heartbeat = ++talk->seq, 0);
}

/* Returns the request's msg id, or 0 if it was not waiting. */
static uint32_t take_unanswered(struct conversation *talk, uint32_t seq) {
    struct unanswered *entries = (struct unanswered *)talk->unanswered.data;
    for (size_t i = 0, count = talk->unanswered.size / sizeof *entries; i < count; i++) {
        if (entries[i].seq != seq) continue;
        uint32_t id = entries[i].id;
        memmove(entries + i, entries + i + 1, (count - i - 1) * sizeof *entries);
        talk->unanswered.size -= sizeof *entries;
        return id;
    }
    return 0;
}

/* Takes out the requests up to `seq`, which will get no reply. While the connection lasts, its gateway repeats Pings.
 */
static struct buffer take_lost(struct conversation *talk, uint32_t seq) {
    struct unanswered *entries = (struct unanswered *)talk->unanswered.data;
    struct buffer lost = {0};
    size_t kept = 0;
    for (size_t i = 0; i < talk->unanswered.size / sizeof *entries; i++) {
        if (entries[i].seq > seq || (talk->playing && entries[i].id == GH__ID__ID_PING))
            entries[kept++] = entries[i];
        else
            buffer_append(&lost, &entries[i], sizeof *entries);
    }
    talk->unanswered.size = kept * sizeof *entries;
    return lost;
}

static void tell_fates(struct conversation *talk, struct buffer *lost, uint32_t stored, enum gh_event_kind otherwise) {
    const struct unanswered *entries = (const struct unanswered *)lost->data;
    for (size_t i = 0; i < lost->size / sizeof *entries; i++) {
        if (entries[i].id == GH__ID__ID_LOGOUT) talk->logging_out = false;
        tell(talk, &(struct gh_event){.kind = entries[i].seq <= stored ? GH_STORED : otherwise,
                                      .id = entries[i].id,
                                      .request = entries[i].request});
    }
    buffer_free(lost);
}

static void on_welcome(struct conversation *talk, Gh__Welcome *welcome) {
    struct buffer lost = take_lost(talk, talk->playing ? welcome->voided : UINT32_MAX);
    view_forget(&talk->view);
    message_free(talk->welcome);
    talk->welcome = welcome;
    if (*welcome->token) {
        free(talk->token);
        talk->token = allocated(strdup(welcome->token));
    }
    if (*talk->token) forget_login(talk);
    talk->playing = true;
    talk->login_unanswered = false;
    tell_fates(talk, &lost, welcome->stored, GH_VOIDED);
    tell(talk, &(struct gh_event){.kind = GH_WELCOME, .id = GH__ID__ID_WELCOME, .message = &welcome->base});
}

static enum verdict judge(struct conversation *talk, Gh__Code code, uint32_t seq) {
    if (code == GH__CODE__CODE_REPLACED || code == GH__CODE__CODE_KICKED || code == GH__CODE__CODE_BANNED ||
        code == GH__CODE__CODE_LOGGED_OUT)
        return VERDICT_END;
    if (talk->playing) return VERDICT_GO_ON;
    talk->login_unanswered = code == GH__CODE__CODE_TIMED_OUT;
    if (code == GH__CODE__CODE_RETRY || code == GH__CODE__CODE_TIMED_OUT) return VERDICT_RECONNECT;
    if (code == GH__CODE__CODE_FULL && !seq) return VERDICT_RECONNECT; /* The gateway is, and never read the Login. */
    if (code != GH__CODE__CODE_NAME_TAKEN || !talk->may_have_registered || !talk->login) return VERDICT_END;
    /* The name may be taken by our own attempt whose answer was lost. The password will tell. */
    talk->login->create = talk->may_have_registered = false;
    return VERDICT_RECONNECT;
}

static void keep_farewell(struct conversation *talk, const Gh__Error *error) {
    message_free(talk->farewell);
    talk->farewell = error ? message_copy(&error->base) : NULL;
}

static void on_message(struct conversation *talk, const struct frame *frame, const ProtobufCMessage *message) {
    struct gh_event event = {.kind = GH_PUSH, .id = frame->id, .message = message};
    bool is_refusal_of_login = false;
    talk->is_queued |= frame->id == GH__ID__ID_QUEUED;
    if (frame->id == GH__ID__ID_PONG && !talk->playing) return;
    if (message && frame->id == GH__ID__ID_ERROR) {
        const Gh__Error *error = (const Gh__Error *)message;
        event.code = error->code;
        event.reason = error->message;
        is_refusal_of_login = !talk->playing;
        talk->verdict = judge(talk, error->code, frame->seq);
        if (talk->verdict || !frame->seq) keep_farewell(talk, error);
    }
    if (frame->seq && talk->playing) {
        uint32_t asked = take_unanswered(talk, frame->seq);
        if (!asked && (frame->id == GH__ID__ID_PONG || frame->seq == talk->heartbeat || talk->verdict)) return;
        if (asked == GH__ID__ID_LOGOUT) talk->logging_out = false;
        event.kind = GH_REPLY;
        event.request = talk->earlier_requests + frame->seq;
    }
    if (!is_refusal_of_login) tell(talk, &event);
}

static void on_tick(struct conversation *talk, const struct frame *frame, uint32_t number, uint32_t ack,
                    const ProtobufCMessage *message) {
    if (ack > talk->taken) talk->taken = ack;
    tell(talk, &(struct gh_event){.kind = GH_TICK,
                                  .id = GH__ID__ID_TICK,
                                  .message = message,
                                  .tick = number,
                                  .request = talk->earlier_requests + talk->taken,
                                  .body = frame->body,
                                  .body_size = frame->size});
}

/* Steps over all fields but two. */
static bool skim_tick(struct conversation *talk, const struct frame *frame) {
    uint32_t number = 0, ack = 0;
    for (struct span body = {frame->body, frame->size}; body.size;) {
        struct field field;
        if (!field_take(&body, &field)) return false;
        if (field.number == TICK_NUMBER_FIELD) number = (uint32_t)field.value;
        if (field.number == TICK_ACK_FIELD) ack = (uint32_t)field.value;
    }
    on_tick(talk, frame, number, ack, NULL);
    return true;
}

/* False if the frame is malformed. */
static bool on_frame(struct conversation *talk, const struct frame *frame) {
    if (talk->farewell) keep_farewell(talk, NULL); /* The server went on, so that was no farewell. */
    if (frame->id == GH__ID__ID_TICK && talk->ticks == GH_SKIM_TICKS) return skim_tick(talk, frame);
    const ProtobufCMessageDescriptor *type = gh_message_type(frame->id);
    if (!type) {
        if (frame->seq) on_message(talk, frame, NULL); /* Its request is answered all the same. */
        return true;
    }
    ProtobufCMessage *message = protobuf_c_message_unpack(type, NULL, frame->size, frame->body);
    if (!message) return false;
    if (frame->id == GH__ID__ID_WELCOME) {
        on_welcome(talk, (Gh__Welcome *)message);
        return true;
    }
    if (frame->id == GH__ID__ID_TICK) {
        const Gh__Tick *tick = (const Gh__Tick *)message;
        if (talk->ticks == GH_KEEP_VIEW) view_apply(&talk->view, tick);
        on_tick(talk, frame, tick->number, tick->ack, message);
    } else {
        on_message(talk, frame, message);
    }
    message_free(message);
    return true;
}

void conversation_receive(struct conversation *talk, const uint8_t *bytes, size_t size) {
    bool continues = talk->in.size > 0;
    if (continues) buffer_append(&talk->in, bytes, size);
    struct span rest = continues ? (struct span){talk->in.data, talk->in.size} : (struct span){bytes, size};
    struct frame frame;
    for (enum frame_status status;
         !talk->verdict && (status = frame_take(&rest, SERVER_FRAME_MAX, &frame)) != FRAME_PARTIAL;)
        if (status == FRAME_TOO_LARGE || !on_frame(talk, &frame)) talk->verdict = VERDICT_RECONNECT;
    if (continues)
        buffer_consume(&talk->in, talk->in.size - rest.size);
    else
        buffer_append(&talk->in, rest.data, rest.size);
}

void conversation_break(struct conversation *talk, bool for_good, const char *cause) {
    talk->playing = talk->is_queued = false;
    talk->verdict = VERDICT_GO_ON;
    talk->heartbeat = 0;
    buffer_free(&talk->in);
    buffer_free(&talk->out);
    if (for_good) {
        struct buffer lost = take_lost(talk, UINT32_MAX);
        tell_fates(talk, &lost, 0, GH_UNKNOWN);
    }
    const Gh__Error *error = talk->farewell;
    tell(talk, &(struct gh_event){.kind = for_good ? GH_ENDED : GH_DISCONNECTED,
                                  .code = error ? error->code : GH__CODE__CODE_NONE,
                                  .reason = error ? error->message : cause});
    keep_farewell(talk, NULL);
}
