#include "deploy/supervisor/announce.h"

#include "common/install.h"
#include "common/log.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* As a shell needs it. */
static void print_quoted(const char *text) {
    bool plain = !text[strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-")];
    if (!plain) putchar('\'');
    for (; *text; text++) *text == '\'' ? fputs("'\\''", stdout) : putchar(*text);
    if (!plain) putchar('\'');
}

/* Under systemd the output is a log, which is no place for a token. */
static bool prints_to_journal(void) {
    struct stat out;
    const char *journal = getenv("JOURNAL_STREAM"), *inode = journal ? strchr(journal, ':') : NULL;
    return inode && fstat(STDOUT_FILENO, &out) == 0 && out.st_ino == strtoull(inode + 1, NULL, 10);
}

static bool is_built(const char *page) {
    char *folder = install_find_page(page);
    bool found = access(folder, F_OK) == 0;
    free(folder);
    return found;
}

void announce_ready(const struct settings *settings, const struct door *door) {
    char *host = link_host(settings->listen);
    printf("Gatehold is ready.\n");
    if (settings->web_port && (*settings->web_folder || is_built("browser")))
        printf("  Play in a browser   %s://%s:%u/\n", *settings->tls_certificate ? "https" : "http", host,
               settings->web_port);
    char *console = door->socket >= 0 ? door_link(door, settings, !prints_to_journal()) : NULL;
    if (console) printf("  Admin %-14s%s\n", is_built("console") ? "console" : "API", console);
    free(console);
    printf("  Connect a client    %s:%u\n  Look inside         ", host, settings->port);
    print_quoted(program_invocation_name);
    fputs(" status --dir ", stdout);
    print_quoted(settings->dir);
    printf("%s\n  Save and stop       Ctrl-C\n", *settings->redis ? " --redis URL" : "");
    fflush(stdout);
    free(host);
}

void announce_lines(struct buffer *lines, bool is_ready) {
    static const char word[] = "already";
    if (!lines->size) return;
    buffer_append(lines, "", 1);
    char *rest = (char *)lines->data;
    for (char *at; !is_ready && (at = strcasestr(rest, word));) {
        const char *after = at + strlen(word) + (at[strlen(word)] == ' ');
        memmove(at, after, strlen(after) + 1);
    }
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (*line) log_forward(line);
    lines->size = 0;
}

struct ending ending_of(int status) {
    struct ending ending;
    if (WIFSIGNALED(status))
        snprintf(ending.text, sizeof ending.text, "was ended by SIG%s", sigabbrev_np(WTERMSIG(status)));
    else
        snprintf(ending.text, sizeof ending.text, "exited with status %d", WEXITSTATUS(status));
    return ending;
}
