/* deploy/admin/port/api.h: what the admin port answers, and to whom (docs/admin.md). It knows no socket.
 *
 * Only a token in a header gives any right, and no answer allows another origin, so another site's page can neither
 * act nor read. Host and Origin are checked as well, against a name that is made to point at this machine. */
#pragma once
#include "deploy/cli/command.h"

enum { API_FIELD_MAX = 512, API_BODY_MAX = 64 << 10 };

struct api {
    const struct settings *settings;
    const char *token;
    const char *console; /* The folder of its files. */
};

struct api_request {
    bool is_post, is_get, has_origin;
    char path[API_FIELD_MAX], host[API_FIELD_MAX], origin[API_FIELD_MAX], authorization[API_FIELD_MAX];
    char peer[64];
    struct buffer body;

    /* What api_admit() has found: */
    const struct command *command; /* NULL for the metrics. */
    const char *role;
};

struct api_answer {
    int status; /* 0 until there is one. */
    const char *type;
    struct buffer body;
};

/* Answers at once whatever needs no Redis, refusals among it. If it leaves no answer, api_work() is to follow. */
void api_admit(const struct api *api, struct api_request *request, struct api_answer *answer);

/* Blocks for as long as the command takes. Any number of threads may be in it. */
void api_work(const struct api *api, const struct api_request *request, struct api_answer *answer);

void api_refuse(struct api_answer *answer, int status, const char *message);
