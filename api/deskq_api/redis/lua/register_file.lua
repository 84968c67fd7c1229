if redis.call('HSETNX', key('file', args.id), 'created_at', now) == 1 then
  redis.call('ZADD', key('ended'), now, args.id)
end
