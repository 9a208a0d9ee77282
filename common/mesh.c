#include "common/mesh.h"

#include "common/cluster_key.h"
#include "common/link_address.h"
#include "common/log.h"
#include "common/socket_path.h"
#include "proto/batch.h"

#include <poll.h>
#include <sodium.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>
#include <zmq.h>

#define IPC_SCHEME "ipc://"
#define TCP_SCHEME "tcp://"
enum { ROUTING_ID_SIZE = 9, RECONNECT_MS = 50, READ_AT_ONCE = 256, WAITED_FOR_MAX = 256 };

struct channel {
    uv_poll_t poll;
    struct mesh *mesh;
    struct peer *peer; /* NULL for the ROUTER, which serves many. */
    void *socket;
    struct socket_path path;
    bool may_have_input; /* ZMQ_FD is an edge, and a send can swallow it. */
};

struct peer {
    struct link link;
    struct peer *prev, *next;
    struct channel *channel; /* NULL while a DEALER cannot be opened. */
    char *address;           /* NULL if the peer came to us. */
    uint8_t routing_id[ROUTING_ID_SIZE];
};

struct mesh {
    uv_idle_t unfinished; /* Keeps the loop awake while there is more to read. */
    void *context;
    enum role role;
    uint32_t number;
    struct core *core;
    struct channel *router;
    struct peer *peers;
    char *address;
    struct cluster_key key; /* Its fingerprint is "" if there is none. */
    struct doorkeeper *doorkeeper;
};

static void read_channel(struct channel *channel);

static void on_readable(uv_poll_t *poll, int status UNUSED, int events UNUSED) {
    read_channel(poll->data);
}

static void set_option(void *socket, int option, int value) {
    zmq_setsockopt(socket, option, &value, sizeof value);
}

static void free_data(uv_handle_t *handle) {
    free(handle->data);
}

static void close_channel(struct channel *channel) {
    if (!channel) return;
    uv_close((uv_handle_t *)&channel->poll, free_data);
    zmq_close(channel->socket);
    socket_path_close(&channel->path);
}

/* With a key a socket uses only TCP, and without one only Unix sockets. */
static bool attach(struct channel *channel, const char *address) {
    const struct cluster_key *key = &channel->mesh->key;
    const char *scheme = *key->fingerprint ? TCP_SCHEME : IPC_SCHEME;
    char endpoint[sizeof IPC_SCHEME + sizeof channel->path.text];
    errno = EPROTONOSUPPORT;
    if (strncmp(address, scheme, strlen(scheme)) != 0) return false;
    if (*key->fingerprint) {
        set_option(channel->socket, ZMQ_IPV6, strchr(address, '[') != NULL);
        if (!cluster_key_apply(key, channel->socket, !channel->peer)) return false;
    } else {
        if (!socket_path_open(&channel->path, address + strlen(IPC_SCHEME))) return false;
        snprintf(endpoint, sizeof endpoint, IPC_SCHEME "%s", channel->path.text);
        address = endpoint;
    }
    return (channel->peer ? zmq_connect : zmq_bind)(channel->socket, address) == 0;
}

/* Binds the ROUTER, or connects a DEALER for `peer`. NULL, with errno set, if that fails. */
static struct channel *open_channel(struct mesh *mesh, struct peer *peer, const char *address) {
    void *socket = zmq_socket(mesh->context, peer ? ZMQ_DEALER : ZMQ_ROUTER);
    if (!socket) return NULL;
    struct channel *channel = NEW(struct channel);
    *channel = (struct channel){.mesh = mesh, .peer = peer, .socket = socket, .may_have_input = true};
    int fd = -1;
    zmq_getsockopt(socket, ZMQ_FD, &fd, &(size_t){sizeof fd});
    uv_poll_init(mesh->unfinished.loop, &channel->poll, fd);
    channel->poll.data = channel;
    uv_poll_start(&channel->poll, UV_READABLE, on_readable);

    /* ZMTP heartbeats stay off: with a full queue they abort the process. Links ping for themselves. */
    set_option(socket, ZMQ_LINGER, 0);
    if (peer) {
        zmq_setsockopt(socket, ZMQ_ROUTING_ID, peer->routing_id, ROUTING_ID_SIZE);
        set_option(socket, ZMQ_IMMEDIATE, 1);
        set_option(socket, ZMQ_RECONNECT_IVL, RECONNECT_MS);
    } else {
        set_option(socket, ZMQ_ROUTER_MANDATORY, 1);
        set_option(socket, ZMQ_ROUTER_HANDOVER, 1);
        zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &(int64_t){LINK_UNACKED_MAX}, sizeof(int64_t));
    }

    if (attach(channel, address)) return channel;
    int cause = errno;
    close_channel(channel);
    errno = cause;
    return NULL;
}

static bool send_on(struct channel *channel, const uint8_t *routing_id, const void *bytes, size_t size) {
    channel->may_have_input = true;
    if (!channel->peer && zmq_send(channel->socket, routing_id, ROUTING_ID_SIZE, ZMQ_DONTWAIT | ZMQ_SNDMORE) < 0)
        return false;
    return zmq_send(channel->socket, bytes, size, ZMQ_DONTWAIT) >= 0;
}

static bool transmit(struct link *link, const void *bytes, size_t size) {
    struct peer *peer = CONTAINER_OF(link, struct peer, link);
    return peer->channel && send_on(peer->channel, peer->routing_id, bytes, size);
}

static struct peer *add_peer(struct mesh *mesh, enum role role, uint32_t number) {
    struct peer *peer = NEW(struct peer);
    peer->link = (struct link){.role = role, .peer = number, .self = mesh->number, .transmit = transmit};
    DL_APPEND(mesh->peers, peer);
    return peer;
}

static void dial(struct mesh *mesh, enum role role, uint32_t number, const char *address) {
    struct peer *peer = add_peer(mesh, role, number);
    peer->address = must(strdup(address));
    peer->routing_id[0] = 'L'; /* ZeroMQ keeps ids that start with 0 for itself. */
    randombytes_buf(peer->routing_id + 1, ROUTING_ID_SIZE - 1);
    peer->channel = open_channel(mesh, peer, address);
    if (!peer->channel)
        log_warning("cannot reach %s at %s: %s", process_id(role, number).text, address, zmq_strerror(errno));
    mesh->core->link_up(mesh->core, &peer->link);
}

static void free_peer(struct mesh *mesh, struct peer *peer) {
    DL_DELETE(mesh->peers, peer);
    if (peer->address) close_channel(peer->channel);
    link_free(&peer->link);
    free(peer->address);
    free(peer);
}

static void drop_peer(struct mesh *mesh, struct peer *peer) {
    mesh->core->link_down(mesh->core, &peer->link);
    free_peer(mesh, peer);
}

static void deliver(struct mesh *mesh, struct peer *peer, zmq_msg_t *message) {
    struct span frames = link_receive(&peer->link, zmq_msg_data(message), zmq_msg_size(message));
    for (struct frame frame; frame_take(&frames, UINT32_MAX, &frame) == FRAME_WHOLE;)
        mesh->core->receive(mesh->core, &peer->link, &frame);
}

/* The link that a message to the ROUTER belongs to. Only a link's beginning opens one. */
static struct peer *peer_of(struct mesh *mesh, const uint8_t *routing_id, zmq_msg_t *message) {
    struct peer *peer;
    DL_FOREACH (mesh->peers, peer) {
        if (memcmp(peer->routing_id, routing_id, ROUTING_ID_SIZE) == 0) return peer;
    }
    struct link_head head = {0};
    memcpy(&head, zmq_msg_data(message), MIN(sizeof head, zmq_msg_size(message)));
    if (head.protocol != CLUSTER_PROTOCOL || (head.flags & LINK_HEARD)) {
        head = (struct link_head){.protocol = CLUSTER_PROTOCOL, .flags = LINK_UNKNOWN};
        send_on(mesh->router, routing_id, &head, sizeof head);
        return NULL;
    }
    /* A gateway has one link to us, so its new one ends the old. */
    struct peer *next;
    DL_FOREACH_SAFE (mesh->peers, peer, next) {
        if (peer->link.peer == head.sender) drop_peer(mesh, peer);
    }
    peer = add_peer(mesh, ROLE_GATEWAY, head.sender);
    peer->channel = mesh->router;
    memcpy(peer->routing_id, routing_id, ROUTING_ID_SIZE);
    mesh->core->link_up(mesh->core, &peer->link);
    return peer;
}

static bool read_message(struct channel *channel, zmq_msg_t *message) {
    struct peer *peer = channel->peer;
    uint8_t routing_id[ROUTING_ID_SIZE] = {0};
    if (!peer && zmq_recv(channel->socket, routing_id, sizeof routing_id, ZMQ_DONTWAIT) < 0) return false;
    if (zmq_msg_recv(message, channel->socket, ZMQ_DONTWAIT) < 0) return false;
    if (!peer && channel->mesh->core) peer = peer_of(channel->mesh, routing_id, message);
    if (peer) deliver(channel->mesh, peer, message);
    while (zmq_msg_more(message) && zmq_msg_recv(message, channel->socket, ZMQ_DONTWAIT) >= 0) {
    }
    return true;
}

static void read_channel(struct channel *channel) {
    zmq_msg_t message;
    zmq_msg_init(&message);
    int budget = READ_AT_ONCE;
    while (budget && read_message(channel, &message)) budget--;
    channel->may_have_input = budget == 0;
    zmq_msg_close(&message);
}

static void stay_awake(uv_idle_t *idle UNUSED) {}

static bool has_input(struct channel *channel) {
    int events = 0;
    if (!channel || !channel->may_have_input) return false;
    zmq_getsockopt(channel->socket, ZMQ_EVENTS, &events, &(size_t){sizeof events});
    return channel->may_have_input = events & ZMQ_POLLIN;
}

void mesh_flush(struct mesh *mesh) {
    struct peer *peer;
    bool unfinished = false;
    DL_FOREACH (mesh->peers, peer) link_flush(&peer->link);
    DL_FOREACH (mesh->peers, peer) {
        if (!peer->address || !has_input(peer->channel)) continue;
        read_channel(peer->channel);
        unfinished = true;
    }
    if (has_input(mesh->router)) {
        read_channel(mesh->router);
        unfinished = true;
    }
    if (unfinished)
        uv_idle_start(&mesh->unfinished, stay_awake);
    else
        uv_idle_stop(&mesh->unfinished);
}

void mesh_stay_awake(struct mesh *mesh) {
    uv_idle_start(&mesh->unfinished, stay_awake);
}

void mesh_wait(struct mesh *mesh, uint64_t timeout_us) {
    struct pollfd watched[WAITED_FOR_MAX];
    nfds_t count = 0;
    const struct peer *peer;
    if (uv_is_active((uv_handle_t *)&mesh->unfinished)) return;
    DL_FOREACH (mesh->peers, peer) {
        if (!peer->channel || count == WAITED_FOR_MAX) continue;
        watched[count] = (struct pollfd){.events = POLLIN};
        uv_fileno((uv_handle_t *)&peer->channel->poll, &watched[count++].fd);
    }
    ppoll(watched, count, &(struct timespec){.tv_nsec = (long)timeout_us * 1000}, NULL);
}

void mesh_tick(struct mesh *mesh) {
    struct peer *peer, *next;
    DL_FOREACH_SAFE (mesh->peers, peer, next) {
        struct link *link = &peer->link;
        link_tick(link);
        if (link->broken) {
            enum role role = link->role;
            uint32_t number = link->peer;
            char *address = peer->address ? must(strdup(peer->address)) : NULL;
            log_warning("the link to %s broke", process_id(role, number).text);
            drop_peer(mesh, peer);
            if (address) dial(mesh, role, number, address);
            free(address);
        } else if (peer->address && link->ticks_unheard % LINK_QUIET_TICKS == 0) {
            /* A DEALER can stay silent for good after a refusal or a half-open connection. */
            close_channel(peer->channel);
            peer->channel = open_channel(mesh, peer, peer->address);
        }
    }
}

void mesh_member_came(struct mesh *mesh, const struct member *member) {
    if (mesh->role == ROLE_GATEWAY && member->role != ROLE_GATEWAY)
        dial(mesh, member->role, member->number, member->address);
}

void mesh_member_went(struct mesh *mesh, const struct member *member) {
    struct peer *peer, *next;
    DL_FOREACH_SAFE (mesh->peers, peer, next) {
        if (peer->link.role == member->role && peer->link.peer == member->number) drop_peer(mesh, peer);
    }
}

void mesh_begin(struct mesh *mesh, struct core *core, uint32_t number) {
    while (mesh->peers) drop_peer(mesh, mesh->peers);
    mesh->core = core;
    mesh->number = number;
}

bool mesh_is_settled(const struct mesh *mesh) {
    const struct peer *peer;
    DL_FOREACH (mesh->peers, peer) {
        if (!link_is_settled(&peer->link)) return false;
    }
    return true;
}

/* Only this user can enter the folder, and no two processes ever share a name in it. */
static bool listen_locally(struct mesh *mesh, const char *dir, struct problem *problem) {
    char *links = text_format("%s/links", dir);
    mkdir(dir, S_IRWXU);
    mkdir(links, S_IRWXU);
    char *folder = realpath(links, NULL);
    if (folder) {
        free(mesh->address);
        mesh->address = text_format(IPC_SCHEME "%s/%s-%08x.sock", folder, role_name(mesh->role), randombytes_random());
        mesh->router = open_channel(mesh, NULL, mesh->address);
    }
    if (!mesh->router) fail(problem, "cannot make a socket in %s: %s", links, zmq_strerror(errno));
    free(folder);
    free(links);
    return mesh->router;
}

static bool listen_on_tcp(struct mesh *mesh, const struct settings *settings, struct problem *problem) {
    char *wanted = link_address(settings, problem), bound[128] = "";
    if (!wanted) return false;
    mesh->doorkeeper = doorkeeper_open(mesh->unfinished.loop, mesh->context, &mesh->key);
    if (mesh->doorkeeper) mesh->router = open_channel(mesh, NULL, wanted);
    if (mesh->router) {
        zmq_getsockopt(mesh->router->socket, ZMQ_LAST_ENDPOINT, bound, &(size_t){sizeof bound});
        free(mesh->address);
        mesh->address = must(strdup(bound));
    } else {
        fail(problem, "cannot take links on %s: %s. Check --link-address and --link-port", wanted,
             errno == EADDRINUSE ? "the port is in use" : zmq_strerror(errno));
    }
    free(wanted);
    return mesh->router;
}

static bool prepare(struct mesh *mesh, const struct settings *settings, struct problem *problem) {
    bool has_key = *settings->cluster_key;
    if (has_key && !cluster_key_parse(&mesh->key, settings->cluster_key, problem)) return false;
    if (mesh->role == ROLE_GATEWAY) return true;
    if (has_key) return listen_on_tcp(mesh, settings, problem);
    if (*settings->link_address || settings->link_port)
        return fail(problem, "links use TCP only with a key. Make one with `gatehold keygen FILE`, and give every "
                             "server --cluster-key-file FILE");
    return listen_locally(mesh, settings->dir, problem);
}

struct mesh *mesh_open(uv_loop_t *loop, enum role role, const struct settings *settings, struct problem *problem) {
    struct mesh *mesh = NEW(struct mesh);
    *mesh = (struct mesh){.context = must(zmq_ctx_new()), .role = role, .address = must(strdup(""))};
    uv_idle_init(loop, &mesh->unfinished);
    mesh->unfinished.data = mesh;
    if (prepare(mesh, settings, problem)) return mesh;
    mesh_close(mesh);
    return NULL;
}

const char *mesh_address(const struct mesh *mesh) {
    return mesh->address;
}

const char *mesh_key_fingerprint(const struct mesh *mesh) {
    return mesh->key.fingerprint;
}

void mesh_close(struct mesh *mesh) {
    while (mesh->peers) free_peer(mesh, mesh->peers);
    if (mesh->router && *mesh->router->path.text) unlink(mesh->router->path.text);
    close_channel(mesh->router);
    doorkeeper_close(mesh->doorkeeper);
    zmq_ctx_term(mesh->context);
    free(mesh->address);
    uv_close((uv_handle_t *)&mesh->unfinished, free_data);
}
