local webhook = args.webhook
local earlier = read(key('webhook', webhook.id))
if earlier then return earlier end
if redis.call('SCARD', key('webhooks')) >= args.most then
  refuse('conflict', 'There can be at most ' .. args.most .. ' webhooks.')
end
webhook.created_at = now
write(key('webhook', webhook.id), {}, webhook)
redis.call('SADD', key('webhooks'), webhook.id)
for kind in webhook.events:gmatch('%S+') do redis.call('SADD', key('subscribers', kind), webhook.id) end
audit('webhook.add', webhook.id)
return webhook
