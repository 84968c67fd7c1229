-- Asked again after a lost reply, it replaces the key that nobody has seen.
local record = cjson.decode(args.record)
local digest = redis.call('HGET', key('api_key_names'), record.name)
if digest == args.digest then return redis.call('HGET', key('api_keys'), digest) end
if digest then
  if not args.once or cjson.decode(redis.call('HGET', key('api_keys'), digest)).once ~= args.once then
    refuse('conflict', 'There is a key named ' .. record.name .. ' already.')
  end
  redis.call('HDEL', key('api_keys'), digest)
  announce('access')
end
-- The request stays text, as cjson would make an object of an empty list.
local stored = cjson.encode({ request = args.record, once = args.once, created_at = now })
redis.call('HSET', key('api_keys'), args.digest, stored)
redis.call('HSET', key('api_key_names'), record.name, args.digest)
audit('key.add', record.name)
return stored
