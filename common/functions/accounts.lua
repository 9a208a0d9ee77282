-- Accounts, their characters and their tokens. Every way in ends in lib.place().

---@class LoginRequest
---@field token_hash string
---@field token_s string How long the token lasts after this use.
---@field map string The wish; '' for none.
---@field table string
---@field resume boolean? A token's login keeps to its session, whatever it wishes.

---@param args string[]
---@return LoginRequest
local function request_of(args)
  return { token_hash = args[1], token_s = args[2], map = args[3], table = args[4] }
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

--- Issues or renews the request's token, and places the character.
---@param request LoginRequest
---@param account_key string
---@param account table<string, string>
local function enter(request, account_key, account)
  local refusal = refusal_for(account)
  if refusal then return refusal end
  local dbid = account.characters:match('%d+')
  local answer = lib.place(dbid, request)
  if answer[2] == 'ok' then
    redis.call('SET', lib.key('token', request.token_hash), dbid .. ' ' .. account.generation .. ' ' .. account_key,
      'EX', request.token_s)
  end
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

--- Creates an account with one character, and logs it in. The token tells a repeated call from a new one.
---@param request LoginRequest
---@param name string? nil for a guest, who is named after the dbid.
---@param account_key string?
---@param password string? An Argon2id hash.
local function register(request, name, account_key, password)
  local earlier_key, earlier = holder_of(request.token_hash)
  if earlier_key and earlier then return enter(request, earlier_key, earlier) end
  if account_key and (redis.call('EXISTS', lib.key('account', account_key)) == 1
      or redis.call('HEXISTS', lib.key('names'), account_key) == 1) then
    return lib.refuse('NAME_TAKEN', 'That name is taken.')
  end
  local refusal = lib.check_wish(request.map, request.table)
  if refusal then return refusal end
  local dbid = lib.next_id('dbid')
  name = name or 'guest-' .. dbid
  account_key = account_key or name
  local account = { format = lib.FORMAT, characters = dbid, generation = '1' }
  redis.call('HSET', lib.key('account', account_key), 'format', account.format, 'name', name, 'characters', dbid,
    'generation', account.generation, 'created', lib.now_ms(), password and 'password' or 'guest', password or '1')
  redis.call('HSET', lib.key('character', dbid), 'format', lib.FORMAT, 'name', name, 'account', account_key,
    'epoch', 0, 'version', 0, 'data', '')
  redis.call('HSET', lib.key('names'), account_key, dbid)
  -- Stored before placing, which may have to be tried again.
  redis.call('SET', lib.key('token', request.token_hash), dbid .. ' 1 ' .. account_key, 'EX', request.token_s)
  return lib.place(dbid, request)
end

-- Each login takes the four fields of a LoginRequest first.

define('login_guest', function(args)
  return register(request_of(args))
end)

-- ..., name, account key, password hash
define('login_new', function(args)
  return register(request_of(args), args[5], args[6], args[7])
end)

define('login_token', function(args)
  local request = request_of(args)
  local account_key, account = holder_of(request.token_hash)
  if not account_key or not account then
    return lib.refuse('BAD_CREDENTIALS', 'That token is not valid any more. Log in again.')
  end
  request.resume = true
  return enter(request, account_key, account)
end)

-- ..., account key, the hash that the password was checked against
define('login_password', function(args)
  local account = lib.hash(lib.key('account', args[5]))
  if not account or account.password ~= args[6] then
    return lib.refuse('BAD_CREDENTIALS', 'Wrong name or password.')
  end
  return enter(request_of(args), args[5], account)
end)

define('password_of', function(args)
  return { 'result', 'ok', 'password', redis.call('HGET', lib.key('account', args[1]), 'password') or '' }
end, { 'no-writes' })
