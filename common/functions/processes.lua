-- Who is alive. A process beats by raising a counter, and is given up by whoever sees that counter stand still
-- (common/roster.h). No key expires, so an outage of Redis itself ends no lease.

local ROSTER_CHANGED = '{"command":"roster"}'

---@param id string?
---@return boolean
function lib.is_alive(id)
  return id ~= nil and redis.call('SISMEMBER', lib.key('processes'), id) == 1
end

define('join', function(args)
  local role, address, pid, host, protocol, version = unpack(args)
  for _, other in ipairs(redis.call('SMEMBERS', lib.key('processes'))) do
    local theirs = redis.call('HGET', lib.key('process', other), 'protocol')
    if theirs and theirs ~= protocol then
      return lib.refuse('WRONG_VERSION', ('%s speaks cluster protocol %s, and this program %s'):format(
        other, theirs, protocol))
    end
  end
  local number = lib.next_id(role .. '-process')
  local id = role .. '-' .. number
  redis.call('HSET', lib.key('process', id), 'role', role, 'number', number, 'address', address, 'pid', pid,
    'host', host, 'protocol', protocol, 'version', version, 'state', 'starting', 'beat', 0, 'players', 0,
    'started', lib.now_ms())
  redis.call('SADD', lib.key('processes'), id)
  lib.mail('all', ROSTER_CHANGED)
  return { 'result', 'ok', 'number', number }
end, { 'allow-oom' })

-- id, state, then names and values of figures. Answers with every process's role, number, address and beat.
define('beat', function(args)
  local id, state = args[1], args[2]
  if not lib.is_alive(id) then return { 'result', 'gone' } end
  local key = lib.key('process', id)
  if redis.call('HGET', key, 'state') ~= state then redis.call('HSET', key, 'state', state) end
  redis.set_repl(redis.REPL_NONE) -- Worthless after a restart, so not worth a write to disk.
  redis.call('HINCRBY', key, 'beat', 1)
  if args[3] then redis.call('HSET', key, unpack(args, 3)) end
  local roster = {}
  for i, other in ipairs(redis.call('SMEMBERS', lib.key('processes'))) do
    roster[i] = redis.call('HMGET', lib.key('process', other), 'role', 'number', 'address', 'beat')
  end
  return { 'result', 'ok', 'roster', roster }
end, { 'allow-oom' })

-- Gives a process up: at once, or only if its beat is still the one given. From here on its writes are refused.
define('give_up', function(args)
  local id, beat = args[1], args[2]
  local key = lib.key('process', id)
  if not lib.is_alive(id) or (beat and redis.call('HGET', key, 'beat') ~= beat) then return { 'result', 'kept' } end
  if redis.call('HGET', key, 'role') == 'world' then redis.call('SADD', lib.key('unswept'), id) end
  redis.call('SREM', lib.key('processes'), id)
  redis.call('DEL', key, lib.key('shard', id, 'commit'))
  lib.event('process gone', 'process', id)
  lib.mail('all', ROSTER_CHANGED)
  return { 'result', 'ok' }
end, { 'allow-oom' })
