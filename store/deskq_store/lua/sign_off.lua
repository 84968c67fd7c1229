if redis.call('HGET', key('worker', args.name), 'instance') == args.instance then
  redis.call('ZADD', key('workers'), now, args.name)
  redis.call('HDEL', key('worker', args.name), 'owes_sign_off')
end
