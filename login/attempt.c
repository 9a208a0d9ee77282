#include "login/attempt.h"

#include "common/log.h"
#include "common/name.h"
#include "common/text.h"

#include <sodium.h>
#include <utlist.h>

enum { TOKEN_HASH_BYTES = 20, MAP_NAME_MAX = 255, PASSWORD_MAX = 1024, DAY_S = 86400 };
#define GUEST_PREFIX "guest-"

static const char wrong_credentials[] = "Wrong name or password.";

struct attempt {
    struct attempt *prev, *next;
    struct holder *holder;
    uint32_t asker;
    uint64_t ticket;
    Gh__Login *login; /* NULL for a connection that was placed before. */
    char token_hash[TOKEN_HASH_BYTES * 2 + 1];
    struct name name;
    struct password_job job;
};

void attempt_free(struct attempt *attempt) {
    DL_DELETE(attempt->holder->attempts, attempt);
    attempt->holder->attempt_count--;
    if (attempt->login) {
        if (attempt->login->password.len) sodium_memzero(attempt->login->password.data, attempt->login->password.len);
        gh__login__free_unpacked(attempt->login, NULL);
    }
    free(attempt);
}

static void refuse(struct attempt *attempt, Gh__Code code, const char *message) {
    Gh__Error error = GH__ERROR__INIT;
    error.code = code;
    error.message = (char *)message;
    Cluster__Closed closed = CLUSTER__CLOSED__INIT;
    closed.ticket = attempt->ticket;
    closed.error = &error;
    holder_answer(attempt->holder, attempt->asker, CLUSTER__ID__ID_CLOSED, &closed.base);
    attempt->holder->refused++;
    attempt_free(attempt);
}

static Cluster__Route route_of(const redisReply *answer) {
    Cluster__Route route = CLUSTER__ROUTE__INIT;
    route.dbid = answer_number(answer, "dbid");
    route.session = answer_number(answer, "session");
    route.connection = (uint32_t)answer_number(answer, "connection");
    route.epoch = answer_number(answer, "epoch");
    route.shard = (uint32_t)answer_number(answer, "shard");
    route.world = (uint32_t)answer_number(answer, "world");
    route.map = (char *)answer_text(answer, "map");
    route.table = (uint32_t)answer_number(answer, "table");
    return route;
}

static void on_placed(void *context, uint64_t key UNUSED, const redisReply *answer) {
    struct attempt *attempt = context;
    if (!answer_is(answer, "ok") && !answer_is(answer, "wait")) {
        const ProtobufCEnumValue *code =
            protobuf_c_enum_descriptor_get_value_by_name(&gh__code__descriptor, answer_text(answer, "code"));
        if (code)
            refuse(attempt, (Gh__Code)code->value, answer_text(answer, "message"));
        else
            refuse(attempt, GH__CODE__CODE_DAMAGED, "What is stored of this account cannot be read.");
        return;
    }
    Cluster__Route route = route_of(answer);
    Cluster__Wish wish = CLUSTER__WISH__INIT;
    Cluster__Placed placed = CLUSTER__PLACED__INIT;
    placed.ticket = attempt->ticket;
    if (route.dbid) {
        placed.route = &route;
        attempt->holder->placed++;
        log_session(LOG_DEBUG, route.session, "placed in world %u on %s", route.world,
                    process_id(ROLE_WORLD, route.shard).text);
    }
    if (route.dbid && attempt->login) {
        wish.map = (char *)answer_text(answer, "wish_map");
        wish.table = attempt->login->table_id;
        placed.wish = *wish.map ? &wish : NULL;
        placed.token_issued = !attempt->login->token.len;
        placed.token_hash = attempt->token_hash;
        placed.resumes = attempt->login->resumes;
    }
    holder_answer(attempt->holder, attempt->asker, CLUSTER__ID__ID_PLACED, &placed.base);
    attempt_free(attempt);
}

static void call(struct attempt *attempt, const char *function, struct arguments *arguments, store_answered *answered) {
    attempt->holder->store->call(attempt->holder->store, function, arguments, answered, attempt, 0);
}

/* The arguments that every login function starts with. */
static struct arguments login_arguments(const struct attempt *attempt) {
    struct arguments arguments = {0};
    argument_text(&arguments, attempt->token_hash);
    argument_number(&arguments, (uint64_t)attempt->holder->settings->token_days * DAY_S);
    argument_bytes(&arguments, attempt->login->map.data, attempt->login->map.len);
    argument_number(&arguments, attempt->login->table_id);
    return arguments;
}

static void on_password_done(struct password_job *job) {
    struct attempt *attempt = CONTAINER_OF(job, struct attempt, job);
    if (job->result == PASSWORD_BUSY) {
        refuse(attempt, GH__CODE__CODE_RETRY, "Too many logins are waiting. Try again in a moment.");
    } else if (job->result == PASSWORD_WRONG) {
        refuse(attempt, GH__CODE__CODE_BAD_CREDENTIALS, wrong_credentials);
    } else {
        struct arguments arguments = login_arguments(attempt);
        if (job->is_new) argument_text(&arguments, attempt->name.shown);
        argument_text(&arguments, attempt->name.key);
        argument_text(&arguments, job->hash);
        call(attempt, job->is_new ? "login_new" : "login_password", &arguments, on_placed);
    }
}

static void submit_password(struct attempt *attempt, const char *stored_hash) {
    attempt->job = (struct password_job){.password = attempt->login->password.data,
                                         .size = attempt->login->password.len,
                                         .is_new = !stored_hash,
                                         .done = on_password_done};
    if (stored_hash) snprintf(attempt->job.hash, sizeof attempt->job.hash, "%s", stored_hash);
    attempt->holder->hasher->submit(attempt->holder->hasher, &attempt->job);
}

static void on_stored_hash(void *context, uint64_t key UNUSED, const redisReply *answer) {
    submit_password(context, answer_text(answer, "password"));
}

static void begin_with_password(struct attempt *attempt) {
    const Gh__Login *login = attempt->login;
    struct problem problem;
    if (!name_parse(&attempt->name, login->account.data, login->account.len, &problem)) {
        refuse(attempt, GH__CODE__CODE_BAD_NAME, problem.text);
    } else if (!login->password.len || login->password.len > PASSWORD_MAX) {
        refuse(attempt, GH__CODE__CODE_BAD_CREDENTIALS, "A password has 1 to 1,024 bytes.");
    } else if (!login->create) {
        struct arguments arguments = {0};
        argument_text(&arguments, attempt->name.key);
        call(attempt, "password_of", &arguments, on_stored_hash);
    } else if (!attempt->holder->settings->registration) {
        refuse(attempt, GH__CODE__CODE_NOT_ALLOWED, "This server does not register accounts.");
    } else if (strncmp(attempt->name.key, GUEST_PREFIX, strlen(GUEST_PREFIX)) == 0) {
        refuse(attempt, GH__CODE__CODE_BAD_NAME, "Names that start with \"" GUEST_PREFIX "\" are for guests.");
    } else {
        submit_password(attempt, NULL);
    }
}

static void hash_token(struct attempt *attempt, ProtobufCBinaryData token) {
    uint8_t hash[TOKEN_HASH_BYTES];
    crypto_generichash(hash, sizeof hash, token.data, token.len, NULL, 0);
    sodium_bin2hex(attempt->token_hash, sizeof attempt->token_hash, hash, sizeof hash);
}

static void begin_login(struct attempt *attempt, const Cluster__Place *place) {
    const Gh__Login *login = attempt->login = gh__login__unpack(NULL, place->login.len, place->login.data);
    if (!login) {
        refuse(attempt, GH__CODE__CODE_MALFORMED, "That is not a valid Login.");
        return;
    }
    hash_token(attempt, login->token.len ? login->token : bytes_of(place->token));
    if (login->version != PROTOCOL_VERSION) {
        refuse(attempt, GH__CODE__CODE_WRONG_VERSION, "This server speaks version 1 of the protocol.");
    } else if (login->map.len > MAP_NAME_MAX || !text_is_valid(login->map.data, login->map.len)) {
        refuse(attempt, GH__CODE__CODE_NO_SUCH_MAP, "This game has no such map.");
    } else if (!login->token.len && !login->guest) {
        begin_with_password(attempt);
    } else if (!login->token.len && !attempt->holder->settings->guests) {
        refuse(attempt, GH__CODE__CODE_NOT_ALLOWED, "This server does not admit guests.");
    } else {
        struct arguments arguments = login_arguments(attempt);
        call(attempt, login->token.len ? "login_token" : "login_guest", &arguments, on_placed);
    }
}

void attempt_begin(struct holder *holder, const struct queue_item *item) {
    const Cluster__Place *place = arena_decode(&holder->arena, &cluster__place__descriptor, item->body, item->size);
    struct attempt *attempt = NEW(struct attempt);
    *attempt = (struct attempt){.holder = holder, .asker = item->seq, .ticket = item->session};
    DL_APPEND(holder->attempts, attempt);
    holder->attempt_count++;
    if (!place->route) {
        begin_login(attempt, place);
        return;
    }
    struct arguments arguments = {0};
    argument_number(&arguments, place->route->dbid);
    argument_number(&arguments, place->route->session);
    argument_number(&arguments, place->route->connection);
    call(attempt, "place_again", &arguments, on_placed);
}
