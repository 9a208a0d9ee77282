/* world/social/party.c: a shard's copy of each player's party. Every rule of parties is in social.lua. */
#include "world/social/parts.h"

#include "common/mail.h"

uint32_t social_party_id(const struct player *player) {
    return player->persona ? (uint32_t)letter_number(player->persona->party, "id") : 0;
}

bool party_adopt(struct persona *persona, json_t *news) {
    uint64_t stamp = letter_number(news, "stamp");
    json_t *party = json_object_get(news, "party");
    if (!news || stamp < persona->party_stamp) return false;
    persona->party_stamp = stamp;
    if (party == persona->party || json_equal(party, persona->party)) return false;
    json_decref(persona->party);
    persona->party = json_incref(party);
    if (party) social_watch(persona);
    return true;
}

void party_tell(struct player *player, uint32_t seq) {
    const json_t *known = player->persona ? player->persona->party : NULL, *rows = json_object_get(known, "members");
    Gh__Party party = GH__PARTY__INIT;
    party.id = social_party_id(player);
    party.leader = letter_number(known, "leader");
    party.n_members = json_array_size(rows);
    party.members = NEW_ARRAY(Gh__PartyMember *, party.n_members);
    Gh__PartyMember *members = NEW_ARRAY(Gh__PartyMember, party.n_members);
    for (size_t i = 0; i < party.n_members; i++) {
        const json_t *row = json_array_get(rows, i);
        gh__party_member__init(party.members[i] = &members[i]);
        members[i].dbid = letter_number(row, "dbid");
        members[i].name = (char *)letter_text(row, "name");
        members[i].map = (char *)letter_text(row, "map");
        members[i].connected = json_is_true(json_object_get(row, "connected"));
    }
    player_send(player, GH__ID__ID_PARTY, seq, &party.base);
    free(members);
    free(party.members);
}

void party_deliver_news(struct shard *shard, json_t *letter) {
    struct player *player = shard_player_by_dbid(shard, letter_number(letter, "dbid"));
    if (player && player->persona && party_adopt(player->persona, letter)) party_tell(player, 0);
}

void party_deliver_invitation(struct shard *shard, json_t *letter) {
    struct player *player = shard_player_by_dbid(shard, letter_number(letter, "dbid"));
    Gh__PartyInvitation invitation = GH__PARTY_INVITATION__INIT;
    invitation.from = (char *)letter_text(letter, "from");
    invitation.lasts_ms = (uint32_t)letter_number(letter, "lasts_ms");
    if (player) player_send(player, GH__ID__ID_PARTY_INVITATION, 0, &invitation.base);
}

static enum request_result pass_on(const struct request *request, const char *action, const ProtobufCBinaryData *name) {
    if (social_may_act(request)) social_call(request, action, name, bytes_of(""));
    return REQUEST_TAKEN;
}

enum request_result party_on_invite(const struct request *request) {
    return pass_on(request, "invite", &((const Gh__PartyInvite *)request->message)->name);
}

enum request_result party_on_accept(const struct request *request) {
    return pass_on(request, "accept", &((const Gh__PartyAccept *)request->message)->name);
}

enum request_result party_on_leave(const struct request *request) {
    return pass_on(request, "leave", NULL);
}

enum request_result party_on_kick(const struct request *request) {
    return pass_on(request, "kick", &((const Gh__PartyKick *)request->message)->name);
}

enum request_result party_on_promote(const struct request *request) {
    return pass_on(request, "promote", &((const Gh__PartyPromote *)request->message)->name);
}
