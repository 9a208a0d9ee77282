/* deploy/cli/commands.c: every command of `gatehold`, in the order of its help. */
#include "deploy/cli/command.h"
#include "deploy/cli/game.h"
#include "deploy/cli/views.h"
#include "deploy/supervisor/up.h"

/* A parameter without a default is absent from the arguments unless it is given. */
#define TEXT(name, about) \
    { name, OPTION_TEXT, .help = (about) }
#define SWITCH(name, about) \
    { name, OPTION_SWITCH, .help = (about) }
#define NUMBER(name, from, to, about) \
    { name, OPTION_NUMBER, .help = (about), .least = (from), .most = (to) }

/* clang-format off */
const struct command commands[] = {
    {"up", "Run a whole cluster on this machine", .main = up_main},
    {"new", "Make a new game folder", .main = new_main},
    {"check", "Check a game folder or one map", .main = check_main},
    {"reload", "Load the game's files again on every shard", .run = reload_run,
     .details = "A shard that finds a mistake in them keeps the game that it has, and the command fails."},

    {"status", "List the cluster's processes", .run = status_run, .print = status_print},
    {"sessions", "List who is online, or show one session in full", .run = sessions_run, .print = sessions_print,
     .words = 1, .parameters = {
         TEXT("who", "A character's name or a session's id"),
         TEXT("account", "Only accounts whose name contains this"),
         TEXT("map", "Only on this map"),
         NUMBER("table", 0, UINT32_MAX, "Only at this table"),
         NUMBER("world", 1, UINT32_MAX, "Only in this world"),
         TEXT("shard", "Only on this shard, such as world-2"),
         TEXT("gateway", "Only through this gateway, such as gateway-1"),
         TEXT("state", "Only placing, playing, away, released or lost"),
         TEXT("address", "Only from this address")}},
    {"worlds", "List the open worlds", .run = worlds_run, .print = worlds_print},

    {"probe", "Succeed if a server on this host is ready, for health checks", .run = probe_run,
     .words = 1, .required = 1, .parameters = {TEXT("role", "One of gateway, login and world")}},
    {0},
};
/* clang-format on */
