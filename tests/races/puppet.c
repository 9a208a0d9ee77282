#include "tests/races/puppet.h"

#include "tests/support/suite.h"

#include <utlist.h>

enum { RECONNECT_MS = 100 };

static void note_fate(struct puppet *puppet, const struct gh_event *event) {
    for (struct fate *fate = puppet->fates; fate < puppet->fates + puppet->fate_count; fate++) {
        if (fate->request != event->request) continue;
        if (fate->kind != GH_WELCOME && event->code != GH__CODE__CODE_LOGGED_OUT)
            ck_abort_msg("a request had two fates");
        *fate = (struct fate){event->request, event->kind, event->code};
    }
}

static void on_event(void *context, const struct gh_event *event) {
    struct puppet *puppet = context;
    const Gh__Character *character = gh_event_message(event, &gh__character__descriptor);
    const Gh__Trade *trade = gh_event_message(event, &gh__trade__descriptor);
    if (character) {
        belongings_apply(&puppet->belongings, character);
        buffer_append(&puppet->digests, &puppet->belongings.digest, sizeof puppet->belongings.digest);
        puppet->knows_belongings |= character->whole;
    } else if (trade) {
        puppet->trade_stage = trade->stage;
        puppet->trade_revision = trade->revision;
    } else if (event->kind == GH_WELCOME) {
        puppet->welcomes++;
        puppet->knows_belongings = false;
    } else if (event->kind == GH_ENDED) {
        puppet->has_ended = true;
        puppet->end_code = event->code;
    } else if (event->request && event->kind != GH_TICK) {
        note_fate(puppet, event);
    }
}

struct puppet *puppet_new(struct stage *stage, const Gh__Login *login) {
    struct puppet *puppet = NEW(struct puppet);
    puppet->stage = stage;
    conversation_init(&puppet->talk,
                      &(struct gh_client_options){.login = login, .context = puppet, .on_event = on_event});
    LL_APPEND(stage->puppets, puppet);
    return puppet;
}

const struct fate *puppet_send(struct puppet *puppet, const ProtobufCMessage *request) {
    uint64_t number = conversation_send(&puppet->talk, request);
    if (!number) return NULL;
    if (puppet->fate_count == FATES_MAX) abort();
    puppet->fates[puppet->fate_count] = (struct fate){number};
    return &puppet->fates[puppet->fate_count++];
}

static void on_write(struct connection *connection UNUSED) {}
static void on_set_reading(struct connection *connection UNUSED, bool reading UNUSED) {}

static void on_close(struct connection *connection) {
    CONTAINER_OF(connection, struct puppet, connection)->is_closing = true;
}

void puppet_drop(struct puppet *puppet) {
    if (!puppet->gateway) return;
    if (puppet->connection.session) session_drop(puppet->connection.session);
    buffer_free(&puppet->connection.unsent);
    puppet->gateway = NULL;
    puppet->disconnects++;
    puppet->reconnect_ms = puppet->stage->now_ms + RECONNECT_MS;
    conversation_break(&puppet->talk, puppet->talk.verdict == VERDICT_END || puppet->talk.logging_out, "it broke");
}

/* Each attempt goes to the next gateway. */
static void reconnect(struct puppet *puppet) {
    static const struct transport transport = {on_write, on_set_reading, on_close};
    struct stage *stage = puppet->stage;
    struct actor *ready[ACTORS_MAX];
    size_t count = 0;
    for (struct actor *actor = stage->actors; actor < stage->actors + stage->actor_count; actor++)
        if (actor->role == ROLE_GATEWAY && actor_runs(actor) && actor->part.core->state == PROCESS_READY)
            ready[count++] = actor;
    if (!count) return;
    puppet->gateway = ready[puppet->disconnects % count];
    puppet->connection = (struct connection){&transport, .address = "127.0.0.1"};
    puppet->is_closing = false;
    cast_accept(puppet->gateway->part.core, &puppet->connection);
    conversation_begin(&puppet->talk);
}

static bool exchange(struct puppet *puppet) {
    struct buffer *in = &puppet->connection.unsent, *out = &puppet->talk.out;
    if (in->size) {
        conversation_receive(&puppet->talk, in->data, in->size);
        in->size = 0;
    } else if (puppet->is_closing || puppet->talk.verdict) {
        puppet_drop(puppet);
    } else if (out->size) {
        session_receive(puppet->connection.session, out->data, out->size);
        out->size = 0;
        actor_flush(puppet->gateway);
    } else {
        return false;
    }
    puppet->stage->steps++;
    return true;
}

bool puppets_step(struct stage *stage) {
    for (struct puppet *puppet = stage->puppets; puppet; puppet = puppet->next) {
        if (!puppet->gateway && !puppet->has_ended && puppet->reconnect_ms <= stage->now_ms) reconnect(puppet);
        if (puppet->gateway && actor_runs(puppet->gateway) && exchange(puppet)) return true;
    }
    return false;
}

void puppets_lose_gateway(struct actor *gateway) {
    for (struct puppet *puppet = gateway->stage->puppets; puppet; puppet = puppet->next)
        if (puppet->gateway == gateway) puppet_drop(puppet);
}

void puppets_free(struct stage *stage) {
    for (struct puppet *puppet; (puppet = stage->puppets); free(puppet)) {
        stage->puppets = puppet->next;
        conversation_free(&puppet->talk);
        belongings_free(&puppet->belongings);
        buffer_free(&puppet->digests);
    }
}
