if redis.call('SISMEMBER', key('webhooks'), args.id) == 0 then
  refuse('not_found', 'There is no webhook with the id ' .. args.id .. '.')
end
put_in_outbox(args.id, 'test', args.id, {})
