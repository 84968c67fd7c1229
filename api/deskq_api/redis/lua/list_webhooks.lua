local webhooks = {}
for i, id in ipairs(redis.call('SMEMBERS', key('webhooks'))) do
  webhooks[i] = read(key('webhook', id))
  webhooks[i].waiting = redis.call('ZCARD', key('webhook', id, 'due'))
  webhooks[i].deliveries = redis.call('LRANGE', key('webhook', id, 'deliveries'), 0, -1)
end
return webhooks
