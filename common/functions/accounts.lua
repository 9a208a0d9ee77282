-- Accounts, their characters and their tokens. Every way in ends in lib.place().

local TOKENS_MAX, EXPIRED_AT_ONCE = 32, 100

---@class LoginRequest
---@field token_hash string
---@field token_s string How long the token lasts after this use.
---@field map string The wish; '' for none.
---@field table string
---@field address string What limits count by (guards.lua).
---@field client_version string
---@field players_max string
---@field resume boolean? A token's login keeps to its session, whatever it wishes.
---@field is_staff boolean?

---@class Name
---@field shown string
---@field key string
---@field likeness string The same for names that look the same, in whatever script.

--- Registers a function whose arguments start with the fields of a LoginRequest.
---@param name string
---@param body fun(request: LoginRequest, ...: string): table
local function define_login(name, body)
  define(name, function(args)
    return body({ token_hash = args[1], token_s = args[2], map = args[3], table = args[4], address = args[5],
      client_version = args[6], players_max = args[7] }, unpack(args, 8))
  end)
end

---@param account table<string, string>
local function refusal_for(account)
  if account.format ~= lib.FORMAT then
    return lib.refuse('DAMAGED', 'This account is damaged, or was saved by a newer version of the server.')
  end
  local until_ms = account.banned_until
  if until_ms and (until_ms == 'forever' or tonumber(until_ms) > lib.now_ms()) then
    return lib.refuse('BANNED', account.ban_reason or 'This account is banned.')
  end
end

local function token_refusal()
  return lib.refuse('BAD_CREDENTIALS', 'That token is not valid any more. Log in again.')
end

--- Issues or renews the request's token. An account keeps those that were used last, and a guest has only one.
---@param request LoginRequest
---@param account_key string
---@param account table<string, string>
local function store_token(request, account_key, account)
  local dbid = account.characters:match('%d+')
  redis.call('SET', lib.key('token', request.token_hash), dbid .. ' ' .. account.generation .. ' ' .. account_key,
    'EX', request.token_s)
  if account.guest then return redis.call('ZADD', lib.key('guests'), lib.now_ms() + request.token_s * 1000, dbid) end
  local tokens = lib.key('tokens', dbid)
  redis.call('LREM', tokens, 1, request.token_hash)
  if redis.call('LPUSH', tokens, request.token_hash) > TOKENS_MAX then
    redis.call('DEL', lib.key('token', redis.call('RPOP', tokens)))
  end
  redis.call('EXPIRE', tokens, request.token_s)
end

--- Why an account may not log in now, if it may not. Closing the doors turns nobody out, so a resume passes.
---@param request LoginRequest
---@param account table<string, string>
local function check_entry(request, account)
  local refusal = refusal_for(account)
  if refusal then return refusal end
  refusal = lib.check_admission(request, account)
  if not (refusal and request.resume) then return refusal end
  local character = lib.key('character', account.characters:match('%d+'))
  return redis.pcall('HEXISTS', character, 'session') ~= 1 and refusal or nil
end

---@param request LoginRequest
---@param account_key string
---@param account table<string, string>
local function enter(request, account_key, account)
  local refusal = check_entry(request, account)
  if refusal then return refusal end
  request.is_staff = account.staff ~= nil
  local answer = lib.place(account.characters:match('%d+'), request)
  if answer[2] ~= 'refused' then store_token(request, account_key, account) end
  return answer
end

--- The account of a token that is still good. Raising an account's generation ends all of its tokens.
---@param token_hash string
---@return string?, table<string, string>?
local function holder_of(token_hash)
  local value = redis.call('GET', lib.key('token', token_hash))
  if not value then return nil end
  local dbid, generation, account_key = value:match('^(%d+) (%d+) (.+)$')
  local account = account_key and lib.hash(lib.key('account', account_key))
  if not account or (account.characters or ''):match('%d+') ~= dbid then return nil end
  if account.generation == generation or refusal_for(account) then return account_key, account end
end

--- The answer to a login that has been proved before, which its new token shows: it was queued, or told to wait, or its
--- answer was lost.
---@param request LoginRequest
local function enter_again(request)
  local account_key, account = holder_of(request.token_hash)
  return account_key and account and enter(request, account_key, account)
end

---@param text string
---@return boolean
local function is_ascii(text)
  return not text:find('[\128-\255]')
end

--- Plain ASCII names are told apart by their spelling alone, or "bot1" would keep "botl" out.
---@param name Name
local function check_name(name)
  if redis.call('EXISTS', lib.key('account', name.key)) + redis.call('HEXISTS', lib.key('names'), name.key) > 0 then
    return lib.refuse('NAME_TAKEN', 'That name is taken.')
  end
  for dbid in (redis.call('HGET', lib.key('likenesses'), name.likeness) or ''):gmatch('%d+') do
    local other = redis.call('HGET', lib.key('character', dbid), 'name')
    if other and not (is_ascii(other) and is_ascii(name.shown)) then
      return lib.refuse('NAME_TAKEN', 'That name looks too much like one that is taken.')
    end
  end
end

---@param dbid string
---@param name Name
---@param ... string Further names and values for the character.
local function claim_name(dbid, name, ...)
  redis.call('HSET', lib.key('names'), name.key, dbid)
  redis.call('HSET', lib.key('character', dbid), 'name', name.shown, ...)
  if not name.likeness then return end
  local others = redis.call('HGET', lib.key('likenesses'), name.likeness)
  redis.call('HSET', lib.key('likenesses'), name.likeness, others and others .. ' ' .. dbid or dbid)
  redis.call('HSET', lib.key('character', dbid), 'likeness', name.likeness)
end

--- For a character that is about to be deleted.
---@param dbid string
function lib.forget_character(dbid)
  redis.call('ZREM', lib.key('guests'), dbid)
  redis.call('DEL', lib.key('tokens', dbid))
  lib.forget_orders(dbid)
  local likeness = redis.call('HGET', lib.key('character', dbid), 'likeness')
  local holders = likeness and redis.call('HGET', lib.key('likenesses'), likeness)
  if not holders then return end
  local others = (' ' .. holders .. ' '):gsub(' ' .. dbid .. ' ', ' '):match('^ *(.-) *$')
  redis.call('HDEL', lib.key('likenesses'), likeness)
  if others ~= '' then redis.call('HSET', lib.key('likenesses'), likeness, others) end
end

---@param prefix string
---@param dbid string
---@return Name
local function name_after(prefix, dbid)
  local name = prefix .. dbid
  while redis.call('HEXISTS', lib.key('names'), name) == 1 do name = name .. '_' end
  return { shown = name, key = name }
end

---@param request LoginRequest
local function check_newcomer(request)
  return lib.check_admission(request) or lib.check_wish(request.map, request.table)
end

--- Creates an account with one character, and logs it in.
---@param request LoginRequest
---@param name Name? nil to be named after the dbid.
---@param account_key string? nil for a guest.
---@param proof 'guest'|'password'|'subject'
---@param value string
local function register(request, name, account_key, proof, value)
  local dbid = lib.next_id('dbid')
  name = name or name_after(account_key and 'player-' or 'guest-', dbid)
  account_key = account_key or name.key
  redis.call('HSET', lib.key('account', account_key), 'format', lib.FORMAT, 'name', name.shown, 'characters', dbid,
    'generation', '1', 'created', string.format('%d', lib.now_ms()), proof, value)
  claim_name(dbid, name, 'format', lib.FORMAT, 'account', account_key, 'epoch', '0', 'version', '0', 'data', '')
  store_token(request, account_key, { characters = dbid, generation = '1', [proof] = value })
  return lib.place(dbid, request, { name = name.shown, account = account_key })
end

--- The guest that the request's token belongs to, or nil and the answer to give.
---@param request LoginRequest
---@param new_key string The account that it is to become.
local function guest_to_upgrade(request, new_key)
  local account_key, account = holder_of(request.token_hash)
  if not account_key or not account then return nil, token_refusal() end
  request.resume = true
  if account_key == new_key then return nil, enter(request, account_key, account) end
  local refusal = check_entry(request, account)
  if refusal then return nil, refusal end
  if not account.guest then return nil, lib.refuse('NOT_ALLOWED', 'Only a guest can become an account.') end
  return account_key
end

--- Moves a guest under a new account key. Its character, session and token stay. A shard learns the new name when the
--- connection attaches.
---@param request LoginRequest
---@param guest_key string
---@param name Name? nil to be named after the dbid.
---@param account_key string
---@param proof 'password'|'subject'
---@param value string
local function upgrade(request, guest_key, name, account_key, proof, value)
  local key = lib.key('account', account_key)
  local dbid = redis.call('HGET', lib.key('account', guest_key), 'characters'):match('%d+')
  name = name or name_after('player-', dbid)
  redis.call('RENAME', lib.key('account', guest_key), key)
  redis.call('HDEL', key, 'guest')
  redis.call('HSET', key, 'name', name.shown, proof, value)
  redis.call('ZREM', lib.key('guests'), dbid)
  redis.call('HDEL', lib.key('names'), guest_key)
  claim_name(dbid, name, 'account', account_key)
  local id = redis.call('HGET', lib.key('character', dbid), 'session')
  if id then
    redis.call('HDEL', lib.key('online'), guest_key)
    redis.call('HSET', lib.key('online'), name.shown, id)
    redis.call('HSET', lib.key('session', id), 'name', name.shown, 'account', account_key)
    lib.party_changed(redis.call('HGET', lib.key('session', id), 'party'))
  end
  lib.event('upgrade', 'dbid', dbid)
  local account = assert(lib.hash(key))
  store_token(request, account_key, account)
  return enter(request, account_key, account)
end

define_login('login_token', function(request)
  request.resume = true
  return enter_again(request) or token_refusal()
end)

define_login('login_guest', function(request, per_hour)
  return enter_again(request) or check_newcomer(request) or lib.count_newcomer('guests', request.address, per_hour)
    or register(request, nil, nil, 'guest', '1')
end)

-- A hash is costly, so whatever can refuse a login does so before it, in one of these two. The answer "prove" means go
-- on. `how` is 'upgrade' for a guest who becomes an account.

define_login('before_new', function(request, how, shown, key, likeness, per_hour)
  local refusal
  if how == 'upgrade' then
    refusal = select(2, guest_to_upgrade(request, key))
  else
    refusal = enter_again(request) or check_newcomer(request)
  end
  return refusal or check_name({ shown = shown, key = key, likeness = likeness })
    or lib.count_newcomer('accounts', request.address, per_hour) or { 'result', 'prove' }
end)

define_login('before_guess', function(request, how, account_key)
  return how ~= 'upgrade' and enter_again(request) or lib.count_guess(request.address, account_key)
    or { 'result', 'prove', 'password', redis.call('HGET', lib.key('account', account_key), 'password') or '' }
end)

define_login('login_new', function(request, how, shown, key, likeness, hash)
  local name = { shown = shown, key = key, likeness = likeness }
  if how ~= 'upgrade' then
    return enter_again(request) or check_name(name) or check_newcomer(request)
      or register(request, name, key, 'password', hash)
  end
  local guest_key, answer = guest_to_upgrade(request, key)
  return answer or check_name(name) or upgrade(request, guest_key, name, key, 'password', hash)
end)

-- `hash` is the one that the password was checked against. `new_hash` is '' to keep it.
define_login('login_password', function(request, account_key, hash, new_hash)
  local again = enter_again(request)
  if again then return again end
  local key = lib.key('account', account_key)
  local account = lib.hash(key)
  if not account or account.password ~= hash then return lib.refuse('BAD_CREDENTIALS', 'Wrong name or password.') end
  lib.forgive_guess(request.address, account_key, true)
  if new_hash == '' then return enter(request, account_key, account) end
  account.generation = string.format('%d', account.generation + 1)
  local answer = enter(request, account_key, account)
  if answer[2] ~= 'refused' then
    redis.call('HSET', key, 'password', new_hash, 'generation', account.generation)
    lib.event('password', 'dbid', account.characters:match('%d+'))
  end
  return answer
end)

-- The subject of a JWT that has been checked. A new character gets the name, if there is one. If that is taken, the
-- login is refused where the client `insists`, and otherwise the character is named after its dbid.
define_login('login_subject', function(request, how, shown, key, likeness, subject, insists)
  lib.forgive_guess(request.address, '', true)
  local account_key = 'jwt:' .. subject
  local account = lib.hash(lib.key('account', account_key))
  if account and how ~= 'upgrade' then return enter(request, account_key, account) end
  local guest_key, answer
  if how == 'upgrade' then guest_key, answer = guest_to_upgrade(request, account_key) end
  if answer then return answer end
  if account then return lib.refuse('NOT_ALLOWED', 'That account has a character already.') end
  local name = key ~= '' and { shown = shown, key = key, likeness = likeness } or nil
  local taken = name and check_name(name)
  if taken and insists == '1' then return taken end
  if taken then name = nil end
  if guest_key then return upgrade(request, guest_key, name, account_key, 'subject', subject) end
  return check_newcomer(request) or register(request, name, account_key, 'subject', subject)
end)

--- Nobody can reach a guest whose token has lapsed.
---@param dbid string
---@param token_s string
local function expire_guest(dbid, token_s)
  local character = lib.key('character', dbid)
  local account_key, session = unpack(redis.pcall('HMGET', character, 'account', 'session'))
  local account = account_key and lib.hash(lib.key('account', account_key))
  if session then return redis.call('ZADD', lib.key('guests'), lib.now_ms() + token_s * 1000, dbid) end
  redis.call('ZREM', lib.key('guests'), dbid)
  if not account or not account.guest or account.format ~= lib.FORMAT then return end
  lib.forget_character(dbid)
  redis.call('HDEL', lib.key('names'), account_key)
  redis.call('DEL', character, lib.key('account', account_key))
  lib.event('guest expired', 'dbid', dbid)
end

-- One short round of upkeep: players-max, and how long a token lasts. The answer's "more" is 1 if another is worth it.
define('tidy_accounts', function(args)
  lib.tidy_line(args[1])
  local due = redis.call('ZRANGEBYSCORE', lib.key('guests'), '-inf', lib.now_ms(), 'LIMIT', 0, EXPIRED_AT_ONCE)
  for _, dbid in ipairs(due) do expire_guest(dbid, args[2]) end
  return { 'result', 'ok', 'more', #due == EXPIRED_AT_ONCE and 1 or 0 }
end, { 'allow-oom' })
