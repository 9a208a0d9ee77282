-- A session from the moment that a shard takes it up until it ends, and the sweeping of those that nobody holds.
-- placement.lua has the states.

--- Whether a shard's write for a character counts: the fence.
---@param shard string
---@param dbid string
---@param epoch string
---@return boolean
function lib.holds(shard, dbid, epoch)
  return lib.is_alive(shard) and redis.pcall('HGET', lib.key('character', dbid), 'epoch') == epoch
end

--- Takes a session off its shard's list, and perhaps its world's. A world that its shard has opened is closed by it.
---@param id string
---@param session table<string, string>
---@param leaves_world boolean
function lib.unlist_session(id, session, leaves_world)
  redis.call('SREM', lib.key('shard', session.shard, 'sessions'), id)
  if not leaves_world or session.world == '' then return end
  if redis.call('SREM', lib.key('world', session.world, 'sessions'), id) == 1 then
    redis.call('ZADD', lib.key('worlds', session.map, session.table), session.world, session.world)
  end
  if not lib.is_running(session.world) then lib.close_if_empty(session.world) end
end

--- Removes one session's keys, and never a newer session's.
---@param id string
function lib.end_session(id)
  local session = lib.hash(lib.key('session', id))
  redis.call('ZREM', lib.key('unsettled'), id)
  if not session then return end
  local character = lib.key('character', session.dbid)
  lib.end_social(id)
  lib.unlist_session(id, session, true)
  local online = lib.key('online')
  if redis.call('HGET', online, session.name) == id then redis.call('HDEL', online, session.name) end
  if redis.pcall('HGET', character, 'session') == id then
    redis.call('HDEL', character, 'session')
    redis.call('HINCRBY', character, 'epoch', 1)
  end
  redis.call('DEL', lib.key('session', id))
  lib.event('logout', 'session', id, 'dbid', session.dbid)
end

local STORED_KEPT = 32

--- Notes the last stored request of the connection that is being replaced, before a later one's write covers it. A
--- client may come back to ask after another device has played.
---@param key string
---@param character table<string, string>
local function remember_stored(key, character)
  if not character.stored_connection or character.stored_connection ~= character.connection then return end
  local kept = { character.stored_connection .. ':' .. character.stored_seq }
  for pair in (character.stored_earlier or ''):gmatch('%S+') do
    if #kept < STORED_KEPT then kept[#kept + 1] = pair end
  end
  redis.call('HSET', key, 'stored_earlier', table.concat(kept, ' '))
end

---@param character table<string, string>
---@param connection string
---@return string|integer
local function stored_seq(character, connection)
  if character.stored_connection == connection then return character.stored_seq end
  return (' ' .. (character.stored_earlier or '')):match(' ' .. connection .. ':(%d+)') or 0
end

--- Marks a session as held by its shard, and answers with the character.
---@param shard string
---@param dbid string
---@param character table<string, string>
---@param stored string|integer
---@param ... string Names and values for the session.
local function take_up(shard, dbid, character, stored, ...)
  local session_key = lib.key('session', character.session)
  local carried, party = unpack(redis.call('HMGET', session_key, 'carried', 'party'))
  redis.call('HSET', session_key, ...)
  redis.call('ZREM', lib.key('unsettled'), character.session)
  lib.party_changed(party)
  lib.ring_inbox(shard, dbid)
  -- What a session carries is good for the one placement that follows its release.
  local carried_to, state = (carried or ''):match('^(%d+) (.*)$')
  return { 'result', 'ok', 'name', character.name, 'version', character.version or '', 'data', character.data or false,
    'map', character.map or '', 'x', character.x or 0, 'y', character.y or 0, 'stored', stored,
    'carried', carried_to == character.epoch and state or '',
    'social', lib.social_state(character.session, party, character.account) }
end

-- Binds a connection to a character that the shard holds or is to load.
define('attach', function(args)
  local shard, dbid, epoch, connection, resumes, gateway, address = unpack(args)
  local key = lib.key('character', dbid)
  local character = lib.is_alive(shard) and lib.hash(key)
  if not character or character.epoch ~= epoch then return { 'result', 'moved' } end
  local current = character.connection or '0'
  if tonumber(current) > tonumber(connection) then
    return lib.refuse('REPLACED', 'This character has logged in somewhere else.')
  end
  if current ~= connection then
    remember_stored(key, character)
    character.previous_connection = current
    redis.call('HSET', key, 'connection', connection, 'previous_connection', current)
    lib.event('login', 'session', character.session, 'dbid', dbid, 'gateway', gateway, 'address', address)
  end
  if resumes == '0' then resumes = character.previous_connection end
  return take_up(shard, dbid, character, stored_seq(character, resumes or '0'),
    'state', 'playing', 'gateway', gateway, 'address', address)
end, { 'allow-oom' })

-- Loads a character that came with its world while its connection was down.
define('adopt', function(args)
  local shard, dbid, epoch = unpack(args)
  if not lib.holds(shard, dbid, epoch) then return { 'result', 'moved' } end
  return take_up(shard, dbid, assert(lib.hash(lib.key('character', dbid))), 0, 'state', 'away')
end, { 'allow-oom' })

-- shard, dbid, epoch, connection: that connection has dropped.
define('away', function(args)
  local shard, dbid, epoch, connection = unpack(args)
  if not lib.holds(shard, dbid, epoch) then return { 'result', 'moved' } end
  local id, current = unpack(redis.call('HMGET', lib.key('character', dbid), 'session', 'connection'))
  if current ~= connection then return { 'result', 'ok' } end
  redis.call('HSET', lib.key('session', id), 'state', 'away')
  lib.party_changed(redis.call('HGET', lib.key('session', id), 'party'))
  return { 'result', 'ok' }
end, { 'allow-oom' })

-- Lets a character go, at the position given if there is one. `how` is 'end', 'travel' to a map and table, or 'stay'
-- in its world, wherever that goes.
define('release', function(args)
  local shard, dbid, epoch, map, x, y, how, next_map, next_table, carried, ended_token = unpack(args)
  if ended_token ~= '' then redis.call('DEL', lib.key('token', ended_token)) end
  if not lib.holds(shard, dbid, epoch) then return { 'result', 'moved' } end
  local key = lib.key('character', dbid)
  local id = redis.call('HGET', key, 'session')
  if map ~= '' then redis.call('HSET', key, 'map', map, 'x', x, 'y', y) end
  if how == 'end' then
    lib.end_session(id)
    return { 'result', 'ok' }
  end
  local session_key = lib.key('session', id)
  local next_epoch = string.format('%d', redis.call('HINCRBY', key, 'epoch', 1) + 1)
  lib.unlist_session(id, assert(lib.hash(session_key)), how == 'travel')
  if how == 'travel' then redis.call('HSET', session_key, 'world', '', 'map', next_map, 'table', next_table) end
  redis.call('HSET', session_key, 'state', 'released', 'carried', next_epoch .. ' ' .. carried)
  redis.call('ZADD', lib.key('unsettled'), lib.now_ms(), id)
  return { 'result', 'ok' }
end, { 'allow-oom' })

-- shard, then dbid, epoch, map, x, y for each character that has walked.
define('save_positions', function(args)
  if not lib.is_alive(args[1]) then return { 'result', 'gone' } end
  for i = 2, #args, 5 do
    local key = lib.key('character', args[i])
    if redis.pcall('HGET', key, 'epoch') == args[i + 1] then
      redis.call('HSET', key, 'map', args[i + 2], 'x', args[i + 3], 'y', args[i + 4])
    end
  end
  return { 'result', 'ok' }
end, { 'allow-oom' })

local SWEPT_AT_ONCE = 200

--- Marks some of a dead shard's sessions as lost, and once there are none, closes its empty worlds.
---@param shard string
local function sweep_shard(shard)
  local sessions = redis.call('SPOP', lib.key('shard', shard, 'sessions'), SWEPT_AT_ONCE)
  for _, id in ipairs(sessions) do
    redis.call('HSET', lib.key('session', id), 'state', 'lost')
    redis.call('ZADD', lib.key('unsettled'), lib.now_ms(), id)
  end
  if sessions[1] then return end
  local worlds = redis.call('SPOP', lib.key('shard', shard, 'worlds'), SWEPT_AT_ONCE)
  for _, world in ipairs(worlds) do lib.close_if_empty(world) end
  if not worlds[1] then redis.call('SREM', lib.key('unswept'), shard) end
end

local RETURN_MS = 5000

--- False for a while after a gap in the sweeping. Redis or every login process was away then, or the clock has jumped,
--- so sessions look old whose gateways have had no chance to ask for them.
---@return boolean
local function may_end_sessions()
  local key, now = lib.key('sweeping'), lib.now_ms()
  local last, since = unpack(redis.call('HMGET', key, 'last', 'since'))
  if math.abs(now - (last or 0)) > RETURN_MS then since = now end
  redis.set_repl(redis.REPL_NONE)
  redis.call('HSET', key, 'last', now, 'since', since)
  redis.set_repl(redis.REPL_ALL)
  return now - since >= RETURN_MS
end

-- One short round of clean-up, which ends sessions that have been unsettled for the milliseconds given.
-- With 0, which is for when no server runs, it ends them all. The answer's "more" is 1 if another round is worth it.
define('sweep', function(args)
  local shard = redis.call('SRANDMEMBER', lib.key('unswept'))
  if shard then sweep_shard(shard) end
  local ends_all = args[1] == '0'
  local stale = (ends_all or may_end_sessions()) and redis.call('ZRANGEBYSCORE', lib.key('unsettled'), '-inf',
    ends_all and '+inf' or lib.now_ms() - args[1], 'LIMIT', 0, SWEPT_AT_ONCE) or {}
  for _, id in ipairs(stale) do lib.end_session(id) end
  return { 'result', 'ok', 'more', (shard or stale[1]) and 1 or 0 }
end, { 'allow-oom' })
