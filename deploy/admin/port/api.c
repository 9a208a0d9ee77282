#include "deploy/admin/port/api.h"

#include "common/address.h"
#include "common/text.h"
#include "deploy/admin/port/metrics.h"

#include <sodium.h>

enum {
    OK = 200,
    BAD_REQUEST = 400,
    UNAUTHORIZED = 401,
    FORBIDDEN = 403,
    NOT_FOUND = 404,
    WRONG_METHOD = 405,
    REFUSED = 422,
    UNAVAILABLE = 503,
};

static int append_piece(const char *piece, size_t size, void *body) {
    buffer_append(body, piece, size);
    return 0;
}

/* Takes over the object. */
static void answer_json(struct api_answer *answer, int status, json_t *object) {
    answer->status = status;
    answer->type = "application/json";
    json_dump_callback(object, append_piece, &answer->body, JSON_COMPACT);
    buffer_append(&answer->body, "\n", 1);
    json_decref(object);
}

void api_refuse(struct api_answer *answer, int status, const char *message) {
    struct buffer text = {0};
    text_append_printable(&text, message);
    answer_json(answer, status, json_pack("{ss}", "error", (const char *)text.data));
    buffer_free(&text);
}

static bool is_listed(const char *list, const char *name) {
    for (size_t size; *(list += strspn(list, ", \t")); list += size) {
        size = strcspn(list, ", \t");
        if (size == strlen(name) && strncasecmp(list, name, size) == 0) return true;
    }
    return false;
}

/* The port is not looked at: tunnels and containers change it. */
static bool is_our_host(const struct settings *settings, const char *host) {
    char name[API_FIELD_MAX];
    bool is_bracketed = *host == '[';
    host += is_bracketed;
    snprintf(name, sizeof name, "%.*s", (int)strcspn(host, is_bracketed ? "]" : ":"), host);
    return address_is_valid(name) || is_listed("localhost", name) || is_listed(settings->admin_listen, name) ||
           is_listed(settings->admin_hosts, name);
}

static bool is_our_origin(const struct api_request *request) {
    const char *after_scheme = strstr(request->origin, "://");
    return !request->has_origin || (after_scheme && strcasecmp(after_scheme + strlen("://"), request->host) == 0);
}

static bool bears(const struct api_request *request, const char *token) {
    static const char scheme[] = "Bearer ";
    const char *given = request->authorization + strlen(scheme);
    return *token && strncasecmp(request->authorization, scheme, strlen(scheme)) == 0 &&
           strlen(given) == strlen(token) && sodium_memcmp(given, token, strlen(token)) == 0;
}

static void answer_file(const struct api *api, const char *path, struct api_answer *answer) {
    static const struct {
        const char *path, *name, *type;
    } files[] = {
        {"/", "index.html", "text/html; charset=utf-8"},
        {"/main.js", "main.js", "text/javascript; charset=utf-8"},
        {"/style.css", "style.css", "text/css; charset=utf-8"},
        {"/icon.svg", "icon.svg", "image/svg+xml"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (strcmp(path, files[i].path) != 0) continue;
        char *found = text_format("%s/%s", api->console, files[i].name);
        FILE *file = fopen(found, "re");
        free(found);
        if (!file) return api_refuse(answer, NOT_FOUND, "the console was not built. Build with -Dpages=true");
        for (size_t size; (size = fread(buffer_reserve(&answer->body, BUFSIZ), 1, BUFSIZ, file));)
            answer->body.size += size;
        fclose(file);
        answer->status = OK;
        answer->type = files[i].type;
        return;
    }
    api_refuse(answer, NOT_FOUND, "there is only the console at /, /metrics, /healthz and /api/COMMAND");
}

static void admit_command(struct api_request *request, const char *name, struct api_answer *answer) {
    struct problem problem;
    request->command = command_find(name, &problem);
    if (!request->command)
        api_refuse(answer, NOT_FOUND, problem.text);
    else if (!request->command->run || request->command->local)
        api_refuse(answer, NOT_FOUND, "that command works on a machine's files or terminal, and is not in the API");
    else if (!request->is_post)
        api_refuse(answer, WRONG_METHOD, "a command is a POST, with its arguments as a JSON object");
}

static void admit_bearer(const struct api *api, struct api_request *request, struct api_answer *answer) {
    const struct {
        const char *role, *token, *paths; /* No paths means all. */
    } roles[] = {
        {"api", api->token, NULL},
        {"shop", api->settings->shop_token, "/api/grant /api/revoke /api/inbox"},
        {"metrics", api->settings->metrics_token, "/metrics"},
    };
    bool is_known = false;
    for (size_t i = 0; i < COUNT_OF(roles) && !request->role; i++) {
        if (!bears(request, roles[i].token)) continue;
        is_known = true;
        if (!roles[i].paths || is_listed(roles[i].paths, request->path)) request->role = roles[i].role;
    }
    if (!is_known)
        api_refuse(answer, UNAUTHORIZED,
                   "send the token as \"Authorization: Bearer TOKEN\". It is in the link that "
                   "`gatehold up` prints, and in admin-token in the data folder");
    else if (!request->role)
        api_refuse(answer, FORBIDDEN, "this token is not good for that");
    else if (strcmp(request->path, "/metrics") != 0)
        admit_command(request, request->path + strlen("/api/"), answer);
}

void api_admit(const struct api *api, struct api_request *request, struct api_answer *answer) {
    if (!is_our_host(api->settings, request->host))
        api_refuse(answer, FORBIDDEN, "this host name is not in the admin-hosts setting");
    else if (!is_our_origin(request))
        api_refuse(answer, FORBIDDEN, "pages from other origins may not use the admin port");
    else if (strcmp(request->path, "/metrics") == 0 || strncmp(request->path, "/api/", strlen("/api/")) == 0)
        admit_bearer(api, request, answer);
    else if (!request->is_get)
        api_refuse(answer, WRONG_METHOD, "only GET");
    else if (strcmp(request->path, "/healthz") == 0)
        answer_json(answer, OK, json_object());
    else
        answer_file(api, request->path, answer);
}

static json_t *arguments_of(const struct api_request *request, struct problem *problem) {
    json_error_t error = {.text = "it is not an object"};
    const struct buffer *body = &request->body;
    json_t *given =
        body->size ? json_loadb((const char *)body->data, body->size, JSON_REJECT_DUPLICATES, &error) : json_object();
    json_t *arguments = NULL, *value;
    const char *name;
    bool is_flat = json_is_object(given) || fail(problem, "the body must be a JSON object of arguments. %s",
                                                 given ? "This is a list" : error.text);
    json_object_foreach (given, name, value) {
        if (json_is_null(value) || json_is_array(value) || json_is_object(value))
            is_flat = fail(problem, "\"%.100s\" must be a text, a number or a boolean, or be left out", name);
    }
    if (is_flat) arguments = command_arguments(request->command, given, problem);
    json_decref(given);
    return arguments;
}

static void run_command(const struct api *api, const struct api_request *request, struct api_answer *answer) {
    struct problem problem;
    struct admin admin;
    json_t *arguments = arguments_of(request, &problem), *result = NULL;
    if (!arguments) return api_refuse(answer, BAD_REQUEST, problem.text);
    char *by = text_format("%s %s", request->role, request->peer);
    bool is_open = admin_open(&admin, api->settings, &problem);
    admin.by = by;
    if (is_open) result = command_carry_out(request->command, arguments, &admin, &problem);
    if (result)
        answer_json(answer, OK, result);
    else
        api_refuse(answer, !is_open || admin.redis_failed ? UNAVAILABLE : REFUSED, problem.text);
    admin_close(&admin);
    json_decref(arguments);
    free(by);
}

void api_work(const struct api *api, const struct api_request *request, struct api_answer *answer) {
    if (request->command) return run_command(api, request, answer);
    answer->status = OK;
    answer->type = "text/plain; version=0.0.4; charset=utf-8";
    metrics_write(&answer->body, api->settings);
}
