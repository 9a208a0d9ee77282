-- Stores what has value (world/commit.h). A batch holds writes that succeed or fail apart; a write holds the
-- characters and shared records that change together, and its lines for the ledger.
--
--   shard, batch number, ledger age in ms, then for each write:
--     holding count, line count,
--     for each holding: key, epoch ('' for a shared record), version, data, stored connection, stored seq
--     for each line: dbid, what, amount, why, with, item id

local HOLDING, LINE = 6, 6

---@param args string[]
---@param at integer The write's first holding.
---@param count integer
---@return boolean
local function is_current(args, at, count)
  for i = at, at + (count - 1) * HOLDING, HOLDING do
    local stored = redis.pcall('HMGET', lib.key(args[i]), 'epoch', 'version')
    if stored.err or (stored[1] or '') ~= args[i + 1] or (stored[2] or '0') ~= args[i + 2] then return false end
  end
  return true
end

---@param args string[]
---@param at integer
---@param holdings integer
---@param lines integer
local function store(args, at, holdings, lines)
  local first_line = at + holdings * HOLDING
  for i = at, first_line - 1, HOLDING do
    local key, version = lib.key(args[i]), string.format('%d', args[i + 2] + 1)
    if args[i + 5] == '0' then
      redis.call('HSET', key, 'version', version, 'data', args[i + 3])
    else
      redis.call('HSET', key, 'version', version, 'data', args[i + 3], 'stored_connection', args[i + 4],
        'stored_seq', args[i + 5])
    end
  end
  local ledger = lib.key('ledger')
  for i = first_line, first_line + (lines - 1) * LINE, LINE do
    redis.call('XADD', ledger, '*', 'dbid', args[i], 'what', args[i + 1], 'amount', args[i + 2], 'why', args[i + 3],
      'with', args[i + 4], 'item', args[i + 5])
  end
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
    verdicts[index] = repeated and last_verdicts:sub(index, index) or is_current(args, at, holdings) and 's' or 'r'
    if verdicts[index] == 'r' then
      add_truths(args, at, holdings, truths)
    elseif not repeated then
      store(args, at, holdings, lines)
    end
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
