#include "deploy/admin/accounts.h"

#include "common/mail.h"
#include "common/text.h"
#include "deploy/admin/history.h"
#include "deploy/admin/inbox.h"

#include <sodium.h>
#include <unistd.h>

enum { PASSWORD_MAX = 1024 };

/* The first line of standard input, without what editors put around it. The caller frees it. */
static char *read_line(void) {
    char line[2 * PASSWORD_MAX] = "";
    if (!fgets(line, sizeof line, stdin)) *line = 0;
    line[strcspn(line, "\r\n")] = 0;
    return must(strdup(text_after_mark(line)));
}

static char *read_unseen(const char *question) {
    const char *typed = getpass(question);
    return must(strdup(typed ? typed : ""));
}

bool password_prompt(json_t *arguments, struct admin *admin, struct problem *problem) {
    struct subject subject;
    if (!subject_find(&subject, admin, letter_text(arguments, "name"), problem)) return false;
    bool is_typed = isatty(STDIN_FILENO);
    char *password = is_typed ? read_unseen("New password: ") : read_line();
    char *again = is_typed ? read_unseen("Once more: ") : NULL;
    bool agree = !again || strcmp(password, again) == 0;
    json_object_set_new(arguments, "password", json_string_nocheck(password));
    free(password);
    free(again);
    return agree || fail(problem, "the two passwords differ. Nothing was changed");
}

static bool hash_password(char hash[crypto_pwhash_STRBYTES], const char *password, const struct settings *settings,
                          struct problem *problem) {
    if (!*password || strlen(password) > PASSWORD_MAX)
        return fail(problem, "a password has 1 to 1,024 bytes. Type it when asked, or pipe it in");
    return crypto_pwhash_str_alg(hash, password, strlen(password), settings->password_passes,
                                 settings->password_memory_kib * (size_t)1024, crypto_pwhash_ALG_ARGON2ID13) == 0 ||
           fail(problem, "there is not enough memory to hash the password. Lower password-memory-kib");
}

json_t *password_run(const json_t *arguments, struct admin *admin, struct problem *problem) {
    struct subject subject;
    char hash[crypto_pwhash_STRBYTES];
    if (!subject_find(&subject, admin, letter_text(arguments, "name"), problem) ||
        !hash_password(hash, letter_text(arguments, "password"), admin->settings, problem) ||
        !admin_done(subject_call(&subject, admin, "set_password", TEXTS(hash), problem)) ||
        !subject_evict_latest(&subject, admin, false, "Your password has been changed. Log in again.", problem))
        return NULL;
    return with_message(subject_result(&subject), "%s has a new password, and is logged out everywhere", subject.name);
}

/* The saved data is the game's own JSON. What is damaged is handed over all the same, as hex. */
static json_t *saved_data(const redisReply *data) {
    if (!data || !data->len) return json_null();
    json_t *parsed = json_loadb(data->str, data->len, JSON_ALLOW_NUL, NULL);
    if (parsed) return parsed;
    char *hex = NEW_ARRAY(char, 2 * data->len + 1);
    parsed = json_pack("{ss}", "hex", sodium_bin2hex(hex, 2 * data->len + 1, (const uint8_t *)data->str, data->len));
    free(hex);
    return parsed;
}

static json_t *read_account(const struct subject *subject, struct admin *admin, struct problem *problem) {
    redisReply *answer = subject_call(subject, admin, "read_account", TEXTS(NULL), problem);
    if (!answer) return NULL;
    const redisReply *stored = answer_field(answer, "characters");
    json_t *account = admin_row(answer_field(answer, "account")), *characters = json_array();
    json_object_del(account, "password");
    for (size_t i = 0; i < stored->elements; i++) {
        json_t *character = admin_row(stored->element[i]);
        json_object_set_new(character, "data", saved_data(answer_field(stored->element[i], "data")));
        json_array_append_new(characters, character);
    }
    admin_done(answer);
    return json_pack("{soso}", "account", account, "characters", characters);
}

json_t *export_run(const json_t *arguments, struct admin *admin, struct problem *problem) {
    struct subject subject;
    if (!subject_find(&subject, admin, letter_text(arguments, "name"), problem)) return NULL;
    json_t *result = read_account(&subject, admin, problem), *character;
    size_t index;
    json_array_foreach (json_object_get(result, "characters"), index, character) {
        const struct subject each = {letter_number(character, "dbid")};
        if (history_add_all(character, admin, each.dbid, problem) &&
            json_object_set_new(character, "orders", inbox_orders(&each, admin, "", problem)) == 0)
            continue;
        json_decref(result);
        return NULL;
    }
    if (result) admin_record(admin, "export", subject.dbid, "");
    return result;
}

bool delete_prompt(json_t *arguments, struct admin *admin, struct problem *problem) {
    struct subject subject, typed;
    struct problem unused;
    if (json_is_true(json_object_get(arguments, "yes")) || !isatty(STDIN_FILENO)) return true;
    if (!subject_find(&subject, admin, letter_text(arguments, "name"), problem)) return false;
    struct buffer name = {0};
    text_append_printable(&name, subject.name);
    fprintf(stderr, "This deletes %s and all that the account owns, for good.\nType the name to go on: ",
            (const char *)name.data);
    buffer_free(&name);
    char *line = read_line();
    bool agrees = subject_find(&typed, admin, line, &unused) && typed.dbid == subject.dbid;
    free(line);
    json_object_set_new(arguments, "yes", json_boolean(agrees));
    return agrees || fail(problem, "that is not the name. Nothing was deleted");
}

static bool sweep(const struct subject *subject, struct admin *admin, const char *function, struct problem *problem) {
    char cursor[48] = "0";
    do {
        redisReply *answer = subject_call(subject, admin, function, TEXTS(cursor), problem);
        snprintf(cursor, sizeof cursor, "%s", answer_text(answer, "cursor"));
        if (!admin_done(answer)) return false;
    } while (strcmp(cursor, "0") != 0);
    return true;
}

json_t *delete_run(const json_t *arguments, struct admin *admin, struct problem *problem) {
    static const char farewell[] = "This account has been deleted.";
    struct subject subject;
    struct name name = {0};
    if (!subject_find(&subject, admin, letter_text(arguments, "name"), problem)) return NULL;
    if (!json_is_true(json_object_get(arguments, "yes"))) {
        fail(problem, "deleting %s cannot be undone. To go on, say so with --yes (in the API, \"yes\": true)",
             subject.name);
        return NULL;
    }
    name_parse(&name, (const uint8_t *)subject.name, strlen(subject.name), problem);
    if (!admin_done(subject_call(&subject, admin, "ban", TEXTS("", farewell), problem)) ||
        !subject_evict_latest(&subject, admin, true, farewell, problem) ||
        !sweep(&subject, admin, "forget_keys", problem) || !sweep(&subject, admin, "forget_events", problem) ||
        !admin_done(subject_call(&subject, admin, "delete_account", TEXTS(name.key), problem)))
        return NULL;
    return with_message(subject_result(&subject), "Deleted %s", subject.name);
}
