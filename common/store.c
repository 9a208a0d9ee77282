#include "common/store.h"

#include "common/functions.h"

/* Writes backwards from `end`, and returns the first digit. It is quicker than printf, and commits need many. */
static char *digits_before(char *end, uint64_t number) {
    do *--end = (char)('0' + number % 10);
    while (number /= 10);
    return end;
}

void argument_bytes(struct arguments *arguments, const void *bytes, size_t size) {
    char head[24] = {[22] = '\r', '\n'}, *first = digits_before(head + 22, size);
    *--first = '$';
    buffer_append(&arguments->encoded, first, (size_t)(head + sizeof head - first));
    buffer_append(&arguments->encoded, bytes, size);
    buffer_append(&arguments->encoded, "\r\n", 2);
    arguments->count++;
}

void argument_text(struct arguments *arguments, const char *text) {
    argument_bytes(arguments, text, strlen(text));
}

void argument_number(struct arguments *arguments, uint64_t number) {
    char digits[20], *first = digits_before(digits + sizeof digits, number);
    argument_bytes(arguments, first, (size_t)(digits + sizeof digits - first));
}

void argument_json(struct arguments *arguments, const json_t *json) {
    char *text = must(json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY));
    argument_text(arguments, text);
    free(text);
}

const redisReply *answer_field(const redisReply *answer, const char *name) {
    for (size_t i = 0; answer && answer->type == REDIS_REPLY_ARRAY && i + 1 < answer->elements; i += 2)
        if (answer->element[i]->str && strcmp(answer->element[i]->str, name) == 0) return answer->element[i + 1];
    return NULL;
}

const char *answer_text(const redisReply *answer, const char *name) {
    const redisReply *field = answer_field(answer, name);
    return field && field->str ? field->str : "";
}

uint64_t reply_number(const redisReply *reply) {
    if (!reply) return 0;
    return reply->str ? strtoull(reply->str, NULL, 10) : (uint64_t)reply->integer;
}

uint64_t answer_number(const redisReply *answer, const char *name) {
    return reply_number(answer_field(answer, name));
}

bool answer_is(const redisReply *answer, const char *result) {
    return strcmp(answer_text(answer, "result"), result) == 0;
}

/* Appends `head` and `tail` as one command, and empties both. */
static void format_command(struct buffer *command, struct arguments *head, struct arguments *tail) {
    buffer_printf(command, "*%u\r\n", head->count + tail->count);
    buffer_append(command, head->encoded.data, head->encoded.size);
    buffer_append(command, tail->encoded.data, tail->encoded.size);
    buffer_free(&head->encoded);
    buffer_free(&tail->encoded);
    tail->count = 0;
}

void store_format_load(struct buffer *command) {
    struct arguments head = {0}, source = {0};
    argument_text(&head, "FUNCTION");
    argument_text(&head, "LOAD");
    argument_bytes(&source, functions_source, sizeof functions_source);
    format_command(command, &head, &source);
}

void store_format_call(struct buffer *command, const char *prefix, const char *function, struct arguments *arguments) {
    struct arguments head = {0};
    char name[96];
    snprintf(name, sizeof name, "gh_%s_%s", FUNCTIONS_VERSION, function);
    argument_text(&head, "FCALL");
    argument_text(&head, name);
    argument_text(&head, "0");
    argument_text(&head, prefix);
    format_command(command, &head, arguments);
}
