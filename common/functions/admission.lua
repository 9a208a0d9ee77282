-- Who may start a session now: maintenance, the client's version, and the line that forms when the cluster is full.
--
-- The line is the sorted set `queue`, of dbids by their numbers. With room for N more, its first N may enter, so nobody
-- overtakes whichever gateway or login process is quicker. Gateways vouch for their part of it every second and put
-- back whatever is missing, so it is never written to disk.

local UNVOUCHED_MAX_MS, SWEPT_AT_ONCE = 10000, 500

--- A refusal if this client, of this account, may not come in.
---@param request LoginRequest
---@param account table<string, string>? nil for one that is yet to be made.
function lib.check_admission(request, account)
  local _, least = lib.game()
  if tonumber(request.client_version) < least then
    return lib.refuse('UPDATE_CLIENT', ('This game needs version %d of its client. Please update.'):format(least))
  end
  local message = not (account and account.staff) and redis.call('GET', lib.key('maintenance'))
  if message then return lib.refuse('MAINTENANCE', message ~= '' and message or 'Closed for maintenance.') end
end

---@param players_max string|false
---@return number
local function room_left(players_max)
  local most = tonumber(players_max) or 0
  return most == 0 and math.huge or most - redis.call('HLEN', lib.key('online'))
end

---@param dbid string
---@param number string
---@return integer ahead
local function stand_in_line(dbid, number)
  redis.call('ZADD', lib.key('queue'), 'LT', number, dbid)
  redis.call('ZADD', lib.key('queue', 'vouched'), lib.now_ms(), dbid)
  return redis.call('ZRANK', lib.key('queue'), dbid)
end

---@param dbids string[]
local function leave_line(dbids)
  redis.call('ZREM', lib.key('queue'), unpack(dbids))
  redis.call('ZREM', lib.key('queue', 'vouched'), unpack(dbids))
end

--- For a character with no session: nil if it may have one, or else the answer that says where it stands.
---@param dbid string
---@param request LoginRequest
function lib.await_turn(dbid, request)
  local queue = lib.key('queue')
  local waiting = redis.call('ZCARD', queue)
  local ahead = waiting > 0 and redis.call('ZRANK', queue, dbid) or waiting
  lib.known.has_line = waiting > 0
  if request.is_staff or ahead < room_left(request.players_max) then return nil end
  local number = redis.call('ZSCORE', queue, dbid) or lib.next_id('queue')
  redis.set_repl(redis.REPL_NONE)
  ahead = stand_in_line(dbid, number)
  redis.set_repl(redis.REPL_ALL)
  return { 'result', 'queued', 'queued_dbid', dbid, 'number', number, 'place', ahead + 1 }
end

---@param dbid string
function lib.end_wait(dbid)
  leave_line({ dbid })
end

-- A dbid and its number for each connection that waits. Answers with their places, and how many may enter.
define('queue_vouch', function(args)
  redis.set_repl(redis.REPL_NONE)
  local places = {}
  for i = 1, #args, 2 do
    local is_in = redis.call('HEXISTS', lib.key('character', args[i]), 'session') == 1
    places[#places + 1] = is_in and 0 or stand_in_line(args[i], args[i + 1]) + 1
  end
  local room = room_left(redis.call('HGET', lib.key('game'), 'players_max'))
  return { 'result', 'ok', 'places', places, 'room', math.max(math.min(room, 1e9), 0) }
end, { 'allow-oom' })

define('queue_leave', function(args)
  redis.set_repl(redis.REPL_NONE)
  leave_line(args)
  return { 'result', 'ok' }
end, { 'allow-oom' })

--- Notes the limit for gateways to read, and drops those whose gateway has died.
---@param players_max string
function lib.tidy_line(players_max)
  if redis.call('HGET', lib.key('game'), 'players_max') ~= players_max then
    redis.call('HSET', lib.key('game'), 'players_max', players_max)
  end
  local stale = redis.call('ZRANGEBYSCORE', lib.key('queue', 'vouched'), '-inf', lib.now_ms() - UNVOUCHED_MAX_MS,
    'LIMIT', 0, SWEPT_AT_ONCE)
  if stale[1] then leave_line(stale) end
end
