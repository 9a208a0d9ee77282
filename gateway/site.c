#include "gateway/site.h"

#include "common/address.h"
#include "common/install.h"
#include "common/log.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIELD_MAX = 512, POLICY_MAX = 1024, HEAD_MAX = 2048 };

static bool origins_are_valid(const char *list, struct problem *problem) {
    for (size_t size; *(list += strspn(list, ", \t")); list += size) {
        size = strcspn(list, ", \t");
        const char *host = memmem(list, size, "://", 3);
        const char *path = host ? memchr(host + 3, '/', size - (size_t)(host + 3 - list)) : NULL;
        if (host ? (path && path != list + size - 1) || memchr(list, '*', size) : size != 1 || *list != '*')
            return fail(problem, "origins: \"%.*s\" is neither * nor an origin such as https://play.example.com",
                        (int)size, list);
    }
    return true;
}

bool site_open(struct site *site, const struct settings *settings, struct problem *problem) {
    char *folder = *settings->web_folder ? must(strdup(settings->web_folder)) : install_find_page("browser");
    *site = (struct site){settings, realpath(folder, NULL)};
    bool found = site->folder || !*settings->web_folder ||
                 fail(problem, "web-folder: cannot open %s: %s", folder, strerror(errno));
    free(folder);
    if (strlen(settings->web_policy) > POLICY_MAX || strpbrk(settings->web_policy, "\r\n"))
        return fail(problem, "web-policy is one line of at most %d bytes", POLICY_MAX);
    return found && origins_are_valid(settings->origins, problem);
}

void site_close(struct site *site) {
    free(site->folder);
}

/* "" if the request has none, or one too long. */
static const char *field(struct lws *wsi, enum lws_token_indexes name, char into[FIELD_MAX]) {
    return lws_hdr_copy(wsi, into, FIELD_MAX, name) > 0 ? into : "";
}

static int format_fields(const struct site *site, const char *tag, char *into, size_t room) {
    return snprintf(into, room,
                    "content-security-policy: %s\r\nx-content-type-options: nosniff\r\nreferrer-policy: no-referrer\r\n"
                    "cache-control: no-cache\r\n%s%s%s",
                    site->settings->web_policy, *tag ? "etag: " : "", tag, *tag ? "\r\n" : "");
}

/* A whole answer in one write. False if the connection has failed. */
static bool say(const struct site *site, struct lws *wsi, const char *status, const char *text) {
    char fields[HEAD_MAX], answer[LWS_PRE + 2 * HEAD_MAX];
    format_fields(site, "", fields, sizeof fields);
    int size = snprintf(answer + LWS_PRE, sizeof answer - LWS_PRE,
                        "HTTP/1.1 %s\r\n%scontent-type: text/plain; charset=utf-8\r\ncontent-length: %zu\r\n"
                        "connection: close\r\n\r\n%s",
                        status, fields, strlen(text), lws_hdr_total_length(wsi, WSI_TOKEN_HEAD_URI) ? "" : text);
    return lws_write(wsi, (uint8_t *)answer + LWS_PRE, (size_t)size, LWS_WRITE_HTTP_HEADERS) == size;
}

static int say_and_close(const struct site *site, struct lws *wsi, const char *status, const char *text) {
    say(site, wsi, status, text);
    return -1;
}

static int say_unchanged(struct lws *wsi, const char *fields) {
    char answer[LWS_PRE + 2 * HEAD_MAX];
    int size = snprintf(answer + LWS_PRE, sizeof answer - LWS_PRE, "HTTP/1.1 304 Not Modified\r\n%s\r\n", fields);
    bool sent = lws_write(wsi, (uint8_t *)answer + LWS_PRE, (size_t)size, LWS_WRITE_HTTP_HEADERS) == size;
    return sent && !lws_http_transaction_completed(wsi) ? 0 : -1;
}

static const char *type_of(const char *path) {
    static const struct {
        const char *ending, *type;
    } types[] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".mjs", "text/javascript; charset=utf-8"},
        {".json", "application/json"},
        {".wasm", "application/wasm"},
        {".webmanifest", "application/manifest+json"},
        {".webp", "image/webp"},
        {".woff2", "font/woff2"},
    };
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < COUNT_OF(types); i++)
        if (strcasecmp(ending, types[i].ending) == 0) return types[i].type;
    const char *known = lws_get_mimetype(path, NULL);
    return known ? known : "application/octet-stream";
}

/* Only plain files that really lie in the folder, and none that is hidden. */
static bool find_file(const struct site *site, const char *path, char found[PATH_MAX], struct stat *file) {
    if (!site->folder || *path != '/' || strstr(path, "/.")) return false;
    size_t root = strlen(site->folder);
    char *asked = text_format("%s%s%s", site->folder, path, path[strlen(path) - 1] == '/' ? "index.html" : "");
    bool is_inside = realpath(asked, found) && strncmp(found, site->folder, root) == 0 && found[root] == '/';
    free(asked);
    return is_inside && stat(found, file) == 0 && S_ISREG(file->st_mode);
}

int site_answer(const struct site *site, struct lws *wsi, const char *path, bool is_healthy) {
    char found[PATH_MAX], tag[FIELD_MAX], known_tag[FIELD_MAX], fields[HEAD_MAX];
    struct stat file;
    if (!lws_hdr_total_length(wsi, WSI_TOKEN_GET_URI) && !lws_hdr_total_length(wsi, WSI_TOKEN_HEAD_URI))
        return say_and_close(site, wsi, "405 Method Not Allowed\r\nallow: GET, HEAD", "Only GET and HEAD.\n");
    if (strcmp(path, "/healthz") == 0)
        return is_healthy ? say_and_close(site, wsi, "200 OK", "ok\n")
                          : say_and_close(site, wsi, "503 Service Unavailable", "No login process answers.\n");
    if (strcmp(path, "/ws") == 0)
        return say_and_close(site, wsi, "426 Upgrade Required\r\nupgrade: websocket", "This is the WebSocket.\n");
    if (!find_file(site, path, found, &file))
        return say_and_close(site, wsi, "404 Not Found",
                             site->folder ? "There is no such file.\n" : "The browser game was not built.\n");
    snprintf(tag, sizeof tag, "\"%jx-%jx-%lx\"", (uintmax_t)file.st_size, (uintmax_t)file.st_mtim.tv_sec,
             (unsigned long)file.st_mtim.tv_nsec);
    int size = format_fields(site, tag, fields, sizeof fields);
    if (strcmp(field(wsi, WSI_TOKEN_HTTP_IF_NONE_MATCH, known_tag), tag) == 0) return say_unchanged(wsi, fields);
    int outcome = lws_serve_http_file(wsi, found, type_of(found), fields, size);
    return outcome < 0 || (outcome > 0 && lws_http_transaction_completed(wsi)) ? -1 : 0;
}

static bool is_listed(const char *list, const char *origin) {
    for (size_t size; *(list += strspn(list, ", \t")); list += size) {
        size = strcspn(list, ", \t");
        size_t compared = size - (list[size - 1] == '/');
        if (*list == '*' || (strlen(origin) == compared && strncasecmp(list, origin, compared) == 0)) return true;
    }
    return false;
}

/* Anybody can point a name of their own at this machine, and their page then has our origin. A certificate rules that
 * out, and so does a host that no name server is asked about. */
static bool is_own(const char *origin, const char *host) {
    if (strncmp(origin, "https://", strlen("https://")) == 0) return strcasecmp(origin + strlen("https://"), host) == 0;
    if (strncmp(origin, "http://", strlen("http://")) != 0 || strcasecmp(origin + strlen("http://"), host) != 0)
        return false;
    char name[FIELD_MAX];
    bool is_bracketed = *host == '[';
    snprintf(name, sizeof name, "%.*s", (int)strcspn(host + is_bracketed, is_bracketed ? "]" : ":"),
             host + is_bracketed);
    return strcasecmp(name, "localhost") == 0 || address_is_valid(name);
}

int site_confirm_upgrade(const struct site *site, struct lws *wsi, const char *protocol) {
    char path[FIELD_MAX], origin_text[FIELD_MAX], host[FIELD_MAX];
    if (strcasecmp(protocol, "websocket") != 0 || strcmp(field(wsi, WSI_TOKEN_GET_URI, path), "/ws") != 0)
        return say_and_close(site, wsi, "404 Not Found", "The WebSocket is at /ws, and nothing else upgrades.\n");
    const char *origin = field(wsi, WSI_TOKEN_ORIGIN, origin_text);
    bool is_browser = lws_hdr_total_length(wsi, WSI_TOKEN_ORIGIN) > 0;
    if (!is_browser || is_listed(site->settings->origins, origin) || is_own(origin, field(wsi, WSI_TOKEN_HOST, host)))
        return 0;
    log_debug("refused a page from %s", origin);
    return say_and_close(site, wsi, "403 Forbidden", "This page's origin is not in the server's origins setting.\n");
}
