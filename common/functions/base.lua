-- What all functions share: how one is defined, and the names of the keys. docs/redis.md says what the keys hold.
--
-- Redis keeps the writes of a function that fails half way, so each checks first and writes last. Each may be run
-- twice, as an unanswered call is repeated. Ids stay strings: Lua's numbers lose digits.

local prefix, database, now_ms

lib = {
  FORMAT = '1', -- Of accounts and characters.
  known = {}, -- What this call has read and does not change. Every command costs, and a login has dozens.
}

--- Registers `body`, which gets the call's arguments after the key prefix as a list.
---@param name string
---@param body fun(args: string[]): table
---@param flags? string[]
function define(name, body, flags)
  redis.register_function({
    function_name = 'gh_' .. VERSION .. '_' .. name,
    flags = flags,
    callback = function(_, args)
      prefix, database = table.remove(args, 1):match('^([^\n]*)\n?(.*)$') -- See `scope` in common/redis_address.h.
      now_ms, lib.known = nil, {}
      return body(args)
    end,
  })
end

--- lib.key('session', 7) is "gh:session:7".
---@param kind string
---@param id? string|integer
---@param part? string
---@return string
function lib.key(kind, id, part)
  if part then return prefix .. kind .. ':' .. id .. ':' .. part end
  return id and prefix .. kind .. ':' .. id or prefix .. kind
end

---@param flat string[] Names and values.
---@return table<string, string>
function lib.fields_of(flat)
  local fields = {}
  for i = 1, #flat, 2 do fields[flat[i]] = flat[i + 1] end
  return fields
end

--- A whole hash as a table, or nil if there is none.
---@param key string
---@return table<string, string>?
function lib.hash(key)
  local flat = redis.call('HGETALL', key)
  return flat[1] and lib.fields_of(flat)
end

---@param kind string
---@return string
function lib.next_id(kind)
  return string.format('%d', redis.call('HINCRBY', lib.key('counters'), kind, '1'))
end

--- Redis's wall clock. It dates things and ages out leftovers; no lease or fence depends on it.
---@return integer
function lib.now_ms()
  if not now_ms then
    local time = redis.call('TIME')
    now_ms = time[1] * 1000 + math.floor(time[2] / 1000)
  end
  return now_ms
end

--- The game's entry map, nil until a shard has published one, and the oldest client that it admits.
---@return string?, number
function lib.game()
  lib.known.game = lib.known.game or redis.call('HMGET', lib.key('game'), 'entry', 'client_version_min')
  return lib.known.game[1] or nil, tonumber(lib.known.game[2]) or 0
end

--- An answer that a client is to see as an Error. `code` is a name from the Code enum, such as 'BANNED'.
---@param code string
---@param message string
function lib.refuse(code, message)
  return { 'result', 'refused', 'code', 'CODE_' .. code, 'message', message }
end

--- Adds to the capped stream of logins, moves and admin actions.
---@param kind string
---@param ... string Names and values.
function lib.event(kind, ...)
  redis.call('XADD', lib.key('events'), 'MAXLEN', '~', '100000', '*', 'event', kind, ...)
end

--- Returns how many processes got the letter.
---@param to string A process id, a role or 'all'.
---@param letter string JSON
---@return integer
function lib.mail(to, letter)
  return redis.call('PUBLISH', lib.key('mail' .. database, to), letter)
end

define('mail', function(args)
  return { 'result', 'ok', 'receivers', lib.mail(args[1], args[2]) }
end, { 'allow-oom' })

define('reply', function(args)
  local key = lib.key('reply', args[1])
  redis.call('RPUSH', key, args[2])
  redis.call('EXPIRE', key, 60)
  return { 'result', 'ok' }
end, { 'allow-oom' })
