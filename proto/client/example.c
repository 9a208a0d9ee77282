/* Logs in as a guest, walks to tile 3, 4 and logs out. */
#include <gatehold/client.h>
#include <stdio.h>

static void on_event(void *context, const struct gh_event *event) {
    struct gh_client *client = *(struct gh_client **)context;
    const struct gh_entity *self = gh_view_self(client);
    if (event->kind == GH_WELCOME) gh_client_move(client, 3, 4);
    if (event->kind == GH_APPEARED) printf("%s is here\n", event->entity->look->name);
    if (event->kind == GH_TICK && self && self->x == 3 && self->y == 4)
        gh_client_send(client, &(Gh__Logout){PROTOBUF_C_MESSAGE_INIT(&gh__logout__descriptor)}.base);
    if (event->reason) printf("%s\n", event->reason);
}

int main(int argc, char **argv) {
    char problem[GH_PROBLEM_SIZE];
    struct gh_gateways *gateways =
        gh_gateways_open(&(struct gh_gateways_options){argc > 1 ? argv[1] : "127.0.0.1"}, problem);
    if (!gateways) return fprintf(stderr, "%s\n", problem), 1;
    Gh__Login login = GH__LOGIN__INIT;
    login.guest = true;
    struct gh_client *client =
        gh_client_new(&(struct gh_client_options){gateways, &login, .on_event = on_event, .context = &client});
    while (gh_client_wait(client, -1)) continue;
    gh_client_free(client);
    gh_gateways_free(gateways);
}
