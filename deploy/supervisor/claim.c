#include "deploy/supervisor/claim.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define LOCK_NAME "gatehold.lock"
enum { LOCK_TRIES = 500, LOCK_PAUSE_US = 10000 };

static bool make_folders(const char *folder) {
    char *path = must(strdup(folder));
    for (char *slash = strchr(path + (*path == '/'), '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        mkdir(path, ACCESSPERMS);
        *slash = '/';
    }
    free(path);
    return mkdir(folder, S_IRWXU) == 0 || errno == EEXIST;
}

/* A folder that holds other things, such as /tmp, keeps its mode. Our own files in it are private all the same. */
static void make_private_if_empty(const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing) return;
    int entries = 0;
    while (entries <= 2 && readdir(listing)) entries++;
    if (entries <= 2) fchmod(dirfd(listing), S_IRWXU);
    closedir(listing);
}

static pid_t holder_of(int lock) {
    char digits[16] = "";
    return pread(lock, digits, sizeof digits - 1, 0) > 0 ? (pid_t)strtol(digits, NULL, 10) : 0;
}

/* The Redis of a holder that was killed keeps the lock for the moment that it takes to follow. */
static bool take_lock(int lock) {
    for (int tries = 0; flock(lock, LOCK_EX | LOCK_NB) != 0; tries++) {
        pid_t holder = holder_of(lock);
        bool is_alive = holder > 0 && (kill(holder, 0) == 0 || errno != ESRCH);
        if (tries >= (is_alive ? LOCK_TRIES / 10 : LOCK_TRIES)) return false;
        usleep(LOCK_PAUSE_US);
    }
    return true;
}

int claim_folder(const char *folder, struct problem *problem) {
    int lock = -1;
    if (make_folders(folder)) {
        char *path = text_format("%s/" LOCK_NAME, folder);
        umask(S_IRWXG | S_IRWXO);
        make_private_if_empty(folder);
        lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
        free(path);
    }
    if (lock >= 0 && !take_lock(lock))
        fail(problem, "the folder %s is in use by another gatehold (pid %d). Stop that one, or choose another --dir",
             folder, holder_of(lock));
    else if (lock < 0 || ftruncate(lock, 0) != 0 || dprintf(lock, "%d\n", getpid()) < 0)
        fail(problem, "cannot use the folder %s: %s. Choose another --dir", folder, strerror(errno));
    else
        return lock;
    if (lock >= 0) close(lock);
    return -1;
}

/* Gateways share their port with any process of this user, another cluster's too. A plain bind shares with none. */
static int try_bind(const struct addrinfo *address) {
    int probe = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (probe < 0) return errno;
    setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    int cause = bind(probe, address->ai_addr, address->ai_addrlen) == 0 ? 0 : errno;
    close(probe);
    return cause;
}

int claim_port(const char *address, uint32_t port, const char *flag, struct problem *problem) {
    char service[16];
    struct addrinfo *found = NULL;
    snprintf(service, sizeof service, "%u", port);
    int status = getaddrinfo(address, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status != 0) {
        fail(problem, "cannot listen on \"%s\": %s. Check --listen", address, gai_strerror(status));
        return -1;
    }
    int cause = try_bind(found);
    freeaddrinfo(found);

    /* A name that the kernel gives to one process at a time covers the moments in which no gateway has the port. */
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "gatehold port %u %s", port, address);
    int claim = cause ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (claim >= 0 && bind(claim, (struct sockaddr *)&name, sizeof name) == 0) return claim;
    if (!cause) cause = errno;
    if (claim >= 0) close(claim);
    if (cause == EADDRINUSE)
        fail(problem, "port %u on %s is in use. Stop the program that has it, or choose another with %s", port, address,
             flag);
    else
        fail(problem, "cannot listen on port %u of %s: %s. Check --listen and %s", port, address, strerror(cause),
             flag);
    return -1;
}
