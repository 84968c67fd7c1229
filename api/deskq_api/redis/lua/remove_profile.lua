drop_blob(redis.call('HGET', key('profile', args.name), 'blob'))
redis.call('DEL', key('profile', args.name))
redis.call('SREM', key('profiles'), args.name)
