-- What operators look at. Long lists come a page at a time, so that none stalls Redis: each takes a cursor, first
-- '0', and answers with the next, which is '0' at the end. A row is a flat list of names and values or, where
-- the answer has "columns", of values alone.

local PAGE = 250

define('list_processes', function()
  local rows = {}
  for i, id in ipairs(redis.call('SMEMBERS', lib.key('processes'))) do
    rows[i] = { 'id', id, 'worlds', redis.call('SCARD', lib.key('shard', id, 'worlds')),
      unpack(redis.call('HGETALL', lib.key('process', id))) }
  end
  return { 'result', 'ok', 'rows', rows, 'cursor', '0', 'entry', redis.call('HGET', lib.key('game'), 'entry') or '' }
end, { 'no-writes' })

local SESSION_COLUMNS = { 'id', 'name', 'account', 'dbid', 'state', 'map', 'table', 'world', 'shard', 'gateway',
  'address', 'since' }

---@param id string
---@return (string|false)[]?
local function session_row(id)
  local row = redis.call('HMGET', lib.key('session', id), unpack(SESSION_COLUMNS))
  row[1] = id
  return row[2] and row or nil
end

---@param row (string|false)[]
---@param filter table<string, string>
---@return boolean
local function passes(row, filter)
  for i, name in ipairs(SESSION_COLUMNS) do
    local value, wanted = row[i] or '', filter[name]
    local is_part = wanted and name == 'account' and (value .. ' ' .. tostring(row[2]):lower()):find(wanted, 1, true)
    if wanted and wanted ~= value and not is_part then return false end
  end
  return true
end

-- cursor, a JSON object of the values that fields must have; of "account", a part of it or of the name.
define('list_sessions', function(args)
  local filter, rows = cjson.decode(args[2]), {}
  local takes_all = next(filter) == nil
  local cursor, page = unpack(redis.call('HSCAN', lib.key('online'), args[1], 'COUNT', PAGE))
  for i = 2, #page, 2 do
    local row = session_row(page[i])
    if row and (takes_all or passes(row, filter)) then rows[#rows + 1] = row end
  end
  return { 'result', 'ok', 'cursor', cursor, 'columns', SESSION_COLUMNS, 'rows', rows }
end, { 'no-writes' })

-- A character's name or a session's id, then that name's key.
define('find_session', function(args)
  local dbid = redis.call('HGET', lib.key('names'), args[2])
  local id = redis.call('HGET', lib.key('online'), args[1])
    or dbid and redis.call('HGET', lib.key('character', dbid), 'session') or args[1]:match('^%d+$')
  return { 'result', 'ok', 'columns', SESSION_COLUMNS, 'rows', { id and session_row(id) or nil } }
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
