-- Lets one command at a time change the cluster's shape, so that two drains never each count on the other's shard.

-- holder, milliseconds: takes or renews the turn, or with 0 milliseconds gives it back.
define('take_turn', function(args)
  local key = lib.key('scaling')
  if (redis.call('GET', key) or args[1]) ~= args[1] then return { 'result', 'taken' } end
  if args[2] == '0' then
    redis.call('DEL', key)
  else
    redis.call('SET', key, args[1], 'PX', args[2])
  end
  return { 'result', 'ok' }
end, { 'allow-oom' })
