-- What admins do to accounts and sessions (deploy/admin/). Whatever changes something takes the admin's name first, and
-- adds an event. Events name a character by its dbid, so that no name outlives its account.

local SWEPT_AT_ONCE = 500

---@param by string
---@param action string
---@param ... string Names and values.
function lib.admin_event(by, action, ...)
  lib.event('admin', 'action', action, 'by', by, ...)
end

--- Registers a function whose arguments start with the admin's name and a dbid. `body` gets those, the key of the
--- character's account and the other arguments, and may leave out its answer.
---@param name string
---@param body fun(by: string, dbid: string, account: string, ...: string): table?
local function define_for_account(name, body)
  define(name, function(args)
    local account = redis.call('HGET', lib.key('character', args[2]), 'account')
    if not account or redis.call('EXISTS', lib.key('account', account)) == 0 then
      return lib.refuse('NOT_ALLOWED', 'that account has been deleted')
    end
    return body(args[1], args[2], lib.key('account', account), unpack(args, 3)) or { 'result', 'ok' }
  end, { 'allow-oom' })
end

---@param for_ms string '' for ever.
---@return string
local function deadline(for_ms)
  return for_ms == '' and 'forever' or string.format('%d', lib.now_ms() + for_ms)
end

-- The key of a character's or an account's name, or "dbid:N". Answers with a dbid of 0 if there is no such character.
define('identify', function(args)
  local dbid = args[1]:match('^dbid:(%d+)$') or redis.call('HGET', lib.key('names'), args[1])
    or (redis.call('HGET', lib.key('account', args[1]), 'characters') or ''):match('%d+')
  local name, session = unpack(dbid and redis.call('HMGET', lib.key('character', dbid), 'name', 'session') or {})
  return { 'result', 'ok', 'dbid', name and dbid or 0, 'name', name or '', 'session', session or 0,
    'shard', session and redis.call('HGET', lib.key('session', session), 'shard') or '' }
end, { 'no-writes' })

-- admin, action, then names and values.
define('record_action', function(args)
  lib.admin_event(unpack(args))
  return { 'result', 'ok' }
end, { 'allow-oom' })

-- session, code, message, '1' to pass over its shard. Answers with the shard to ask if a live one holds the session.
-- Otherwise it ends the session, and leaves word for the connection, which is sure to ask to be placed again.
define('evict', function(args)
  local id, code, message, by_force = unpack(args)
  local session = lib.hash(lib.key('session', id))
  if not session then return { 'result', 'ok' } end
  if (session.state == 'playing' or session.state == 'away') and lib.is_alive(session.shard) and by_force ~= '1' then
    return { 'result', 'held', 'shard', session.shard }
  end
  redis.call('HSET', lib.key('character', session.dbid), 'evicted', id .. ' ' .. code .. ' ' .. message)
  lib.end_session(id)
  return { 'result', 'ok' }
end, { 'allow-oom' })

--- What a connection is told whose session was evicted, if it was.
---@param dbid string
---@param session string
function lib.eviction(dbid, session)
  local word = redis.call('HGET', lib.key('character', dbid), 'evicted') or ''
  local id, code, message = word:match('^(%d+) (%u+) (.*)$')
  return id == session and lib.refuse(code, message) or nil
end

define_for_account('ban', function(by, dbid, account, for_ms, reason)
  local until_ms = deadline(for_ms)
  redis.call('HSET', account, 'banned_until', until_ms, 'ban_reason', reason)
  -- A guest's token is its only way in, so ending that would make every ban final.
  if redis.call('HEXISTS', account, 'guest') == 0 then redis.call('HINCRBY', account, 'generation', 1) end
  lib.admin_event(by, 'ban', 'dbid', dbid, 'until', until_ms, 'reason', reason)
end)

define_for_account('unban', function(by, dbid, account)
  local changed = redis.call('HDEL', account, 'banned_until', 'ban_reason') > 0
  if changed then lib.admin_event(by, 'unban', 'dbid', dbid) end
  return { 'result', 'ok', 'changed', changed and 1 or 0 }
end)

define_for_account('mute', function(by, dbid, account, for_ms)
  local until_ms = deadline(for_ms)
  redis.call('HSET', account, 'muted_until', until_ms)
  lib.admin_event(by, 'mute', 'dbid', dbid, 'until', until_ms)
end)

define_for_account('unmute', function(by, dbid, account)
  local changed = redis.call('HDEL', account, 'muted_until') > 0
  if changed then lib.admin_event(by, 'unmute', 'dbid', dbid) end
  return { 'result', 'ok', 'changed', changed and 1 or 0 }
end)

define_for_account('set_password', function(by, dbid, account, hash)
  if redis.call('HEXISTS', account, 'subject') == 1 then
    return lib.refuse('NOT_ALLOWED', 'that account logs in through the identity provider. Reset its password there')
  end
  redis.call('HSET', account, 'password', hash)
  redis.call('HDEL', account, 'guest')
  redis.call('HINCRBY', account, 'generation', 1)
  lib.admin_event(by, 'password', 'dbid', dbid)
end)

-- `state` is 'on', 'off', or '' only to ask.
define_for_account('staff', function(by, dbid, account, state)
  if state == 'on' then redis.call('HSET', account, 'staff', 1) end
  if state == 'off' then redis.call('HDEL', account, 'staff') end
  if state ~= '' then lib.admin_event(by, 'staff', 'dbid', dbid, 'state', state) end
  return { 'result', 'ok', 'staff', redis.call('HEXISTS', account, 'staff') }
end)

-- admin, state as for staff, message
define('maintenance', function(args)
  local by, state, message = unpack(args)
  local key = lib.key('maintenance')
  if state == 'on' then redis.call('SET', key, message) end
  if state == 'off' then redis.call('DEL', key) end
  if state ~= '' then lib.admin_event(by, 'maintenance', 'state', state) end
  return { 'result', 'ok', 'message', redis.call('GET', key) or '' }
end, { 'allow-oom' })

define_for_account('read_account', function(_, _, account)
  local characters = {}
  for dbid in redis.call('HGET', account, 'characters'):gmatch('%d+') do
    characters[#characters + 1] = { 'dbid', dbid, unpack(redis.call('HGETALL', lib.key('character', dbid))) }
  end
  return { 'result', 'ok', 'account', redis.call('HGETALL', account), 'characters', characters }
end)

-- An account is deleted in steps, so that none stalls Redis: it is banned, its sessions are ended, its traces are swept
-- up, and then it goes. Until that last step the deletion can be run again.

---@param account string
---@return table<string, boolean>
local function characters_of(account)
  local dbids = {}
  for dbid in redis.call('HGET', account, 'characters'):gmatch('%d+') do dbids[dbid] = true end
  return dbids
end

-- One page of all keys: deletes the account's tokens, and whatever is named after it or one of its characters.
define_for_account('forget_keys', function(_, _, account, cursor)
  local dbids, prefix = characters_of(account), lib.key('')
  local next_cursor, keys = unpack(redis.call('SCAN', cursor, 'COUNT', SWEPT_AT_ONCE))
  for _, key in ipairs(keys) do
    local name = key:sub(1, #prefix) == prefix and key:sub(#prefix + 1) or ''
    local owner = name:match('^character:(%d+):') or name:match('^token:%x+$') and redis.call('GET', key):match('^%d+')
    local guessed = name:match('^allowance:guesses%-at:([^/]+)')
    if dbids[owner] or guessed and lib.key('account', guessed) == account then redis.call('UNLINK', key) end
  end
  return { 'result', 'ok', 'cursor', next_cursor }
end)

-- One page of the events, which hold players' addresses.
define_for_account('forget_events', function(_, _, account, cursor)
  local dbids, events = characters_of(account), lib.key('events')
  local page = redis.call('XRANGE', events, '(' .. cursor, '+', 'COUNT', SWEPT_AT_ONCE)
  for _, entry in ipairs(page) do
    if dbids[lib.fields_of(entry[2]).dbid] then redis.call('XDEL', events, entry[1]) end
  end
  return { 'result', 'ok', 'cursor', #page == SWEPT_AT_ONCE and page[#page][1] or '0' }
end)

-- ..., then the key of each character's name.
define_for_account('delete_account', function(by, dbid, account, ...)
  local dbids, names = characters_of(account), lib.key('names')
  for each in pairs(dbids) do
    if redis.call('HEXISTS', lib.key('character', each), 'session') == 1 then
      return lib.refuse('RETRY', 'the account was unbanned and has logged in again. Nothing was deleted; try again')
    end
  end
  for _, name in ipairs({ account:sub(#lib.key('account', '') + 1), ... }) do
    if dbids[redis.call('HGET', names, name)] then redis.call('HDEL', names, name) end
  end
  for each in pairs(dbids) do
    lib.forget_character(each)
    redis.call('DEL', lib.key('character', each))
  end
  redis.call('DEL', account)
  lib.admin_event(by, 'delete', 'dbid', dbid)
end)
