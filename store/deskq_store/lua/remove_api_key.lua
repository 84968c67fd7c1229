local digest = redis.call('HGET', key('api_key_names'), args.name)
if not digest then return end
redis.call('HDEL', key('api_keys'), digest)
redis.call('HDEL', key('api_key_names'), args.name)
audit('key.remove', args.name)
announce('access')
