-- What slows guessing and the making of accounts, across all login processes. An address of '' is loopback, which is
-- never slowed.
--
-- An allowance is a key whose time to live is a debt: each use adds to it, and time pays it off. A call that is run
-- twice pays twice, which harms nobody.

local MINUTE_MS, HOUR_MS = 60000, 3600000
local ADDRESS_GUESS_MS, ADDRESS_GUESSES = 6000, 100
local PAIR_DEBT_MAX_MS = 4 * MINUTE_MS -- Of one address at one account.
local BESIEGED_FROM_MS = 20 * MINUTE_MS -- Of all addresses at one account.

---@param key string
---@return integer
local function debt_of(key)
  return math.max(redis.call('PTTL', key), 0)
end

---@param key string
---@param ms number Negative to pay off.
local function charge(key, ms)
  local debt = math.floor(math.min(debt_of(key) + ms, HOUR_MS))
  if debt > 0 then redis.call('SET', key, 1, 'PX', debt) else redis.call('DEL', key) end
end

---@param what string
---@param wait_ms number
local function too_fast(what, wait_ms)
  return lib.refuse('TOO_FAST', ('Too many %s from your address. Try again in %d s.'):format(what, wait_ms / 1000 + 1))
end

--- Counts one new guest or account, or refuses it.
---@param kind 'guests'|'accounts'
---@param address string
---@param per_hour string
function lib.count_newcomer(kind, address, per_hour)
  if address == '' then return nil end
  local key, cost = lib.key('allowance', kind, address), HOUR_MS / per_hour
  local over = debt_of(key) + cost - HOUR_MS
  if over > 0 then return too_fast('new ' .. kind, over) end
  charge(key, cost)
end

---@param address string
---@param account_key string
local function guess_keys(address, account_key)
  return lib.key('allowance', 'guesses', address), lib.key('allowance', 'guesses-at', account_key),
    lib.key('allowance', 'guesses-at', account_key .. '/' .. address)
end

--- Counts a guess before it is checked, so that many at once are no cheaper than one after another. Strangers' guesses
--- at an account make each address's next ones dearer, and never cost an address its first.
---@param address string
---@param account_key string '' for a JWT.
function lib.count_guess(address, account_key)
  if address == '' then return nil end
  local of_address, of_account, of_pair = guess_keys(address, account_key)
  local over = math.max(debt_of(of_address) - (ADDRESS_GUESSES - 1) * ADDRESS_GUESS_MS,
    debt_of(of_pair) - PAIR_DEBT_MAX_MS)
  if over > 0 then return too_fast('failed logins', over) end
  charge(of_address, ADDRESS_GUESS_MS)
  if account_key == '' then return nil end
  charge(of_pair, debt_of(of_account) > BESIEGED_FROM_MS and PAIR_DEBT_MAX_MS or MINUTE_MS)
  charge(of_account, MINUTE_MS)
end

--- Takes back a guess that was right, or that was never checked.
---@param address string
---@param account_key string
---@param was_right boolean
function lib.forgive_guess(address, account_key, was_right)
  if address == '' then return end
  local of_address, of_account, of_pair = guess_keys(address, account_key)
  charge(of_address, -ADDRESS_GUESS_MS)
  charge(of_account, -MINUTE_MS)
  charge(of_pair, was_right and -HOUR_MS or -MINUTE_MS)
end

define('forgive_guess', function(args)
  lib.forgive_guess(args[1], args[2], false)
  return { 'result', 'ok' }
end)
