-- The one way to place a player: at login, through a portal, in a drain and after a crash.
--
--   placing --attach--> playing <--> away --release--> released --place--> placing
--      any state, when its shard is given up ----------> lost -----place--> placing
--
-- Placing and releasing each raise the character's epoch, which fences every earlier owner. A session that no shard
-- holds (placing, released, lost) is in the sorted set `unsettled`, from which sessions.lua sweeps it if nobody comes.

local HELD = { placing = true, playing = true, away = true }

--- The answer for when nothing is wrong but that the cluster is not ready. The gateway asks again.
local WAIT = { 'result', 'wait' }

---@param id string?
---@return boolean
function lib.takes_players(id)
  return id ~= nil and redis.call('HGET', lib.key('process', id), 'state') == 'ready'
end

---@param except string?
---@return string? id The shard with the fewest players, counting each world as one more.
function lib.least_loaded_shard(except)
  local best, best_load
  for _, id in ipairs(redis.call('SMEMBERS', lib.key('processes'))) do
    if id:sub(1, 6) == 'world-' and id ~= except and lib.takes_players(id) then
      local load = redis.call('SCARD', lib.key('shard', id, 'sessions'))
        + redis.call('SCARD', lib.key('shard', id, 'worlds'))
      if not best or load < best_load then best, best_load = id, load end
    end
  end
  return best
end

--- Gives a world to a shard, under a new epoch of its own.
---@param world string
---@param shard string
---@return integer epoch
function lib.assign_world(world, shard)
  local key = lib.key('world', world)
  local previous = redis.call('HGET', key, 'shard')
  if previous then redis.call('SREM', lib.key('shard', previous, 'worlds'), world) end
  redis.call('SADD', lib.key('shard', shard, 'worlds'), world)
  redis.call('HSET', key, 'shard', shard)
  redis.call('HDEL', key, 'opened_by')
  return redis.call('HINCRBY', key, 'epoch', 1)
end

---@param map string
---@return {entry: boolean, private: boolean, capacity: integer}?
local function rules_of(map)
  if map and lib.known.map ~= map then
    local rules = redis.call('HGET', lib.key('maps'), map)
    lib.known.map, lib.known.rules = map, rules and cjson.decode(rules) or nil
  end
  return map and lib.known.rules
end

--- A refusal if the game does not let a client ask for this place.
---@param map string
---@param table_id string
function lib.check_wish(map, table_id)
  local entry = lib.game()
  if not entry then return WAIT end
  if map == '' and table_id == '0' then return nil end
  local rules = rules_of(map ~= '' and map or entry)
  if not rules then return lib.refuse('NO_SUCH_MAP', 'This game has no such map.') end
  if not rules.entry then return lib.refuse('NOT_ALLOWED', 'This map cannot be entered by logging in.') end
  if table_id ~= '0' and not rules.tables then return lib.refuse('NOT_ALLOWED', 'This map has no tables.') end
end

--- The oldest world for a map and table that has room, or nil if one must be opened, or false if the table is full.
--- A full world is taken off the list until somebody leaves it, so a login costs the same among any number of them.
---@param map string
---@param table_id string
---@param capacity integer 0 for no limit.
---@return string|false|nil
local function world_with_room(map, table_id, capacity)
  local worlds = lib.key('worlds', map, table_id)
  while true do
    local world = redis.call('ZRANGE', worlds, '0', '0')[1]
    if not world or capacity == 0 or redis.call('SCARD', lib.key('world', world, 'sessions')) < capacity then
      return world
    end
    if table_id ~= '0' then return false end
    redis.call('ZREM', worlds, world)
  end
end

---@param map string
---@param table_id string
---@return string
local function open_world(map, table_id)
  local world = lib.next_id('world')
  redis.call('HSET', lib.key('world', world), 'map', map, 'table', table_id)
  redis.call('ZADD', lib.key('worlds', map, table_id), world, world)
  redis.call('SADD', lib.key('worlds'), world)
  return world
end

--- Where a character that no shard holds is to go: the wish, the session's place, the saved map or the entry map.
---@param character table<string, string>
---@param session table<string, string>?
---@param wish {map: string, table: string}?
---@return string, string
local function destination(character, session, wish)
  if wish then return wish.map, wish.table end
  if session and rules_of(session.map) then return session.map, session.table end
  local saved = rules_of(character.map)
  if saved and not saved.private then return character.map, '0' end
  return lib.game() or '', '0'
end

--- Records a new route, but for the character's new epoch and session, which the caller stores. Returns the session as
--- it now is, or nil and the answer to give.
---@param dbid string
---@param character table<string, string>
---@param session table<string, string>?
---@param wish {map: string, table: string}?
local function route(dbid, character, session, wish)
  local map, table_id = destination(character, session, wish)
  local rules = rules_of(map)
  if not rules then return nil, WAIT end

  local stays = session and session.map == map and session.table == table_id and session.world ~= ''
    and redis.call('EXISTS', lib.key('world', session.world)) == 1
  local world = session and stays and session.world or world_with_room(map, table_id, rules.capacity)
  if world == false then -- A journey to a table that has filled up ends at the entry map.
    return route(dbid, character, session, { map = lib.game(), table = '0' })
  end
  local shard = world and redis.call('HGET', lib.key('world', world), 'shard') or nil
  local ready = lib.takes_players(shard) and shard or lib.least_loaded_shard()
  if not ready then return nil, WAIT end
  local moves = ready ~= shard and not (world and lib.is_running(world)) -- Or else its shard is about to hand it over.
  if moves then shard = ready end

  world = world or open_world(map, table_id)
  if moves then lib.assign_world(world, shard) end
  local id = session and character.session or lib.next_id('session')
  local now = string.format('%d', lib.now_ms())
  if session then
    lib.unlist_session(id, session, session.world ~= world)
    if session.shard ~= shard then
      lib.event('move', 'session', id, 'dbid', dbid, 'from', session.shard, 'to', shard)
    end
  else
    redis.call('HSET', lib.key('online'), character.name, id)
  end
  redis.call('HSET', lib.key('session', id), 'account', character.account, 'name', character.name, 'dbid', dbid,
    'gateway', session and session.gateway or '', 'since', session and session.since or now,
    'shard', shard, 'world', world, 'map', map, 'table', table_id, 'state', 'placing')
  redis.call('SADD', lib.key('world', world, 'sessions'), id)
  redis.call('SADD', lib.key('shard', shard, 'sessions'), id)
  redis.call('ZADD', lib.key('unsettled'), now, id)
  character.epoch, character.session = string.format('%d', character.epoch + 1), id
  return { shard = shard, world = world, map = map, table = table_id }
end

--- What placing needs of a character, without its saved data. nil if it is damaged or from a newer version.
---@param dbid string
---@return table<string, string>?
local function character_of(dbid)
  local fields = redis.pcall('HMGET', lib.key('character', dbid), 'format', 'name', 'account', 'epoch', 'session',
    'map', 'connection', 'connections')
  if fields.err or fields[1] ~= lib.FORMAT then return nil end
  if not (fields[2] and fields[3] and tonumber(fields[4]) and tonumber(fields[8] or 0)) then return nil end
  return { name = fields[2], account = fields[3], epoch = fields[4], session = fields[5] or nil,
    map = fields[6] or nil, connection = fields[7] or '0', connections = fields[8] or '0' }
end

local function damaged()
  return lib.refuse('DAMAGED', 'This character is damaged, or was saved by a newer version of the server.')
end

---@param dbid string
---@param character table<string, string>
---@param session table<string, string>?
---@param wish {map: string, table: string}?
---@param connection string? The number of a connection that is new.
local function answer_with_route(dbid, character, session, wish, connection)
  local is_held = session and HELD[session.state] and lib.is_alive(session.shard)
  if not is_held then
    local refusal
    session, refusal = route(dbid, character, session, wish)
    if not session then return refusal end
  end
  if connection or not is_held then
    redis.call('HSET', lib.key('character', dbid), 'epoch', character.epoch, 'session', character.session,
      'connections', connection or character.connections)
  end
  return { 'result', 'ok', 'dbid', dbid, 'session', character.session, 'epoch', character.epoch,
    'shard', session.shard:sub(7), 'world', session.world, 'map', session.map, 'table', session.table,
    'connection', connection or '0', 'wish_map', wish and wish.map or '' }
end

--- Places a new connection of a character. One that a live shard holds stays there, and that shard sees to the wish.
---@param dbid string
---@param request LoginRequest
---@param created {name: string, account: string}? Of a character that this call has made.
function lib.place(dbid, request, created)
  local character = created and { name = created.name, account = created.account, epoch = '0', connections = '0' }
    or character_of(dbid)
  if not character then return damaged() end
  local session = character.session and lib.hash(lib.key('session', character.session))
  local wish
  if (request.map ~= '' or request.table ~= '0') and not (session and request.resume) then
    local refusal = lib.check_wish(request.map, request.table)
    if refusal then return refusal end
    wish = { map = request.map ~= '' and request.map or lib.game(),
      table = request.table }
    local is_there = session and session.map == wish.map and session.table == wish.table
    local capacity = wish.table ~= '0' and not is_there and assert(rules_of(wish.map)).capacity or 0
    if capacity > 0 and world_with_room(wish.map, wish.table, capacity) == false then
      return lib.refuse('FULL', 'That table is full.')
    end
  end
  -- The number only counts once a shard attaches it, so a call that is repeated late displaces nobody.
  local connection = string.format('%d', character.connections + 1)
  local answer = not session and lib.await_turn(dbid, request)
    or answer_with_route(dbid, character, session, wish, connection)
  if answer[2] == 'ok' and not session and lib.known.has_line then lib.end_wait(dbid) end
  return answer
end

-- dbid, session, connection: places again a connection that was placed before.
define('place_again', function(args)
  local dbid, id, connection = unpack(args)
  local character = character_of(dbid)
  if not character then return damaged() end
  if tonumber(character.connection) > tonumber(connection) then
    return lib.refuse('REPLACED', 'This character has logged in somewhere else.')
  end
  local session = character.session == id and lib.hash(lib.key('session', id))
  if not session then return lib.eviction(dbid, id) or lib.refuse('RETRY', 'The session has ended. Log in again.') end
  local answer = answer_with_route(dbid, character, session)
  if answer == WAIT then redis.call('ZADD', lib.key('unsettled'), 'XX', lib.now_ms(), id) end
  return answer
end, { 'allow-oom' })

-- The entry map, the oldest client version, then each map's name and rules. Only shards read the game.
define('publish_game', function(args)
  redis.call('DEL', lib.key('maps'))
  for i = 3, #args, 2 do redis.call('HSET', lib.key('maps'), args[i], args[i + 1]) end
  redis.call('HSET', lib.key('game'), 'entry', args[1], 'client_version_min', args[2])
  return { 'result', 'ok' }
end, { 'allow-oom' })
