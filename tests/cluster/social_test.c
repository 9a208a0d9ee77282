/* Chat and parties, on two shards. */
#include "tests/support/player.h"
#include "tests/support/suite.h"

#define SAY(on, ...) MESSAGE(Gh__Say, gh__say, .channel = GH__CHANNEL__CHANNEL_##on, __VA_ARGS__)
#define NEARBY(words) SAY(NEARBY, .text = bytes_of(words))
#define WHISPER(name, words) SAY(WHISPER, .text = bytes_of(words), .to = bytes_of(name))
#define INVITE(who) MESSAGE(Gh__PartyInvite, gh__party_invite, .name = bytes_of(who))
#define ACCEPT(who) MESSAGE(Gh__PartyAccept, gh__party_accept, .name = bytes_of(who))
#define KICK(who) MESSAGE(Gh__PartyKick, gh__party_kick, .name = bytes_of(who))
#define PROMOTE(who) MESSAGE(Gh__PartyPromote, gh__party_promote, .name = bytes_of(who))
#define LEAVE MESSAGE(Gh__PartyLeave, gh__party_leave)
#define TWO_SHARDS(...)                                                 \
    CLUSTER(.shards = 2, .maps = {{"east", 32, 32}, {"west", 200, 16}}, \
            .settings = {"chat-per-minute=60000", __VA_ARGS__})
#define NEWCOMER(name, place) LOGIN(cluster, .account = (name), .create = true, .map = (place))

/* With NULL, of any text. */
static size_t heard_nearby(const struct player *player, const char *text) {
    size_t count = 0;
    for (const struct player_event *kept = player->events; kept; kept = kept->next) {
        const Gh__Tick *tick = gh_event_message(&kept->event, &gh__tick__descriptor);
        for (size_t i = 0; tick && i < tick->n_chats; i++) count += !text || strcmp(tick->chats[i]->text, text) == 0;
    }
    return count;
}

/* As the client knows it. */
static const Gh__Party *party_of(const struct player *player) {
    static const Gh__Party none = GH__PARTY__INIT;
    const Gh__Party *latest = &none;
    for (const struct player_event *kept = player->events; kept; kept = kept->next) {
        const Gh__Party *party = gh_event_message(&kept->event, &gh__party__descriptor);
        latest = kept->event.kind == GH_WELCOME ? &none : party ? party : latest;
    }
    return latest;
}

static const Gh__PartyMember *member_of(const struct player *player, size_t index) {
    const Gh__Party *party = party_of(player);
    return must(index < party->n_members ? party->members[index] : NULL);
}

static void bring_in(struct player *leader, struct player *guest) {
    ASK(leader, gh__party, INVITE(guest->welcome->name));
    const Gh__PartyInvitation *invitation = AWAIT_MESSAGE(guest, gh__party_invitation);
    const Gh__Party *party = ASK(guest, gh__party, ACCEPT(invitation->from));
    ck_assert_uint_eq(party->leader, leader->welcome->dbid);
    AWAIT(leader->cluster, party_of(leader)->n_members == party->n_members);
}

START_TEST(nearby_chat_reaches_those_in_view_even_with_redis_away) {
    struct cluster *cluster = TWO_SHARDS();
    struct player *mira = LOGIN_AT(cluster, 5, 5, .map = "west"), *near = LOGIN_AT(cluster, 30, 5, .map = "west"),
                  *far = LOGIN_AT(cluster, 40, 5, .map = "west");
    server_pause(&cluster->redis);
    for (int i = 0; i < 8; i++) {
        player_send(mira, WHISPER(far->welcome->name, "later"));
        player_sync(mira);
    }
    ck_assert_int_eq(player_try(mira, WHISPER(far->welcome->name, "too many")), GH__CODE__CODE_RETRY);
    ASK(mira, gh__said, NEARBY("<b>Grüß dich</b> %s"));
    AWAIT(cluster, heard_nearby(near, "<b>Grüß dich</b> %s") == 1 && heard_nearby(mira, NULL) == 1);
    player_sync(far);
    ck_assert_uint_eq(heard_nearby(far, NULL), 0);
    server_continue(&cluster->redis);
    for (int i = 0; i < 8; i++) ck_assert_str_eq(((const Gh__Chat *)AWAIT_MESSAGE(far, gh__chat))->text, "later");
    cluster_end(cluster);
}
END_TEST

START_TEST(text_that_is_not_one_plain_line_is_refused) {
    struct cluster *cluster = TWO_SHARDS();
    struct player *mira = LOGIN(cluster);
    const char *longest = TEXT(cluster, "%0512d", 0), *too_long = TEXT(cluster, "%0513d", 0);
    const char *bad[] = {"", "   ", "two\nlines", "\x1b[2J", "\xff", "a\xe2\x80\xa8z", too_long};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ck_assert_int_eq(player_try(mira, NEARBY(bad[i])), GH__CODE__CODE_BAD_TEXT);
    ck_assert_int_eq(player_try(mira, SAY(NEARBY, .text = {3, (uint8_t *)"a\0b"})), GH__CODE__CODE_BAD_TEXT);
    ck_assert_int_eq(player_try(mira, SAY(ANNOUNCEMENT, .text = bytes_of("hi"))), GH__CODE__CODE_NOT_ALLOWED);
    ASK(mira, gh__said, NEARBY(longest));
    AWAIT(cluster, heard_nearby(mira, longest));
    ck_assert_uint_eq(heard_nearby(mira, NULL), 1);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_flood_is_bounded_for_each_speaker_and_for_each_place) {
    enum { CROWD = 40, LINES = 12, SPEAKER_BURST = 8, CELL_BURST = 24, CELL_EVERY_MS = 200 };
    struct cluster *cluster =
        CLUSTER(.maps = {{"square", 16, 16}, {"quiet", 16, 16}}, .settings = {"chat-per-minute=1"});
    struct player *crowd[CROWD], *hermit = LOGIN(cluster, .map = "quiet");
    for (int i = 0; i < CROWD; i++) crowd[i] = CONNECT(cluster, .map = "square");
    for (int i = 0; i < CROWD; i++) player_await_playing(crowd[i]);
    uint64_t began_ms = gh_now_ms();
    for (int i = 0; i < CROWD * LINES; i++) player_send(crowd[i % CROWD], NEARBY("buy gold"));
    for (int i = 0; i < LINES; i++) player_send(hermit, NEARBY("peace"));
    for (int i = 0; i < CROWD; i++) player_sync(crowd[i]);
    player_await_ticks(hermit, 3);
    player_sync(crowd[0]);
    ck_assert_uint_eq(heard_nearby(hermit, "peace"), SPEAKER_BURST);
    ck_assert_uint_ge(heard_nearby(crowd[0], NULL), CELL_BURST);
    ck_assert_uint_le(heard_nearby(crowd[0], NULL), CELL_BURST + 1 + (gh_now_ms() - began_ms) / CELL_EVERY_MS);
    cluster_end(cluster);
}
END_TEST

START_TEST(whispers_and_announcements_cross_shards) {
    struct cluster *cluster = TWO_SHARDS();
    struct player *mira = NEWCOMER("Mira", "east"), *zoe = NEWCOMER("Zoë", "west"), *other = LOGIN(cluster);
    ck_assert_ptr_ne(player_shard(mira), player_shard(zoe));
    ASK(mira, gh__said, WHISPER("ZOE\xcc\x88", "\"psst\" \\ /"));
    const Gh__Chat *chat = AWAIT_MESSAGE(zoe, gh__chat), *echo = AWAIT_MESSAGE(mira, gh__chat);
    ck_assert_int_eq(chat->channel, GH__CHANNEL__CHANNEL_WHISPER);
    ck_assert_str_eq(chat->from, "Mira");
    ck_assert_str_eq(chat->text, "\"psst\" \\ /");
    ck_assert_str_eq(echo->to, "Zoë");
    ck_assert_int_eq(player_try(mira, WHISPER("Nobody", "hi")), GH__CODE__CODE_NOT_ONLINE);
    ck_assert_int_eq(player_try(mira, WHISPER("", "hi")), GH__CODE__CODE_BAD_NAME);

    redis_number(cluster, "PUBLISH gh:mail:world %s", "{\"command\":\"announce\",\"text\":\"Back at ten.\"}");
    for (struct player *player = cluster->players; player; player = player->next) {
        chat = AWAIT_MESSAGE(player, gh__chat);
        ck_assert_int_eq(chat->channel, GH__CHANNEL__CHANNEL_ANNOUNCEMENT);
        ck_assert_str_eq(chat->text, "Back at ten.");
    }
    player_logout(other);
    ck_assert_int_eq(player_try(mira, WHISPER(other->welcome->name, "hi")), GH__CODE__CODE_NOT_ONLINE);
    cluster_end(cluster);
}
END_TEST

static void send_mute(struct player *player, int for_ms) {
    struct cluster *cluster = player->cluster;
    redis_number(
        cluster, "PUBLISH gh:mail:world %s",
        TEXT(cluster, "{\"command\":\"mute\",\"dbid\":%" PRIu64 ",\"for_ms\":%d}", player->welcome->dbid, for_ms));
}

START_TEST(a_mute_holds_from_the_first_line_until_it_is_lifted_or_over) {
    struct cluster *cluster = TWO_SHARDS();
    player_logout(NEWCOMER("Mira", "east"));
    redis_number(cluster, "HSET gh:account:mira muted_until forever");
    struct player *mira = LOGIN(cluster, .account = "Mira");
    ck_assert_int_eq(player_try(mira, NEARBY("hi")), GH__CODE__CODE_MUTED);
    ck_assert_int_eq(player_try(mira, WHISPER("Bo", "hi")), GH__CODE__CODE_MUTED);
    send_mute(mira, 0);
    AWAIT(cluster, player_try(mira, NEARBY("hi")) == 0);
    send_mute(mira, -1);
    AWAIT(cluster, player_try(mira, NEARBY("hi")) == GH__CODE__CODE_MUTED);
    send_mute(mira, 300);
    AWAIT(cluster, player_try(mira, NEARBY("hi")) == 0);
    player_logout(mira);
    redis_number(cluster, "HSET gh:account:mira muted_until 99999999999999");
    ck_assert_int_eq(player_try(LOGIN(cluster, .account = "Mira"), NEARBY("hi")), GH__CODE__CODE_MUTED);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_party_takes_only_those_whom_its_leader_invited_while_it_has_room) {
    struct cluster *cluster = TWO_SHARDS("party-max=3");
    struct player *mira = NEWCOMER("Mira", "east"), *bo = NEWCOMER("Bo", "west"), *cy = NEWCOMER("Cy", "west"),
                  *di = NEWCOMER("Di", "east");
    ck_assert_int_eq(player_try(bo, ACCEPT("Mira")), GH__CODE__CODE_NOT_ALLOWED);
    ck_assert_int_eq(player_try(mira, INVITE("Mira")), GH__CODE__CODE_NOT_ALLOWED);
    bring_in(mira, bo);
    ck_assert_int_eq(player_try(bo, INVITE("Cy")), GH__CODE__CODE_NOT_ALLOWED);
    ck_assert_int_eq(player_try(bo, KICK("Mira")), GH__CODE__CODE_NOT_ALLOWED);
    ASK(mira, gh__party, INVITE("Di"));
    bring_in(mira, cy);
    ck_assert_int_eq(player_try(di, ACCEPT("Mira")), GH__CODE__CODE_FULL);

    ASK(cy, gh__said, SAY(PARTY, .text = bytes_of("onward")));
    ck_assert_str_eq(((const Gh__Chat *)AWAIT_MESSAGE(mira, gh__chat))->from, "Cy");
    ck_assert_int_eq(((const Gh__Chat *)AWAIT_MESSAGE(bo, gh__chat))->channel, GH__CHANNEL__CHANNEL_PARTY);
    player_sync(di);
    ck_assert_ptr_null(TAKE_MESSAGE(di, gh__chat));

    ASK(mira, gh__party, PROMOTE("Cy"));
    ASK(cy, gh__party, KICK("Mira"));
    AWAIT(cluster,
          party_of(mira)->id == 0 && party_of(bo)->leader == cy->welcome->dbid && party_of(bo)->n_members == 2);
    ck_assert_uint_eq(((const Gh__Party *)ASK(bo, gh__party, LEAVE))->id, 0);
    AWAIT(cluster, party_of(cy)->id == 0);
    ck_assert_str_eq(redis_text(cluster, "KEYS gh:party:*"), "");
    cluster_end(cluster);
}
END_TEST

START_TEST(a_party_outlives_journeys_crashes_and_lost_letters_but_not_its_sessions) {
    struct cluster *cluster = TWO_SHARDS("lease-ms=1500");
    struct player *mira = NEWCOMER("Mira", "east"), *bo = NEWCOMER("Bo", "west"), *cy = NEWCOMER("Cy", "east");
    bring_in(mira, bo);
    bring_in(mira, cy);
    uint32_t id = party_of(mira)->id;
    cy = LOGIN(cluster, .account = "Cy", .map = "west");
    AWAIT(cluster, party_of(cy)->id == id && strcmp(member_of(mira, 2)->map, "west") == 0);

    unsigned welcomes = mira->welcomes;
    server_kill(player_shard(mira));
    AWAIT(cluster, mira->welcomes > welcomes && party_of(mira)->id == id && party_of(mira)->n_members == 3);

    redis_number(cluster, "CLIENT KILL TYPE pubsub");
    player_logout(mira);
    AWAIT(cluster, party_of(cy)->leader == bo->welcome->dbid);
    player_drop(bo);
    AWAIT(cluster, party_of(cy)->id == id && !member_of(cy, 0)->connected);
    player_logout(cy);
    player_logout(LOGIN(cluster, .account = "Bo"));
    const char *patterns[] = {"gh:party:*", "gh:invitations:*", "gh:calls:*", "gh:session:*"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) ck_assert_str_eq(redis_text(cluster, "KEYS %s", patterns[i]), "");
    cluster_end(cluster);
}
END_TEST

SUITE("social", nearby_chat_reaches_those_in_view_even_with_redis_away, text_that_is_not_one_plain_line_is_refused,
      a_flood_is_bounded_for_each_speaker_and_for_each_place, whispers_and_announcements_cross_shards,
      a_mute_holds_from_the_first_line_until_it_is_lifted_or_over,
      a_party_takes_only_those_whom_its_leader_invited_while_it_has_room,
      a_party_outlives_journeys_crashes_and_lost_letters_but_not_its_sessions)
