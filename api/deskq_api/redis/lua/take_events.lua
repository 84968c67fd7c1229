-- Lends a webhook's due events to one API process. If that dies, they come due again.
local name = key('webhook', args.id)
local webhook, events = read(name), {}
if not webhook then return nil end
for i, id in ipairs(redis.call('ZRANGEBYSCORE', name .. ':due', '-inf', now, 'LIMIT', 0, args.most)) do
  redis.call('ZADD', name .. ':due', now + args.lend_ms, id)
  local event = cjson.decode(redis.call('HGET', name .. ':events', id))
  if event.type:find('^job') then with_spec(event.record) end
  event.id, event.tries = id, redis.call('HINCRBY', name .. ':tries', id, 1)
  events[i] = event
end
return { url = webhook.url, secret = webhook.secret, events = events }
