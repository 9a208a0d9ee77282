-- Stores what has value (world/commit.h). A batch holds writes that succeed or fail apart; a write holds the
-- characters and shared records that change together, and its lines for the ledger.
--
--   shard, batch number, ledger age in ms, then for each write:
--     holding count, line count,
--     for each holding: key, epoch ('' for a shared record), version, data, stored connection, stored seq
--     for each line: dbid, what, amount, why, with, item id
--
-- A line names the line before it of its character, and of its item, so that a history is read without a search
-- (history.lua). The newest is in the character's `last_line`, and in a key for the item that lasts as long as it does.

local HOLDING, LINE = 6, 6

--- If the write is built on what is stored: the id of each of its characters' newest line, by the holding's key.
---@param args string[]
---@param at integer The write's first holding.
---@param count integer
---@return table<string, string>?
local function check(args, at, count)
  local last_lines = {}
  for i = at, at + (count - 1) * HOLDING, HOLDING do
    local stored = redis.pcall('HMGET', lib.key(args[i]), 'epoch', 'version', 'last_line')
    if stored.err or (stored[1] or '') ~= args[i + 1] or (stored[2] or '0') ~= args[i + 2] then return nil end
    if stored[1] then last_lines[args[i]] = stored[3] or '' end
  end
  return last_lines
end

---@param args string[]
---@param at integer The line.
---@param last_lines table<string, string>
local function add_line(args, at, last_lines)
  local owner, item = 'character:' .. args[at], args[at + 5]
  local item_key = item ~= '' and lib.key('item', item)
  local id = redis.call('XADD', lib.key('ledger'), '*', 'dbid', args[at], 'what', args[at + 1], 'amount', args[at + 2],
    'why', args[at + 3], 'with', args[at + 4], 'item', item, 'previous', last_lines[owner] or '',
    'item_previous', item_key and redis.call('GET', item_key) or '')
  last_lines[owner] = last_lines[owner] and id
  if item_key then redis.call('SET', item_key, id, 'PX', args[3]) end
end

--- Returns whether it was stored.
---@param args string[]
---@param at integer
---@param holdings integer
---@param lines integer
---@return boolean
local function store(args, at, holdings, lines)
  local first_line, last_lines = at + holdings * HOLDING, check(args, at, holdings)
  if not last_lines then return false end
  for i = first_line, first_line + (lines - 1) * LINE, LINE do add_line(args, i, last_lines) end
  for i = at, first_line - 1, HOLDING do
    local key, version, last_line = lib.key(args[i]), string.format('%d', args[i + 2] + 1), last_lines[args[i]]
    if not last_line then
      redis.call('HSET', key, 'version', version, 'data', args[i + 3])
    elseif args[i + 5] == '0' then
      redis.call('HSET', key, 'version', version, 'data', args[i + 3], 'last_line', last_line)
    else
      redis.call('HSET', key, 'version', version, 'data', args[i + 3], 'last_line', last_line,
        'stored_connection', args[i + 4], 'stored_seq', args[i + 5])
    end
  end
  return true
end

--- Adds what a refused write's holdings really are: key, epoch, version and data of each.
---@param args string[]
---@param at integer
---@param count integer
---@param truths table[]
local function add_truths(args, at, count, truths)
  for i = at, at + (count - 1) * HOLDING, HOLDING do
    local stored = redis.pcall('HMGET', lib.key(args[i]), 'epoch', 'version', 'data')
    truths[#truths + 1] = { args[i], stored[1] or '', stored[2] or '0', stored[3] or '' }
  end
end

-- The answer has one letter per write in "verdicts", s for stored and r for refused.
define('commit', function(args)
  local shard, number = args[1], args[2]
  local memory = lib.key('shard', shard, 'commit')
  local last_number, last_verdicts = unpack(redis.call('HMGET', memory, 'number', 'verdicts'))
  local repeated = last_number == number
  -- A copy of an old batch can still arrive from a connection that was given up.
  if not lib.is_alive(shard) or tonumber(last_number or 0) > tonumber(number) then return { 'result', 'gone' } end

  local verdicts, truths, at = {}, {}, 4
  while at <= #args do
    local holdings, lines, index = tonumber(args[at]), tonumber(args[at + 1]), #verdicts + 1
    at = at + 2
    verdicts[index] = repeated and last_verdicts:sub(index, index) or store(args, at, holdings, lines) and 's' or 'r'
    if verdicts[index] == 'r' then add_truths(args, at, holdings, truths) end
    at = at + holdings * HOLDING + lines * LINE
  end
  local answer = table.concat(verdicts)
  redis.call('HSET', memory, 'number', number, 'verdicts', answer)
  redis.call('XTRIM', lib.key('ledger'), 'MINID', '~', string.format('%d', math.max(lib.now_ms() - args[3], 0)))
  return { 'result', 'ok', 'verdicts', answer, 'truths', truths }
end)

-- Answers with the version and data of a shared record, by its key after the prefix.
define('read_record', function(args)
  local stored = redis.call('HMGET', lib.key(args[1]), 'version', 'data')
  return { 'result', 'ok', 'version', stored[1] or '0', 'data', stored[2] or '' }
end, { 'no-writes' })
