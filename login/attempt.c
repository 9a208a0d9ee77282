#include "login/attempt.h"

#include "common/address.h"
#include "common/log.h"
#include "common/text.h"
#include "login/identity.h"
#include "login/likeness.h"

#include <sodium.h>
#include <utlist.h>

enum { TOKEN_HASH_BYTES = 20, MAP_NAME_MAX = 255, PASSWORD_MAX = 1024 };
#define GUEST_PREFIX "guest-"

struct attempt {
    struct attempt *prev, *next;
    struct holder *holder;
    uint32_t asker;
    uint64_t ticket;
    Gh__Login *login; /* NULL for a connection that was placed before. */
    char token_hash[TOKEN_HASH_BYTES * 2 + 1];
    struct address address; /* What limits count by. */
    struct proof *proof;    /* NULL for a token or a guest. */
};

/* What a login by password or JWT needs beyond that. */
struct proof {
    struct attempt *attempt;
    struct password_job job;
    struct name name;
    struct likeness likeness;
    char proved_hash[crypto_pwhash_STRBYTES];
    struct identity identity;
    struct problem problem;
};

static void wipe(ProtobufCBinaryData secret) {
    if (secret.len) sodium_memzero(secret.data, secret.len);
}

void attempt_free(struct attempt *attempt) {
    DL_DELETE(attempt->holder->attempts, attempt);
    attempt->holder->attempt_count--;
    if (attempt->login) {
        wipe(attempt->login->password);
        wipe(attempt->login->new_password);
        gh__login__free_unpacked(attempt->login, NULL);
    }
    free(attempt->proof);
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
    if (!answer_is(answer, "ok") && !answer_is(answer, "wait") && !answer_is(answer, "queued")) {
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
    Cluster__Standing standing = CLUSTER__STANDING__INIT;
    placed.ticket = attempt->ticket;
    standing.dbid = answer_number(answer, "queued_dbid");
    standing.number = answer_number(answer, "number");
    standing.place = (uint32_t)answer_number(answer, "place");
    if (standing.dbid) placed.standing = &standing;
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
    argument_number(&arguments, holder_token_s(attempt->holder));
    argument_bytes(&arguments, attempt->login->map.data, attempt->login->map.len);
    argument_number(&arguments, attempt->login->table_id);
    argument_text(&arguments, attempt->address.text);
    argument_number(&arguments, attempt->login->client_version);
    argument_number(&arguments, attempt->holder->settings->players_max);
    return arguments;
}

static const char *how(const struct attempt *attempt) {
    return attempt->login->upgrade ? "upgrade" : "login";
}

/* Those of a function that may make an account. */
static struct arguments naming_arguments(const struct attempt *attempt) {
    struct arguments arguments = login_arguments(attempt);
    argument_text(&arguments, how(attempt));
    argument_text(&arguments, attempt->proof->name.shown);
    argument_text(&arguments, attempt->proof->name.key);
    argument_text(&arguments, attempt->proof->likeness.text);
    return arguments;
}

static bool take_new_name(struct proof *proof, ProtobufCBinaryData text) {
    return name_parse(&proof->name, text.data, text.len, &proof->problem) &&
           likeness_of(proof->attempt->holder->likenesses, &proof->name, &proof->likeness, &proof->problem) &&
           (strncmp(proof->name.key, GUEST_PREFIX, strlen(GUEST_PREFIX)) != 0 ||
            fail(&proof->problem, "Names that start with \"" GUEST_PREFIX "\" are for guests."));
}

static struct proof *proof_of(struct password_job *job) {
    return CONTAINER_OF(job, struct proof, job);
}

/* False, and answered, unless the job came out right. A guess that was never checked is taken back. */
static bool is_proved(struct proof *proof, const char *guessed_account) {
    struct attempt *attempt = proof->attempt;
    if (proof->job.result == PASSWORD_RIGHT) return true;
    if (proof->job.result == PASSWORD_WRONG) {
        refuse(attempt, GH__CODE__CODE_BAD_CREDENTIALS,
               proof->job.work ? proof->problem.text : "Wrong name or password.");
        return false;
    }
    if (guessed_account) {
        struct arguments arguments = {0};
        argument_text(&arguments, attempt->address.text);
        argument_text(&arguments, guessed_account);
        call(attempt, "forgive_guess", &arguments, NULL);
    }
    refuse(attempt, GH__CODE__CODE_RETRY, "Too many logins are waiting. Try again in a moment.");
    return false;
}

/* With no `stored_hash`, it makes a new one. */
static void submit_password(struct proof *proof, ProtobufCBinaryData password, const char *stored_hash,
                            void (*done)(struct password_job *job)) {
    struct hasher *hasher = proof->attempt->holder->hasher;
    proof->job =
        (struct password_job){.password = password.data, .size = password.len, .is_new = !stored_hash, .done = done};
    if (stored_hash) snprintf(proof->job.hash, sizeof proof->job.hash, "%s", stored_hash);
    hasher->submit(hasher, &proof->job);
}

static void on_first_password_hashed(struct password_job *job) {
    struct proof *proof = proof_of(job);
    if (!is_proved(proof, NULL)) return;
    struct arguments arguments = naming_arguments(proof->attempt);
    argument_text(&arguments, job->hash);
    call(proof->attempt, "login_new", &arguments, on_placed);
}

static void on_may_register(void *context, uint64_t key, const redisReply *answer) {
    struct attempt *attempt = context;
    if (answer_is(answer, "prove"))
        submit_password(attempt->proof, attempt->login->password, NULL, on_first_password_hashed);
    else
        on_placed(attempt, key, answer);
}

static void on_password_done(struct password_job *job) {
    struct proof *proof = proof_of(job);
    struct attempt *attempt = proof->attempt;
    if (!is_proved(proof, proof->name.key)) return;
    if (!job->is_new) memcpy(proof->proved_hash, job->hash, sizeof job->hash);
    if (!job->is_new && attempt->login->new_password.len) {
        submit_password(proof, attempt->login->new_password, NULL, on_password_done);
        return;
    }
    struct arguments arguments = login_arguments(attempt);
    argument_text(&arguments, proof->name.key);
    argument_text(&arguments, proof->proved_hash);
    argument_text(&arguments, job->is_new ? job->hash : "");
    call(attempt, "login_password", &arguments, on_placed);
}

/* Off the loop. */
static void check_jwt(struct password_job *job) {
    struct proof *proof = proof_of(job);
    bool is_right = identity_prove(proof->attempt->holder->settings, job->password, job->size, time(NULL),
                                   &proof->identity, &proof->problem);
    job->result = is_right ? PASSWORD_RIGHT : PASSWORD_WRONG;
}

static void on_jwt_done(struct password_job *job) {
    struct proof *proof = proof_of(job);
    struct attempt *attempt = proof->attempt;
    if (!is_proved(proof, "")) return;
    bool client_chose = attempt->login->account.len > 0;
    if (!client_chose && !take_new_name(proof, bytes_of(proof->identity.name))) proof->name = (struct name){0};
    struct arguments arguments = naming_arguments(attempt);
    argument_text(&arguments, proof->identity.subject);
    argument_number(&arguments, client_chose);
    call(attempt, "login_subject", &arguments, on_placed);
}

static void on_may_guess(void *context, uint64_t key, const redisReply *answer) {
    struct attempt *attempt = context;
    struct proof *proof = attempt->proof;
    const Gh__Login *login = attempt->login;
    if (!answer_is(answer, "prove")) {
        on_placed(attempt, key, answer);
    } else if (login->jwt.len) {
        proof->job = (struct password_job){
            .password = login->jwt.data, .size = login->jwt.len, .work = check_jwt, .done = on_jwt_done};
        attempt->holder->hasher->submit(attempt->holder->hasher, &proof->job);
    } else {
        submit_password(proof, login->password, answer_text(answer, "password"), on_password_done);
    }
}

static void ask_to_guess(struct attempt *attempt, const char *account_key) {
    struct arguments arguments = login_arguments(attempt);
    argument_text(&arguments, how(attempt));
    argument_text(&arguments, account_key);
    call(attempt, "before_guess", &arguments, on_may_guess);
}

static void begin_with_jwt(struct attempt *attempt) {
    if (!*attempt->holder->settings->jwt_key)
        refuse(attempt, GH__CODE__CODE_NOT_ALLOWED, "This server takes no JWT.");
    else if (attempt->login->account.len && !take_new_name(attempt->proof, attempt->login->account))
        refuse(attempt, GH__CODE__CODE_BAD_NAME, attempt->proof->problem.text);
    else
        ask_to_guess(attempt, "");
}

static void begin_with_password(struct attempt *attempt) {
    const Gh__Login *login = attempt->login;
    struct proof *proof = attempt->proof;
    bool is_new = login->create || login->upgrade;
    if (is_new ? !take_new_name(proof, login->account)
               : !name_parse(&proof->name, login->account.data, login->account.len, &proof->problem)) {
        refuse(attempt, GH__CODE__CODE_BAD_NAME, proof->problem.text);
    } else if (!login->password.len || MAX(login->password.len, login->new_password.len) > PASSWORD_MAX) {
        refuse(attempt, GH__CODE__CODE_BAD_CREDENTIALS, "A password has 1 to 1,024 bytes.");
    } else if (!is_new) {
        ask_to_guess(attempt, proof->name.key);
    } else if (!attempt->holder->settings->registration) {
        refuse(attempt, GH__CODE__CODE_NOT_ALLOWED, "This server does not register accounts.");
    } else {
        struct arguments arguments = naming_arguments(attempt);
        argument_number(&arguments, attempt->holder->settings->registrations_per_hour);
        call(attempt, "before_new", &arguments, on_may_register);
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
    attempt->address = address_group(place->address);
    hash_token(attempt, login->token.len ? login->token : bytes_of(place->token));
    if (login->version != PROTOCOL_VERSION) {
        refuse(attempt, GH__CODE__CODE_WRONG_VERSION, "This server speaks version 1 of the protocol.");
    } else if (login->map.len > MAP_NAME_MAX || !text_is_valid(login->map.data, login->map.len)) {
        refuse(attempt, GH__CODE__CODE_NO_SUCH_MAP, "This game has no such map.");
    } else if (login->new_password.len &&
               (login->token.len || login->jwt.len || login->guest || login->create || login->upgrade)) {
        refuse(attempt, GH__CODE__CODE_MALFORMED, "new_password goes with account and password, and no other way in.");
    } else if (login->upgrade && !login->token.len) {
        refuse(attempt, GH__CODE__CODE_MALFORMED, "upgrade needs the guest's token.");
    } else if (login->upgrade || (!login->token.len && (login->jwt.len || !login->guest))) {
        attempt->proof = NEW(struct proof);
        attempt->proof->attempt = attempt;
        (login->jwt.len ? begin_with_jwt : begin_with_password)(attempt);
    } else if (!login->token.len && !attempt->holder->settings->guests) {
        refuse(attempt, GH__CODE__CODE_NOT_ALLOWED, "This server does not admit guests.");
    } else {
        struct arguments arguments = login_arguments(attempt);
        argument_number(&arguments, attempt->holder->settings->guests_per_hour);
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
