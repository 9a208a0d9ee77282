/* Feeds batches to a gateway, a GameHolder and a shard that are linked, with one client playing. Whatever a peer says,
 * none of them may crash or leak. Redis is played by a few fixed answers.
 *
 * The input is a run of moves: a kind, a side of a link, a msg id, a size, and that many bytes. */
#include "gatehold.pb-c.h"
#include "tests/fuzz/harness.h"
#include "tests/races/cast.h"

#include <sodium.h>

enum move { MOVE_TICK, MOVE_ANSWER, MOVE_FRAME, MOVE_BATCH, MOVE_RELINK, MOVE_CLIENT, MOVE_STOP, MOVE_COUNT };
enum { SIDES = 4, CALLS_MAX = 4096, WARM_UP_TICKS = 8 };

struct call {
    store_answered *answered;
    void *context;
    uint64_t key;
};

struct rig {
    struct store store;
    struct call calls[CALLS_MAX];
    struct part parts[ROLE_COUNT];
    struct side {
        struct link link;
        struct part *owner;
        struct buffer sent; /* Each batch as a frame. */
    } sides[SIDES];         /* In pairs: the gateway's and the holder's, then the gateway's and the shard's. */
    struct connection connection;
    uint64_t now_ms;
};

static void call(struct store *store, const char *function UNUSED, struct arguments *arguments,
                 store_answered *answered, void *context, uint64_t key) {
    buffer_free(&arguments->encoded);
    arguments->count = 0;
    if (answered && store->waiting < CALLS_MAX)
        CONTAINER_OF(store, struct rig, store)->calls[store->waiting++] = (struct call){answered, context, key};
}

/* Every field that any function's success has. */
static void answer_calls(struct rig *rig, uint8_t choice) {
    static const char *const results[] = {"ok", "wait", "moved", "refused"};
    const char *texts[] = {"result",     results[choice % COUNT_OF(results)],
                           "dbid",       "1",
                           "session",    "1",
                           "connection", "1",
                           "epoch",      "1",
                           "shard",      "1",
                           "world",      "1",
                           "map",        "field",
                           "name",       "Mira",
                           "version",    "0",
                           "data",       "",
                           "verdicts",   "ssssssssssssssss"};
    redisReply fields[COUNT_OF(texts)], *listed[COUNT_OF(texts)];
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *(listed[i] = &fields[i]) = (redisReply){REDIS_REPLY_STRING, .str = (char *)texts[i], .len = strlen(texts[i])};
    const redisReply answer = {REDIS_REPLY_ARRAY, .elements = COUNT_OF(texts), .element = listed};
    for (size_t count = rig->store.waiting; count; count--) {
        struct call oldest = rig->calls[0];
        memmove(rig->calls, rig->calls + 1, --rig->store.waiting * sizeof oldest);
        oldest.answered(oldest.context, oldest.key, &answer);
    }
}

static bool transmit(struct link *link, const void *bytes, size_t size) {
    memcpy(frame_append(&CONTAINER_OF(link, struct side, link)->sent, 0, 0, size), bytes, size);
    return true;
}

static void receive(struct side *side, const uint8_t *bytes, size_t size) {
    struct span frames = link_receive(&side->link, bytes, size);
    for (struct frame frame; frame_take(&frames, UINT32_MAX, &frame) == FRAME_WHOLE;)
        side->owner->core->receive(side->owner->core, &side->link, &frame);
}

static void link_up(struct rig *rig, int index) {
    enum role server = index < 2 ? ROLE_LOGIN : ROLE_WORLD;
    struct side *side = &rig->sides[index];
    *side = (struct side){{.role = index % 2 ? ROLE_GATEWAY : server, .peer = 1, .self = 1, .transmit = transmit},
                          &rig->parts[index % 2 ? server : ROLE_GATEWAY]};
    side->owner->core->link_up(side->owner->core, &side->link);
}

static void link_down(struct side *side) {
    side->owner->core->link_down(side->owner->core, &side->link);
    link_free(&side->link);
    buffer_free(&side->sent);
}

static void relink(struct rig *rig, int index) {
    for (int each = index & ~1; each <= (index | 1); each++) {
        link_down(&rig->sides[each]);
        link_up(rig, each);
    }
}

static void tick(struct rig *rig) {
    rig->now_ms += TICK_MS;
    for (struct part *part = rig->parts; part < rig->parts + ROLE_COUNT; part++) {
        part->core->tick(part->core, rig->now_ms);
        if (part->before_sleep) part->before_sleep(part->core);
    }
    for (int index = 0; index < SIDES; index++) {
        struct side *side = &rig->sides[index];
        link_flush(&side->link);
        link_tick(&side->link);
        struct span sent = {side->sent.data, side->sent.size};
        for (struct frame batch; frame_take(&sent, UINT32_MAX, &batch) == FRAME_WHOLE;)
            receive(&rig->sides[index ^ 1], batch.body, batch.size);
        side->sent.size = 0;
        if (side->link.broken) relink(rig, index);
    }
}

static void ignore(struct connection *connection UNUSED) {}
static void ignore_reading(struct connection *connection UNUSED, bool reading UNUSED) {}

static void bring_client(struct rig *rig) {
    static const struct transport transport = {ignore, ignore_reading, ignore};
    struct buffer frame = {0};
    Gh__Login login = GH__LOGIN__INIT;
    login.version = PROTOCOL_VERSION;
    login.guest = true;
    frame_append_message(&frame, GH__ID__ID_LOGIN, 1, &login.base);
    tick(rig);
    rig->connection = (struct connection){&transport, .address = "127.0.0.1"};
    cast_accept(rig->parts[ROLE_GATEWAY].core, &rig->connection);
    session_receive(rig->connection.session, frame.data, frame.size);
    buffer_free(&frame);
    for (int i = 0; i < WARM_UP_TICKS; i++) {
        tick(rig);
        answer_calls(rig, 0);
    }
    if (!cast_entity_of(rig->parts[ROLE_WORLD].core, 1) || cast_is_placing(rig->parts[ROLE_GATEWAY].core)) abort();
}

static void play(struct rig *rig, enum move move, int index, uint8_t id, struct span bytes) {
    struct side *side = &rig->sides[index];
    switch (move) {
    case MOVE_TICK: tick(rig); break;
    case MOVE_ANSWER: answer_calls(rig, id); break;
    case MOVE_FRAME: memcpy(link_append(&side->link, id, bytes.size), bytes.data, bytes.size); break;
    case MOVE_BATCH: receive(side, bytes.data, bytes.size); break;
    case MOVE_RELINK: relink(rig, index); break;
    case MOVE_CLIENT:
        if (rig->connection.session) session_receive(rig->connection.session, bytes.data, bytes.size);
        break;
    default: rig->parts[index % ROLE_COUNT].core->stop(rig->parts[index % ROLE_COUNT].core);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct settings settings;
    if (!settings.game) {
        if (sodium_init() < 0) abort();
        settings_default(&settings);
        free(settings.game);
        settings.game = SOURCE_DIR "/tests/fuzz/field";
        settings.grace_s = settings.world_linger_s = 0;
    }
    struct rig *rig = NEW(struct rig);
    rig->store.call = call;
    rig->parts[ROLE_GATEWAY] = cast_gateway(&settings, &rig->store);
    rig->parts[ROLE_LOGIN] = cast_holder(&settings, &rig->store);
    rig->parts[ROLE_WORLD] = cast_shard(&settings, &rig->store, 1);
    for (int role = 0; role < ROLE_COUNT; role++) rig->parts[role].core->joined(rig->parts[role].core, 1);
    for (int index = 0; index < SIDES; index++) link_up(rig, index);
    bring_client(rig);

    struct span input = {data, size};
    for (const uint8_t *head, *bytes; (head = span_take(&input, 4)) && (bytes = span_take(&input, head[3]));)
        play(rig, head[0] % MOVE_COUNT, head[1] % SIDES, head[2], (struct span){bytes, head[3]});

    for (int index = 0; index < SIDES; index++) link_down(&rig->sides[index]);
    for (int role = 0; role < ROLE_COUNT; role++) rig->parts[role].free(rig->parts[role].core);
    buffer_free(&rig->connection.unsent);
    free(rig);
    return 0;
}
