-- What operators look at. Long lists come a page at a time, so that none stalls Redis: each takes a cursor, first
-- '0', and answers with the next, which is '0' at the end. A row is a flat list of names and values.

local PAGE = 250

define('list_processes', function()
  local rows = {}
  for i, id in ipairs(redis.call('SMEMBERS', lib.key('processes'))) do
    rows[i] = { 'id', id, 'worlds', redis.call('SCARD', lib.key('shard', id, 'worlds')),
      unpack(redis.call('HGETALL', lib.key('process', id))) }
  end
  return { 'result', 'ok', 'rows', rows, 'cursor', '0', 'entry', redis.call('HGET', lib.key('game'), 'entry') or '' }
end, { 'no-writes' })

local SESSION_FIELDS = { 'name', 'account', 'dbid', 'state', 'map', 'table', 'world', 'shard', 'gateway', 'address',
  'since' }

---@param id string
---@param filter table<string, string>
---@return string[]?
local function session_row(id, filter)
  local values = redis.call('HMGET', lib.key('session', id), unpack(SESSION_FIELDS))
  if not values[1] then return nil end
  local row = { 'id', id }
  for i, name in ipairs(SESSION_FIELDS) do
    local value, wanted = values[i] or '', filter[name]
    if wanted and wanted ~= value and not (name == 'account' and value:find(wanted, 1, true)) then return nil end
    row[2 * i + 1], row[2 * i + 2] = name, value
  end
  return row
end

-- cursor, a JSON object of the values that fields must have; of "account", a part is enough.
define('list_sessions', function(args)
  local filter, rows = cjson.decode(args[2]), {}
  local cursor, page = unpack(redis.call('HSCAN', lib.key('online'), args[1], 'COUNT', PAGE))
  for i = 2, #page, 2 do rows[#rows + 1] = session_row(page[i], filter) end
  return { 'result', 'ok', 'cursor', cursor, 'rows', rows }
end, { 'no-writes' })

-- A character's name or a session's id, then that name's key.
define('find_session', function(args)
  local dbid = redis.call('HGET', lib.key('names'), args[2])
  local id = redis.call('HGET', lib.key('online'), args[1])
    or dbid and redis.call('HGET', lib.key('character', dbid), 'session') or args[1]:match('^%d+$')
  return { 'result', 'ok', 'cursor', '0', 'rows', { id and session_row(id, {}) or nil } }
end, { 'no-writes' })

define('list_worlds', function(args)
  local rows = {}
  local cursor, page = unpack(redis.call('SSCAN', lib.key('worlds'), args[1], 'COUNT', PAGE))
  for i, id in ipairs(page) do
    local map, table_id, shard = unpack(redis.call('HMGET', lib.key('world', id), 'map', 'table', 'shard'))
    rows[i] = { 'id', id, 'map', map or '', 'table', table_id or '0', 'shard', shard or '',
      'players', redis.call('SCARD', lib.key('world', id, 'sessions')) }
  end
  return { 'result', 'ok', 'cursor', cursor, 'rows', rows }
end, { 'no-writes' })
