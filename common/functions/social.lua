-- Parties, and the chat that crosses shards (world/social/social.h).
--
-- A party is a list of sessions, its leader first, and each of them names it in its own `party` field. So it outlives
-- portals and shards, and loses a member only when that session ends. A party of one is no party.

local INVITATION_MS, INVITATIONS_MAX = 60000, 16
local CALLS_REMEMBERED = 8 -- As many as a shard lets one player have under way.

---@param id string|false|nil
---@return table<string, string>?
local function session_by_id(id)
  local session = id and lib.hash(lib.key('session', id)) or nil
  if session then session.id = id end
  return session
end

---@param dbid string|false
local function session_of(dbid)
  return session_by_id(dbid and redis.call('HGET', lib.key('character', dbid), 'session'))
end

---@param party string?
---@return table<string, string>[]
local function members_of(party)
  local members = {}
  for _, id in ipairs(party and redis.call('LRANGE', lib.key('party', party), 0, -1) or {}) do
    members[#members + 1] = session_by_id(id)
  end
  return members
end

---@param party string?
---@param members table<string, string>[]
---@return table?
local function describe(party, members)
  if not members[1] then return nil end
  local rows = {}
  for i, member in ipairs(members) do
    rows[i] = { dbid = tonumber(member.dbid), name = member.name, map = member.map, connected = member.state ~= 'away' }
  end
  return { id = tonumber(party), leader = rows[1].dbid, members = rows }
end

---@param session table<string, string>
---@param letter table
local function write_to(session, letter)
  letter.dbid = tonumber(session.dbid)
  lib.mail(session.shard, cjson.encode(letter))
end

--- Tells every member what the party now is, and those who have left that they have none.
---@param party string|false|nil
---@param leavers? table<string, string>[]
function lib.party_changed(party, leavers)
  if not party then return end
  local stamp, members = tonumber(lib.next_id('party-news')), members_of(party)
  local letter = { command = 'party', stamp = stamp, party = describe(party, members) }
  for _, member in ipairs(members) do write_to(member, letter) end
  for _, leaver in ipairs(leavers or {}) do write_to(leaver, { command = 'party', stamp = stamp }) end
end

---@param session table<string, string>
local function leave(session)
  local key, leavers = lib.key('party', session.party), { session }
  redis.call('LREM', key, 0, session.id)
  if redis.call('LLEN', key) == 1 then leavers[2] = session_by_id(redis.call('LPOP', key)) end
  for _, leaver in ipairs(leavers) do redis.call('HDEL', lib.key('session', leaver.id), 'party') end
  lib.party_changed(session.party, leavers)
end

--- For a session that is about to end.
---@param id string
function lib.end_social(id)
  local session = assert(session_by_id(id))
  if session.party then leave(session) end
  redis.call('DEL', lib.key('invitations', id), lib.key('calls', id))
end

--- What a shard keeps of a session, as JSON: its party, and how long it stays muted (-1 is for ever).
---@param id string
---@param party string|false|nil With the next, saves a read where the caller has them.
---@param account string?
---@return string
function lib.social_state(id, party, account)
  if not account then party, account = unpack(redis.call('HMGET', lib.key('session', id), 'party', 'account')) end
  local muted_until = redis.call('HGET', lib.key('account', account), 'muted_until')
  local muted_ms = tonumber(muted_until) and math.min(math.max(muted_until - lib.now_ms(), 0), 1e13) or 0
  return cjson.encode({
    stamp = tonumber(redis.call('HGET', lib.key('counters'), 'party-news') or 0),
    party = describe(party, members_of(party or nil)),
    muted_ms = muted_until == 'forever' and -1 or muted_ms,
  })
end

---@param session table<string, string>
---@return boolean
local function leads(session)
  return redis.call('LINDEX', lib.key('party', session.party), 0) == session.id
end

--- Why a session cannot take another member, if it cannot.
---@param host table<string, string>
---@param size_max integer
local function check_room(host, size_max)
  if not host.party then return nil end
  if not leads(host) then return 'NOT_ALLOWED', "Only a party's leader can bring somebody in." end
  if redis.call('LLEN', lib.key('party', host.party)) >= size_max then return 'FULL', 'The party is full.' end
end

--- Why a letter would not reach a session's client, if it would not.
---@param session table<string, string>
local function check_reach(session)
  if session.state == 'away' then return 'NOT_ONLINE', session.name .. ' is not connected.' end
  if session.state ~= 'playing' or not lib.is_alive(session.shard) then
    return 'RETRY', session.name .. ' is between two worlds.'
  end
end

---@param me table<string, string>
---@param other table<string, string>
local function check_command(me, other)
  if not me.party or not leads(me) then return 'NOT_ALLOWED', "Only a party's leader can do that." end
  if other.party ~= me.party then return 'NOT_ALLOWED', other.name .. ' is not in your party.' end
end

--- Each gets the caller's session, the one that it named, its text and the size of a full party. A refusal is a code
--- and a message, and has changed nothing.
---@type table<string, fun(me: table, other: table, text: string, size_max: integer): string?, string?>
local actions = {}

function actions.whisper(me, other, text)
  local code, message = check_reach(other)
  if code then return code, message end
  local letter = { command = 'chat', from = me.name, to = other.name, text = text }
  write_to(other, letter)
  write_to(me, letter)
end

function actions.say(me, _, text)
  if not me.party then return 'NOT_ALLOWED', 'You are in no party.' end
  local letter = { command = 'chat', from = me.name, text = text }
  for _, member in ipairs(members_of(me.party)) do write_to(member, letter) end
end

function actions.invite(me, other, _, size_max)
  if other.party then return 'NOT_ALLOWED', other.name .. ' is in a party already.' end
  local code, message = check_room(me, size_max)
  if not code then code, message = check_reach(other) end
  if code then return code, message end
  local key = lib.key('invitations', other.id)
  redis.call('ZADD', key, lib.now_ms() + INVITATION_MS, me.id)
  redis.call('ZREMRANGEBYRANK', key, 0, -INVITATIONS_MAX - 1)
  write_to(other, { command = 'invitation', from = me.name, lasts_ms = INVITATION_MS })
end

function actions.accept(me, host, _, size_max)
  local invitations = lib.key('invitations', me.id)
  if tonumber(redis.call('ZSCORE', invitations, host.id) or 0) < lib.now_ms() then
    return 'NOT_ALLOWED', 'You have no invitation from ' .. host.name .. '.'
  end
  if me.party then return 'NOT_ALLOWED', 'Leave your party first.' end
  local code, message = check_room(host, size_max)
  if code then return code, message end
  local party = host.party or lib.next_id('party')
  for _, joiner in ipairs(host.party and { me } or { host, me }) do
    redis.call('RPUSH', lib.key('party', party), joiner.id)
    redis.call('HSET', lib.key('session', joiner.id), 'party', party)
  end
  redis.call('ZREM', invitations, host.id)
  lib.party_changed(party)
end

function actions.leave(me)
  if not me.party then return 'NOT_ALLOWED', 'You are in no party.' end
  leave(me)
end

function actions.kick(me, other)
  local code, message = check_command(me, other)
  if code then return code, message end
  leave(other)
end

function actions.promote(me, other)
  local code, message = check_command(me, other)
  if code then return code, message end
  redis.call('LREM', lib.key('party', me.party), 0, other.id)
  redis.call('LPUSH', lib.key('party', me.party), other.id)
  lib.party_changed(me.party)
end

---@param me table<string, string>
---@param action string
---@param name_key string '' if the action names nobody.
---@param text string
---@param size_max integer
local function act(me, action, name_key, text, size_max)
  local other = name_key ~= '' and session_of(redis.call('HGET', lib.key('names'), name_key)) or nil
  if name_key ~= '' and not other then return 'NOT_ONLINE', 'Nobody of that name is online.' end
  if other and other.id == me.id then return 'NOT_ALLOWED', 'That is you.' end
  return actions[action](me, other, text, size_max)
end

-- One request of a player. The outcomes of its last few are kept under their numbers, so that none runs twice.
define('social', function(args)
  local shard, dbid, epoch, number, connection, seq, action, name_key, text, size_max = unpack(args)
  local answer = lib.refuse('RETRY', 'You are between two worlds.')
  if lib.holds(shard, dbid, epoch) then
    local me = assert(session_of(dbid))
    local calls, slot = lib.key('calls', me.id), number % CALLS_REMEMBERED
    local kept_epoch, kept_number, code, message =
      (redis.call('HGET', calls, slot) or ''):match('^(%d+) (%d+) (%S*) (.*)$')
    if kept_epoch ~= epoch or tonumber(kept_number) < tonumber(number) then
      code, message = act(me, action, name_key, text, assert(tonumber(size_max)))
      redis.call('HSET', calls, slot, table.concat({ epoch, number, code or '', message or '' }, ' '))
    end
    answer = (code or '') ~= '' and lib.refuse(code, message)
      or { 'result', 'ok', 'social', text == '' and lib.social_state(me.id) or '' }
  end
  return { 'connection', connection, 'seq', seq, unpack(answer) }
end, { 'allow-oom' })

-- dbids. Answers with the dbid and state of each that has a session.
define('social_states', function(args)
  local states = {}
  for _, dbid in ipairs(args) do
    local id = redis.call('HGET', lib.key('character', dbid), 'session')
    if id then
      states[#states + 1] = dbid
      states[#states + 1] = lib.social_state(id)
    end
  end
  return { 'result', 'ok', 'states', states }
end, { 'no-writes' })
