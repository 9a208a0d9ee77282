/* gateway/site.h: what the web port answers over HTTP: the browser game's files, /healthz, and whether a request may
 * become a WebSocket. */
#pragma once
#include "common/settings.h"

#include <libwebsockets.h>

struct site {
    const struct settings *settings;
    char *folder; /* Without links in its path. NULL if there is no browser game. */
};

bool site_open(struct site *site, const struct settings *settings, struct problem *problem);
void site_close(struct site *site);

/* Both return what the libwebsockets callback is to return. */
int site_answer(const struct site *site, struct lws *wsi, const char *path, bool is_healthy);
int site_confirm_upgrade(const struct site *site, struct lws *wsi, const char *protocol);
