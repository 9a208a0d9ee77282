-- Changes to a character from outside: grants and revocations (deploy/admin/inbox.h, world/game/inbox.h).
--
-- An order is a hash named after its character and its idempotency key, and is kept for as long as the character. It is
-- also a shared record (commit.lua): the shard stores its progress in the same write as the character, under its
-- version, so no crash, retry or second shard can apply any of it twice. Its `data` is '' at first, and then
-- "DONE CANCELLED FINISHED". Everything else here only helps the shard to find it.

local WAITING_MAX, CHARACTERS_AT_ONCE, ORDERS_AT_ONCE = 1000, 100, 1000
local ORDER_FIELDS = { 'action', 'what', 'count', 'item', 'reason', 'posted', 'version', 'data' }

---@param dbid string
---@param key string
local function order_key(dbid, key)
  return lib.key('character', dbid, 'order:' .. key)
end

--- Names and values, or nil if there is no such order.
---@param dbid string
---@param key string
---@return string[]?, boolean? is_finished
local function read_order(dbid, key)
  local values = redis.call('HMGET', order_key(dbid, key), unpack(ORDER_FIELDS))
  if not values[1] then return nil end
  local done, cancelled, finished = values[#ORDER_FIELDS]:match('^(%d+) (%d+) ([01])$')
  local order = { 'key', key, 'done', done or '0', 'cancelled', cancelled or '0', 'finished', finished or '0' }
  for i = 1, #ORDER_FIELDS - 1 do
    order[#order + 1] = ORDER_FIELDS[i]
    order[#order + 1] = values[i]
  end
  return order, finished == '1'
end

---@param dbid string
---@return string?
local function shard_of(dbid)
  local session = redis.call('HGET', lib.key('character', dbid), 'session')
  return session and redis.call('HGET', lib.key('session', session), 'shard') or nil
end

--- Tells a shard, if one of its characters has orders waiting. Should the letter be lost, the shard looks by itself.
---@param shard string?
---@param dbid string
function lib.ring_inbox(shard, dbid)
  if redis.call('EXISTS', lib.key('character', dbid, 'inbox')) == 0 or not lib.is_alive(shard) then return end
  redis.call('SADD', lib.key('shard', shard, 'inboxes'), dbid)
  lib.mail(shard, '{"command":"inbox","dbid":' .. dbid .. '}')
end

---@param dbid string
function lib.forget_orders(dbid)
  local all = lib.key('character', dbid, 'orders')
  for _, key in ipairs(redis.call('LRANGE', all, 0, -1)) do redis.call('DEL', order_key(dbid, key)) end
  redis.call('DEL', all, lib.key('character', dbid, 'inbox'))
end

--- The orders that are not finished, oldest first. It takes the others out of the inbox.
---@param dbid string
---@return string[][]
local function waiting_orders(dbid)
  local inbox, orders = lib.key('character', dbid, 'inbox'), {}
  for _, key in ipairs(redis.call('LRANGE', inbox, 0, -1)) do
    local order, is_finished = read_order(dbid, key)
    if order and not is_finished then orders[#orders + 1] = order else redis.call('LREM', inbox, 1, key) end
  end
  return orders
end

-- The keys of all that the game lets a character hold, so that a misspelt one is refused even while no shard runs.
define('publish_items', function(args)
  redis.call('DEL', lib.key('items'))
  for _, key in ipairs(args) do redis.call('SADD', lib.key('items'), key) end
  return { 'result', 'ok' }
end, { 'allow-oom' })

define('post_order', function(args)
  local by, dbid, key, action, what, count, item, reason = unpack(args)
  local earlier, inbox = lib.hash(order_key(dbid, key)), lib.key('character', dbid, 'inbox')
  if earlier then
    if earlier.action ~= action or earlier.what ~= what or earlier.count ~= count or earlier.item ~= item then
      return lib.refuse('NOT_ALLOWED', ('that key has been used to %s %s %s. Give each order a key of its own'):format(
        earlier.action, earlier.count, earlier.what))
    end
    return { 'result', 'ok', 'repeated', 1 }
  end
  if redis.call('EXISTS', lib.key('character', dbid)) == 0 then
    return lib.refuse('NOT_ALLOWED', 'that account has been deleted')
  end
  if redis.call('SISMEMBER', lib.key('items'), what) == 0 then
    return { 'result', 'unknown', 'items', redis.call('SMEMBERS', lib.key('items')) }
  end
  if redis.call('LLEN', inbox) >= WAITING_MAX and #waiting_orders(dbid) >= WAITING_MAX then
    return lib.refuse('FULL', WAITING_MAX .. ' orders wait for that character already. See `gatehold inbox`')
  end
  redis.call('HSET', order_key(dbid, key), 'format', lib.FORMAT, 'action', action, 'what', what, 'count', count,
    'item', item, 'reason', reason, 'posted', lib.now_ms(), 'version', 0, 'data', '')
  redis.call('RPUSH', inbox, key)
  redis.call('RPUSH', lib.key('character', dbid, 'orders'), key)
  lib.admin_event(by, action, 'dbid', dbid, 'what', what, 'count', count, 'key', key, 'reason', reason)
  lib.ring_inbox(shard_of(dbid), dbid)
  return { 'result', 'ok', 'repeated', 0 }
end)

-- admin, dbid, then a key, or '' and the place of a page of all orders.
define('read_orders', function(args)
  local _, dbid, key, first = unpack(args)
  local rows = {}
  local keys = key ~= '' and { key }
    or redis.call('LRANGE', lib.key('character', dbid, 'orders'), first, first + ORDERS_AT_ONCE - 1)
  for _, each in ipairs(keys) do rows[#rows + 1] = read_order(dbid, each) end
  return { 'result', 'ok', 'rows', rows, 'more', #keys == ORDERS_AT_ONCE and 1 or 0 }
end, { 'no-writes' })

-- shard, then the dbids that it was rung for. Answers with those and some others of its characters that have orders
-- waiting: each as its dbid, 1 if it was rung for, and its orders.
define('collect_orders', function(args)
  local shard, inboxes, seen, count = args[1], {}, {}, 0
  local due = lib.key('shard', shard, 'inboxes')
  for rung, dbids in ipairs({ { unpack(args, 2) }, redis.call('SRANDMEMBER', due, CHARACTERS_AT_ONCE) }) do
    for _, dbid in ipairs(dbids) do
      if not seen[dbid] and count < ORDERS_AT_ONCE then
        local orders = shard_of(dbid) == shard and waiting_orders(dbid) or {}
        if orders[1] then inboxes[#inboxes + 1] = { dbid, rung % 2, orders } else redis.call('SREM', due, dbid) end
        seen[dbid], count = true, count + #orders
      end
    end
  end
  return { 'result', 'ok', 'inboxes', inboxes }
end, { 'allow-oom' })
