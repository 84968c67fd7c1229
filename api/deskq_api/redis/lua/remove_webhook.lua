if redis.call('SREM', key('webhooks'), args.id) == 0 then return end
local name = key('webhook', args.id)
for kind in redis.call('HGET', name, 'events'):gmatch('%S+') do
  redis.call('SREM', key('subscribers', kind), args.id)
end
redis.call('UNLINK', name, name .. ':events', name .. ':tries', name .. ':due', name .. ':deliveries')
audit('webhook.remove', args.id)
