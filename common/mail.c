#include "common/mail.h"

void mail_send(struct store *store, const char *to, json_t *letter) {
    struct arguments arguments = {0};
    argument_text(&arguments, to);
    argument_json(&arguments, letter);
    store->call(store, "mail", &arguments, NULL, NULL, 0);
    json_decref(letter);
}

void mail_answer(struct store *store, struct process_id from, const json_t *letter, json_t *answer) {
    const char *reply = letter_text(letter, "reply");
    if (*reply) {
        struct arguments arguments = {0};
        json_object_set_new(answer, "from", json_string(from.text));
        argument_text(&arguments, reply);
        argument_json(&arguments, answer);
        store->call(store, "reply", &arguments, NULL, NULL, 0);
    }
    json_decref(answer);
}

const char *letter_text(const json_t *letter, const char *name) {
    const char *text = json_string_value(json_object_get(letter, name));
    return text ? text : "";
}

uint64_t letter_number(const json_t *letter, const char *name) {
    return (uint64_t)json_integer_value(json_object_get(letter, name));
}
