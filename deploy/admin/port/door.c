#include "deploy/admin/port/door.h"

#include "common/address.h"
#include "deploy/cli/admin.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { USUAL_PORT = 7190, TOKEN_BYTES = 24, TOKEN_SIZE_MIN = 16, TOKEN_SIZE_MAX = 256 };

static bool token_is_good(const char *token, const char *where, struct problem *problem) {
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~+/=";
    size_t size = strlen(token);
    return (size >= TOKEN_SIZE_MIN && size <= TOKEN_SIZE_MAX && strspn(token, allowed) == size) ||
           fail(problem, "%s must hold %d to %d letters, digits or -._~+/= signs. `openssl rand -hex 24` makes a token",
                where, TOKEN_SIZE_MIN, TOKEN_SIZE_MAX);
}

/* Written aside and then linked, so that the file is never seen half made. Returns the cause of a failure, or 0. */
static int make_token(const char *folder, const char *path) {
    char token[2 * TOKEN_BYTES + 1];
    if (mkdir(folder, S_IRWXU) != 0 && errno != EEXIST) return errno;
    char *aside = text_format("%s.XXXXXX", path);
    int file = mkostemp(aside, O_CLOEXEC);
    bool is_kept = file >= 0 && dprintf(file, "%s\n", random_hex(token, sizeof token)) > 0 && fsync(file) == 0 &&
                   (link(aside, path) == 0 || errno == EEXIST);
    int cause = is_kept ? 0 : errno;
    if (file >= 0) {
        unlink(aside);
        close(file);
    }
    free(aside);
    return cause;
}

static bool read_token(struct door *door, const char *folder, struct problem *problem) {
    char *path = text_format("%s/admin-token", folder), line[2 * TOKEN_SIZE_MAX] = "";
    int cause = access(path, F_OK) == 0 ? 0 : make_token(folder, path);
    FILE *file = cause ? NULL : fopen(path, "re");
    bool is_read =
        file || fail(problem, "cannot keep a token in %s: %s. Choose another --dir, or give --admin-token-file", path,
                     strerror(cause ? cause : errno));
    if (file && !fgets(line, sizeof line, file)) *line = 0;
    if (file) fclose(file);
    door->token = must(strndup(line, strcspn(line, " \t\r\n")));
    is_read = is_read && token_is_good(door->token, path, problem);
    free(path);
    return is_read;
}

static bool find_token(struct door *door, const struct settings *settings, struct problem *problem) {
    const char *given[][2] = {{settings->admin_token, "admin-token"},
                              {settings->metrics_token, "metrics-token"},
                              {settings->shop_token, "shop-token"}};
    for (size_t i = 0; i < COUNT_OF(given); i++)
        if (*given[i][0] && !token_is_good(given[i][0], given[i][1], problem)) return false;
    if (!*settings->admin_token) return read_token(door, settings->dir, problem);
    door->token = must(strdup(settings->admin_token));
    return true;
}

/* Returns the cause of a failure, or 0. */
static int try_port(struct door *door, struct addrinfo *address, uint32_t port) {
    ((struct sockaddr_in *)address->ai_addr)->sin_port = htons((uint16_t)port); /* At the same place for IPv6. */
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0) return errno;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    int cause = bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0 ? 0 : errno;
    if (cause) close(fd);
    door->socket = cause ? -1 : fd;
    return cause;
}

static bool listen_on(struct door *door, const struct settings *settings, struct addrinfo *address, uint32_t port,
                      struct problem *problem) {
    char host[INET6_ADDRSTRLEN] = "";
    getnameinfo(address->ai_addr, address->ai_addrlen, host, sizeof host, NULL, 0, NI_NUMERICHOST);
    if (!address_is_loopback(host) && !*settings->admin_certificate && !settings->admin_proxy_ends_tls)
        return fail(problem,
                    "on %s the admin token would cross a network in the clear. Give --admin-certificate or, if a proxy "
                    "in front encrypts, --admin-proxy-ends-tls",
                    settings->admin_listen);
    int cause = port == settings->port || port == settings->web_port ? EADDRINUSE : try_port(door, address, port);
    if (cause == EADDRINUSE && !*settings->admin_port) cause = try_port(door, address, 0);
    return !cause || fail(problem, "cannot listen on port %u of %s: %s. Choose another --admin-port, or 0 for none",
                          port, settings->admin_listen, strerror(cause));
}

static bool open_socket(struct door *door, const struct settings *settings, struct problem *problem) {
    const struct option_row row = {"admin_port", OPTION_NUMBER, .most = UINT16_MAX};
    struct addrinfo *found = NULL;
    uint32_t port = USUAL_PORT;
    if (*settings->admin_port && !option_assign(&row, &port, settings->admin_port, problem)) return false;
    if (!port) return true;
    int status = getaddrinfo(settings->admin_listen, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status != 0)
        return fail(problem, "cannot listen on \"%s\": %s. Check --admin-listen", settings->admin_listen,
                    gai_strerror(status));
    bool listens = listen_on(door, settings, found, port, problem);
    freeaddrinfo(found);
    return listens;
}

bool door_open(struct door *door, const struct settings *settings, int handed, struct problem *problem) {
    struct sockaddr_in6 bound = {0};
    *door = (struct door){.socket = handed ? handed : -1};
    if (!handed && !open_socket(door, settings, problem)) return false;
    if (door->socket < 0) return true;
    if (getsockname(door->socket, (struct sockaddr *)&bound, &(socklen_t){sizeof bound}) != 0)
        return fail(problem, "descriptor %d is not a socket", door->socket);
    door->port = ntohs(bound.sin6_port);
    return find_token(door, settings, problem);
}

void door_close(struct door *door) {
    if (door->socket >= 0) close(door->socket);
    free(door->token);
}

char *link_host(const char *listening) {
    bool is_everywhere = strcmp(listening, "0.0.0.0") == 0 || strcmp(listening, "::") == 0;
    return is_everywhere ? text_format("localhost") : text_format(strchr(listening, ':') ? "[%s]" : "%s", listening);
}

char *door_link(const struct door *door, const struct settings *settings, bool with_token) {
    bool shows = with_token && !*settings->admin_token;
    char *host = link_host(settings->admin_listen);
    char *link = text_format("%s://%s:%u/%s%s", *settings->admin_certificate ? "https" : "http", host, door->port,
                             shows ? "#token=" : "", shows ? door->token : "");
    free(host);
    return link;
}
