if redis.call('HGET', key('worker', args.name), 'instance') == args.instance then
  redis.call('ZADD', key('workers'), now, args.name)
end
