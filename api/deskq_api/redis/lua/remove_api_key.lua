local digest = redis.call('HGET', key('api_key_names'), args.name)
if not digest then return end
redis.call('HDEL', key('api_keys'), digest)
redis.call('HDEL', key('api_key_names'), args.name)
audit('key.remove', args.name)
announce('access')
-- Their leases are left to run out, since until then they may still be acting.
for _, name in ipairs(redis.call('ZRANGE', key('workers'), 0, -1)) do
  if redis.call('HGET', key('worker', name), 'key') == args.name then
    redis.call('HDEL', key('worker', name), 'key', 'owes_sign_off')
    redis.call('ZADD', key('workers'), 'LT', now, name)
  end
end
