if own_worker() then
  redis.call('ZADD', key('workers'), now, args.name)
  redis.call('HDEL', key('worker', args.name), 'owes_sign_off')
end
