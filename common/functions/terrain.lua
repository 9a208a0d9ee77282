-- The maps' tiles, for tools that draw a world without reading the game. Shards publish them.

-- For each map: its name, its classes as JSON, its number of bands, then each band's first row and tiles.
define('publish_terrain', function(args)
  for _, map in ipairs(redis.call('SMEMBERS', lib.key('terrain'))) do redis.call('DEL', lib.key('terrain', map)) end
  redis.call('DEL', lib.key('terrain'))
  local at = 1
  while at <= #args do
    local key, next_map = lib.key('terrain', args[at]), at + 3 + 2 * args[at + 2]
    redis.call('SADD', lib.key('terrain'), args[at])
    redis.call('HSET', key, 'classes', args[at + 1])
    for i = at + 3, next_map - 1, 2 do redis.call('HSET', key, 'row:' .. args[i], args[i + 1]) end
    at = next_map
  end
  return { 'result', 'ok' }
end, { 'allow-oom' })
