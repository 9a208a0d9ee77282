/* deploy/cli/commands.c: every command of `gatehold`, in the order of its help. */
#include "deploy/admin/accounts.h"
#include "deploy/admin/history.h"
#include "deploy/admin/inbox.h"
#include "deploy/admin/map.h"
#include "deploy/admin/moderation.h"
#include "deploy/admin/port/serve.h"
#include "deploy/admin/top.h"
#include "deploy/bots/bots.h"
#include "deploy/cli/backup.h"
#include "deploy/cli/game.h"
#include "deploy/cli/keygen.h"
#include "deploy/cli/print.h"
#include "deploy/cli/scaling.h"
#include "deploy/cli/views.h"
#include "deploy/supervisor/up.h"

/* A parameter without a default is absent from the arguments unless it is given. */
#define TEXT(name, about) \
    { name, OPTION_TEXT, .help = (about) }
#define CHOICE(name, words, about) \
    { name, OPTION_CHOICE, .fallback = (words), .help = (about) }
#define SWITCH(name, about) \
    { name, OPTION_SWITCH, .help = (about) }
#define NUMBER(name, from, to, about) \
    { name, OPTION_NUMBER, .help = (about), .least = (from), .most = (to) }
#define NAME TEXT("name", "A character's name, or dbid:N")
#define DURATION TEXT("for", "How long, as in 90s, 30m, 12h or 7d; by default for ever")
#define ORDER                                                                         \
    NAME, TEXT("what", "An item, a currency or experience, by its key"),              \
        {"count", OPTION_TEXT, .fallback = "1", .help = "How many; by default 1"},    \
        TEXT("key", "Names this order: another with the same key does nothing more"), \
        TEXT("reason", "A note for the record")
#define PAGING                                                                                            \
    TEXT("after", "Start after this cursor, or at the oldest with 0; by default the newest are shown"),   \
        TEXT("before", "End before this cursor"), {                                                       \
        "limit", OPTION_NUMBER, .fallback = "100", .help = "How many at most", .least = 1, .most = 100000 \
    }

/* clang-format off */
const struct command commands[] = {
    {"up", "Run a whole cluster on this machine", .main = up_main},
    {"new", "Make a new game folder", .main = new_main},
    {"check", "Check a game folder or one map", .main = check_main},
    {"reload", "Load the game's files again on every shard", .run = reload_run, .recorded = true,
     .details = "A shard that finds a mistake in them keeps the game that it has, and the command fails."},

    {"status", "List the cluster's processes", .run = status_run, .print = status_print},
    {"sessions", "List who is online, or show one session in full", .run = sessions_run, .print = sessions_print,
     .words = 1, .parameters = {
         TEXT("who", "A character's name or a session's id"),
         TEXT("account", "Only those whose account or name contains this"),
         TEXT("map", "Only on this map"),
         NUMBER("table", 0, UINT32_MAX, "Only at this table"),
         NUMBER("world", 1, UINT32_MAX, "Only in this world"),
         TEXT("shard", "Only on this shard, such as world-2"),
         TEXT("gateway", "Only through this gateway, such as gateway-1"),
         CHOICE("state", "placing|playing|away|released|lost", "Only placing, playing, away, released or lost"),
         TEXT("address", "Only from this address"),
         NUMBER("limit", 1, UINT32_MAX, "Stop after finding this many")}},
    {"worlds", "List the open worlds", .run = worlds_run, .print = worlds_print},

    {"scale", "Run this many world shards under `up`", .run = scale_run, .recorded = true,
     .details = "The emptiest shards are drained first. New ones take new worlds; `rebalance` moves open ones.",
     .words = 1, .required = 1, .parameters = {NUMBER("n", 1, 256, "How many shards")}},
    {"drain", "Move a server's players elsewhere, and stop it", .run = drain_run, .recorded = true,
     .details = "Returns when the process has gone. `up` does not replace it.",
     .words = 1, .required = 1, .parameters = {TEXT("id", "As `gatehold status` shows it, such as world-2")}},
    {"restart", "Replace the processes under `up` one by one, with nobody logged out", .run = restart_run, .recorded = true,
     .details = "Each new process runs the program that is now on disk. If one cannot start, the old ones stay.",
     .print = restart_print, .words = 1,
     .parameters = {CHOICE("role", "gateway|login|world|admin", "Only gateway, login, world or admin")}},
    {"rebalance", "Move worlds from busy shards to idle ones", .run = rebalance_run, .recorded = true, .print = rebalance_print,
     .parameters = {SWITCH("dry_run", "Only show what would move")}},

    {"map", "Draw a world, and who is where in it", .run = map_run, .print = map_print, .words = 1, .required = 1,
     .parameters = {
         NUMBER("world", 1, UINT32_MAX, "As `gatehold worlds` shows it"),
         SWITCH("without_walls", "Leave the walls out of the JSON")}},
    {"admin", "Serve the console, the HTTP API and the metrics", .main = admin_main},
    {"top", "Watch the processes' load, live", .main = top_main},
    {"events", "List logins, moves between shards and admins' actions", .run = events_run, .print = events_print,
     .words = 1, .parameters = {
         NAME,
         CHOICE("event", "login|logout|move|admin|password|upgrade|guest expired|process gone|world moved",
                "Only this kind, such as login, move or admin"),
         PAGING}},
    {"history", "Follow a character or an item through the ledger, or export it", .run = history_run,
     .print = history_print, .words = 1, .parameters = {
         NAME,
         TEXT("item", "Only the unique item with this id"),
         TEXT("what", "Only this kind of thing, such as gold or sword"),
         PAGING}},

    {"kick", "End a player's session", .run = kick_run, .words = 1, .required = 1,
     .parameters = {NAME, TEXT("reason", "What the player is told")}},
    {"ban", "Keep an account out, and end its session and its tokens", .run = ban_run, .words = 1, .required = 1,
     .parameters = {NAME, DURATION, TEXT("reason", "What the player is told")}},
    {"unban", "Let a banned account in again", .run = unban_run, .words = 1, .required = 1, .parameters = {NAME}},
    {"mute", "Stop an account from chatting", .run = mute_run, .words = 1, .required = 1,
     .parameters = {NAME, DURATION}},
    {"unmute", "Let a muted account chat again", .run = unmute_run, .words = 1, .required = 1, .parameters = {NAME}},
    {"announce", "Tell every player something", .run = announce_run, .recorded = true, .words = 1, .required = 1,
     .parameters = {TEXT("text", "What to say, in quotes")}},
    {"maintenance", "Admit only staff, or everybody again", .run = maintenance_run, .words = 1,
     .details = "Whoever is playing stays.",
     .parameters = {TEXT("state", "Either on or off; leave it out to ask"), TEXT("message", "What others are told")}},
    {"staff", "Let an account in during maintenance", .run = staff_run, .words = 2, .required = 1,
     .parameters = {NAME, TEXT("state", "Either on or off; leave it out to ask")}},
    {"grant", "Give a character something, online or not", .run = grant_run, .prompt = order_prompt,
     .details = "What does not fit waits in its inbox until there is room.",
     .words = 3, .required = 2, .parameters = {ORDER}},
    {"revoke", "Take something from a character, online or not", .run = revoke_run, .prompt = order_prompt,
     .details = "It first cancels grants that still wait, and then takes as much as is there.",
     .words = 3, .required = 2, .parameters = {ORDER, TEXT("item", "The id of one unique item")}},
    {"inbox", "List a character's grants and revocations", .run = inbox_run, .print = inbox_print,
     .words = 1, .required = 1, .parameters = {NAME, TEXT("key", "Only the one with this key")}},
    {"password", "Give an account a new password", .run = password_run, .prompt = password_prompt,
     .details = "It is asked for, or read from standard input. The account's session and tokens end.",
     .words = 1, .required = 1, .parameters = {NAME, {"password", OPTION_SECRET}}},
    {"export", "Print all that is stored about an account, as JSON", .run = export_run, .print = print_json,
     .words = 1, .required = 1, .parameters = {NAME}},
    {"delete", "Delete an account and its characters for good", .run = delete_run, .prompt = delete_prompt,
     .words = 1, .required = 1, .parameters = {NAME, SWITCH("yes", "Do not ask first")}},

    {"backup", "Write everything that is stored to one file", .run = backup_run, .local = true,
     .details = "The file shows one instant, and the cluster may be running.",
     .words = 1, .required = 1, .parameters = {
         TEXT("file", "Where to write it"),
         SWITCH("force", "Replace the file if there is one")}},
    {"restore", "Load a backup into a cluster that is not running", .run = restore_run, .local = true,
     .words = 1, .required = 1, .parameters = {
         TEXT("file", "What `gatehold backup` wrote"),
         SWITCH("force", "Delete the cluster's present data first")}},
    {"keygen", "Make the key that lets servers on several machines link", .run = keygen_run, .local = true,
     .words = 1, .parameters = {TEXT("file", "A new file for it; without one it is printed")}},
    {"bots", "Put load on a cluster, and report latency and CPU", .main = bots_command},
    {"probe", "Succeed if a server on this host is ready, for health checks", .run = probe_run,
     .words = 1, .required = 1, .parameters = {CHOICE("role", "gateway|login|world", "One of gateway, login and world")}},
    {0},
};
/* clang-format on */
