-- Who is alive. A process beats by raising a counter, and is given up by whoever sees that counter stand still
-- (common/roster.h). No key expires, so an outage of Redis itself ends no lease.

local ROSTER_CHANGED = '{"command":"roster"}'

---@param id string?
---@return boolean
function lib.is_alive(id)
  return id ~= nil and redis.call('SISMEMBER', lib.key('processes'), id) == 1
end

--- A process that has not beaten for this long is a leftover, and keeps nobody out.
local LEFTOVER_MS = 10000

---@param process table<string, string>
---@return boolean
local function is_local_only(process)
  local address = process.address
  return process.key == '' or address:find('^tcp://127%.') ~= nil or address:find('^tcp://%[::1%]') ~= nil
end

--- Why a newcomer could not work with a process that is there, if it could not.
---@param ours table<string, string>
---@param theirs table<string, string>
---@return string?
local function mismatch(ours, theirs)
  if theirs.protocol ~= ours.protocol then
    return ('speaks cluster protocol %s, and this program %s'):format(theirs.protocol, ours.protocol)
  elseif theirs.key ~= ours.key then
    return 'does not have the same cluster-key as this process. Give every server the same one'
  elseif theirs.machine ~= ours.machine and (is_local_only(ours) or is_local_only(theirs)) then
    return 'is on another machine. Give every server the same --cluster-key-file, from `gatehold keygen`, and a '
      .. '--link-address where it reaches Redis over loopback'
  end
end

define('join', function(args)
  local role, address, pid, host, protocol, version, key, machine = unpack(args)
  local ours = { address = address, protocol = protocol, key = key or '', machine = machine or '' }
  if redis.call('EXISTS', lib.key('restoring')) == 1 then
    return lib.refuse('DAMAGED', 'a restore has not finished. Wait for it, or run `gatehold restore --force` again')
  end
  for _, other in ipairs(redis.call('SMEMBERS', lib.key('processes'))) do
    local theirs = lib.hash(lib.key('process', other))
    local why = theirs and lib.now_ms() - (theirs.seen or 0) < LEFTOVER_MS and mismatch(ours, theirs)
    if why then return lib.refuse('WRONG_VERSION', other .. ' ' .. why) end
  end
  local number = lib.next_id(role .. '-process')
  local id = role .. '-' .. number
  redis.call('HSET', lib.key('process', id), 'role', role, 'number', number, 'address', address, 'pid', pid,
    'host', host, 'protocol', protocol, 'version', version, 'state', 'starting', 'beat', 0, 'players', 0,
    'key', ours.key, 'machine', ours.machine, 'started', lib.now_ms(), 'seen', lib.now_ms())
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
  redis.call('HSET', key, 'seen', lib.now_ms(), unpack(args, 3))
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
  redis.call('DEL', key, lib.key('shard', id, 'commit'), lib.key('shard', id, 'inboxes'))
  lib.event('process gone', 'process', id)
  lib.mail('all', ROSTER_CHANGED)
  return { 'result', 'ok' }
end, { 'allow-oom' })
