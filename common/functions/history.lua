-- Reads the ledger and the events, a page at a time. A row is its "id", its fields and the "name" of its character.
-- Each answer has a "cursor" to go on from, which is '' at the end.

local PAGE = 250

--- Adds a stream's entry to `rows`, if it has the values in `filter`.
---@param rows string[][]
---@param entry table
---@param filter table<string, string>
---@return table<string, string> fields
local function offer(rows, entry, filter)
  local fields = lib.fields_of(entry[2])
  for name, wanted in pairs(filter) do
    if fields[name] ~= wanted then return fields end
  end
  local name = fields.dbid and redis.pcall('HGET', lib.key('character', fields.dbid), 'name')
  rows[#rows + 1] = { 'id', entry[1], 'name', type(name) == 'string' and name or '', unpack(entry[2]) }
  return fields
end

-- 'ledger' or 'events', a cursor, a JSON object of the values wanted. Oldest first.
define('read_forward', function(args)
  local rows, filter = {}, cjson.decode(args[3])
  local page = redis.call('XRANGE', lib.key(args[1]), '(' .. args[2], '+', 'COUNT', PAGE)
  for _, entry in ipairs(page) do offer(rows, entry, filter) end
  return { 'result', 'ok', 'rows', rows, 'cursor', #page == PAGE and page[PAGE][1] or '' }
end, { 'no-writes' })

-- The same, newest first.
define('read_backward', function(args)
  local rows, filter = {}, cjson.decode(args[3])
  local page = redis.call('XREVRANGE', lib.key(args[1]), '(' .. args[2], '-', 'COUNT', PAGE)
  for _, entry in ipairs(page) do offer(rows, entry, filter) end
  return { 'result', 'ok', 'rows', rows, 'cursor', #page == PAGE and page[PAGE][1] or '' }
end, { 'no-writes' })

-- As read_backward, for a filter with an item or a dbid: it follows that one's chain (commit.lua), and reads no other
-- line. With a cursor that is not on the chain it starts from the newest line.
define('read_chain', function(args)
  local ledger, rows, filter = lib.key(args[1]), {}, cjson.decode(args[3])
  local field, link = 'dbid', 'previous'
  if filter.item then field, link = 'item', 'item_previous' end
  local from = redis.call('XRANGE', ledger, args[2], args[2], 'COUNT', 1)[1]
  local fields, id = from and lib.fields_of(from[2]) or {}
  if fields[field] == filter[field] then
    id = fields[link]
  elseif filter.item then
    id = redis.call('GET', lib.key('item', filter.item))
  else
    id = redis.call('HGET', lib.key('character', filter.dbid), 'last_line')
  end
  local last
  for _ = 1, PAGE do
    local entry = id and id ~= '' and redis.call('XRANGE', ledger, id, id, 'COUNT', 1)[1]
    if not entry then return { 'result', 'ok', 'rows', rows, 'cursor', '' } end
    last, id = id, offer(rows, entry, filter)[link]
  end
  return { 'result', 'ok', 'rows', rows, 'cursor', last }
end, { 'no-writes' })
