/* Every version must open what earlier ones stored. Each file in stored/ is the Redis of one format, as the commands
 * that rebuild it, after a game of bazaar/ that ended in a crash, with nothing set to expire.
 * Add a file for a new format; never change one. */
#include "tests/chaos/bazaar.h"
#include "tests/support/suite.h"

#define GUEST_TOKEN "wfJZ7CayUf5DiPkC_Bq9zOWok01ips-5"

static struct cluster *start_with(const char *file) {
    struct cluster *cluster =
        cluster_prepare(&(struct cluster_options){.game = BAZAAR, .settings = {"ledger-days=36500", "lease-ms=1000"}});
    server_start(&cluster->redis);
    json_t *commands = must(json_load_file(TEXT(cluster, SOURCE_DIR "/tests/chaos/stored/%s", file), 0, NULL));
    for (size_t i = 0; i < json_array_size(commands); i++) {
        char *command = must(json_dumps(json_array_get(commands, i), 0));
        redis_text(cluster, "EVAL %s 0 %s", "redis.call(unpack(cjson.decode(ARGV[1])))", command);
        free(command);
    }
    json_decref(commands);
    cluster_start_servers(cluster);
    return cluster;
}

static const Gh__Character *character_of(struct player *player) {
    return AWAIT_MESSAGE(player_await_playing(player), gh__character);
}

static const Gh__QuestState *quest_of(const Gh__Character *character, const char *key) {
    for (size_t i = 0; i < character->n_quests; i++)
        if (strcmp(character->quests[i]->quest, key) == 0) return character->quests[i];
    ck_abort_msg("the quest %s is missing", key);
    abort();
}

START_TEST(format_1_opens_with_its_accounts_tokens_items_quests_and_ledger) {
    struct cluster *cluster = start_with("format-1.json");
    ck_assert_int_eq(REFUSAL(cluster, .account = "Zoë", .password = "wrong"), GH__CODE__CODE_BAD_CREDENTIALS);
    struct player *zoe = CONNECT(cluster, .account = "ZOË"), *guest = CONNECT(cluster, .token = GUEST_TOKEN);
    const Gh__Character *character = character_of(zoe);
    ck_assert_str_eq(zoe->welcome->name, "Zoë");
    ck_assert(strcmp(zoe->welcome->map, "east") == 0 && zoe->welcome->x == 1 && zoe->welcome->y == 2);
    ck_assert_int_eq(character->experience, 150);
    ck_assert_str_eq(character->pet, "cat");
    ck_assert_int_eq(quest_of(character, "errand")->stage, GH__QUEST_STAGE__QUEST_STAGE_FINISHED);
    ck_assert_int_eq(quest_of(character, "rats")->stage, GH__QUEST_STAGE__QUEST_STAGE_ACTIVE);
    ck_assert_uint_eq(quest_of(character, "rats")->progress[0], 1);
    for (size_t i = 0; i < character->n_items; i++) {
        const Gh__Item *item = character->items[i];
        if (strcmp(item->what, "sword") != 0) continue;
        ck_assert_str_eq(item->id, "1-1");
        ck_assert_str_eq(item->data, "{\"attack\":8}");
        ck_assert(item->equipped && item->bound);
    }
    ck_assert_int_eq(apples_bought(zoe), 2);
    character_of(guest);
    await_done(guest, buy_apple(guest));
    ck_assert_int_eq(apples_bought(guest), 2);
    ck_assert_uint_eq(LOGIN(cluster)->welcome->dbid, 3);

    struct audit *audit = audit_new();
    struct problem problem;
    for (const struct player *player = zoe; player; player = player == zoe ? guest : NULL) {
        struct belongings belongings = belongings_of(player);
        audit_holds(audit, player->welcome->dbid, &belongings);
        belongings_free(&belongings);
    }
    ck_assert_msg(audit_judge(audit, cluster->connection, &problem), "%s", problem.text);
    audit_free(audit);
    cluster_end(cluster);
}
END_TEST

SUITE("stored data", format_1_opens_with_its_accounts_tokens_items_quests_and_ledger)
