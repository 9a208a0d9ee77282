-- A world's life on a shard: opened, handed over to another (world/shard/handover.h), and closed.

--- Deletes a world that has no sessions.
---@param world string
---@return boolean closed
function lib.close_if_empty(world)
  if redis.call('EXISTS', lib.key('world', world, 'sessions')) == 1 then return false end
  local record = lib.hash(lib.key('world', world))
  if record then
    redis.call('ZREM', lib.key('worlds', record.map, record.table), world)
    redis.call('SREM', lib.key('shard', record.shard, 'worlds'), world)
    redis.call('SREM', lib.key('worlds'), world)
    redis.call('DEL', lib.key('world', world), lib.key('world', world, 'snapshot'))
  end
  return true
end

--- Whether a world is running on the shard that it is assigned to.
---@param world string
---@return boolean
function lib.is_running(world)
  local shard, opened_by = unpack(redis.call('HMGET', lib.key('world', world), 'shard', 'opened_by'))
  return opened_by and opened_by == shard and lib.is_alive(shard) or false
end

---@param shard string
---@param world string
---@return boolean
local function is_ours(shard, world)
  return lib.is_alive(shard) and redis.call('HGET', lib.key('world', world), 'shard') == shard
end

-- A snapshot counts only under the epoch that it was stored for. If its adopter dies, the world's next shard has a
-- higher one, so nothing that lay on the ground can be picked up twice.
define('open_world', function(args)
  local shard, world = unpack(args)
  if not is_ours(shard, world) then return { 'result', 'moved' } end
  redis.call('HSET', lib.key('world', world), 'opened_by', shard)
  local key = lib.key('world', world, 'snapshot')
  local epoch, tick, data = unpack(redis.call('HMGET', key, 'epoch', 'tick', 'data'))
  if epoch ~= redis.call('HGET', lib.key('world', world), 'epoch') then return { 'result', 'ok' } end
  redis.call('EXPIRE', key, 600) -- Not deleted: this answer may be lost.
  return { 'result', 'ok', 'tick', tick, 'snapshot', data }
end, { 'allow-oom' })

-- It stays open if somebody is on the way there.
define('close_world', function(args)
  local shard, world = unpack(args)
  return { 'result', (not is_ours(shard, world) or lib.close_if_empty(world)) and 'ok' or 'kept' }
end, { 'allow-oom' })

local MOVED_AT_ONCE = 1000 -- Lua passes only so many arguments.

--- Lists the sessions that a shard has in a world as its heir's, and unsettled. Players wait for this, so it uses few
--- commands.
---@param world string
---@param shard string
---@param heir string
---@return string[]
local function move_sessions(world, shard, heir)
  local ours, now = lib.key('shard', shard, 'sessions'), string.format('%d', lib.now_ms())
  local ids = redis.call('SINTER', lib.key('world', world, 'sessions'), ours)
  for first = 1, #ids, MOVED_AT_ONCE do
    local last, scored = math.min(first + MOVED_AT_ONCE - 1, #ids), {}
    for i = first, last do scored[#scored + 1], scored[#scored + 2] = now, ids[i] end
    redis.call('SREM', ours, unpack(ids, first, last))
    redis.call('SADD', lib.key('shard', heir, 'sessions'), unpack(ids, first, last))
    redis.call('ZADD', lib.key('unsettled'), unpack(scored))
  end
  return ids
end

-- shard, world, heir ('' for the least loaded), tick, snapshot, then session, x, y, carried for each player.
define('hand_over', function(args)
  local shard, world, heir = args[1], args[2], args[3]
  local key = lib.key('world', world)
  if not is_ours(shard, world) or not lib.is_running(world) or lib.close_if_empty(world) then
    return { 'result', 'ok' }
  end
  if heir == '' then heir = lib.least_loaded_shard(shard) end
  if heir == shard or not lib.takes_players(heir) then
    if args[6] then return { 'result', 'nowhere' } end
    redis.call('HDEL', key, 'opened_by') -- Whoever is on the way takes it to the next shard that there is.
    redis.call('DEL', lib.key('world', world, 'snapshot')) -- Adopted once already.
    return { 'result', 'ok' }
  end

  local map = redis.call('HGET', key, 'map')
  local epoch = lib.assign_world(world, heir)
  local snapshot = lib.key('world', world, 'snapshot')
  redis.call('DEL', snapshot)
  redis.call('HSET', snapshot, 'epoch', epoch, 'tick', args[4], 'data', args[5])
  local present = {}
  for i = 6, #args, 4 do present[args[i]] = i end
  for _, id in ipairs(move_sessions(world, shard, heir)) do
    local session, at = lib.key('session', id), present[id]
    local character = lib.key('character', redis.call('HGET', session, 'dbid'))
    local next_epoch = redis.call('HINCRBY', character, 'epoch', '1')
    if at then redis.call('HSET', character, 'map', map, 'x', args[at + 1], 'y', args[at + 2]) end
    redis.call('HSET', session, 'shard', heir, 'state', 'placing', 'carried',
      at and string.format('%d ', next_epoch) .. args[at + 3] or '')
  end
  lib.event('world moved', 'world', world, 'from', shard, 'to', heir)
  return { 'result', 'ok', 'shard', heir:sub(7) }
end, { 'allow-oom' })
