-- Webhooks. An event is written by the transition that causes it, so that none is lost.
--
--   webhooks            set   their ids
--   subscribers:<type>  set   the ids of the webhooks that want one type of event
--   webhook:<id>        hash  a webhook's record. Below it:
--     :events           hash  by id, its undelivered events
--     :tries            hash  by id, how often each has been tried
--     :due              zset  their ids, by when to try them
--     :deliveries       list  its latest tries

local OUTBOX_EVENTS = 200000
local NOT_TOLD = { request = true, spec = true, shared = true, sealed = true, token = true, control = true, last_token = true, instance = true }

local function put_in_outbox(webhook, kind, subject, record)
  local name = key('webhook', webhook)
  if redis.call('ZCARD', name .. ':due') >= OUTBOX_EVENTS then
    return redis.call('HINCRBY', name, 'dropped', 1)
  end
  local told = {}
  for field, value in pairs(record) do
    if not (NOT_TOLD[field] or field:find('^late_token')) then told[field] = value end
  end
  local id = 'msg_' .. webhook:sub(-8) .. '_' .. now .. '_' .. redis.call('HINCRBY', name, 'serial', 1)
  redis.call('HSET', name .. ':events', id, cjson.encode({ type = kind, subject = subject, at = now, record = told }))
  redis.call('ZADD', name .. ':due', now, id)
end

-- `describe` gives the subject's record, and is called only if anyone is to be told.
function Webhooks.emit(kind, subject, describe)
  for _, webhook in ipairs(redis.call('SMEMBERS', key('subscribers', kind))) do
    put_in_outbox(webhook, kind, subject, describe())
  end
end

function writes.add_webhook()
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
  Auth.audit('webhook.add', webhook.id)
  return webhook
end

function reads.list_webhooks()
  local webhooks = {}
  for i, id in ipairs(redis.call('SMEMBERS', key('webhooks'))) do
    webhooks[i] = read(key('webhook', id))
    webhooks[i].waiting = redis.call('ZCARD', key('webhook', id, 'due'))
    webhooks[i].deliveries = redis.call('LRANGE', key('webhook', id, 'deliveries'), 0, -1)
  end
  return webhooks
end

function writes.test_webhook()
  if redis.call('SISMEMBER', key('webhooks'), args.id) == 0 then
    refuse('not_found', 'There is no webhook with the id ' .. args.id .. '.')
  end
  put_in_outbox(args.id, 'test', args.id, {})
end

function writes.remove_webhook()
  if redis.call('SREM', key('webhooks'), args.id) == 0 then return end
  local name = key('webhook', args.id)
  for kind in redis.call('HGET', name, 'events'):gmatch('%S+') do
    redis.call('SREM', key('subscribers', kind), args.id)
  end
  redis.call('UNLINK', name, name .. ':events', name .. ':tries', name .. ':due', name .. ':deliveries')
  Auth.audit('webhook.remove', args.id)
end

-- Lends a webhook's due events to one API process. If that dies, they come due again.
function writes.take_events()
  local name = key('webhook', args.id)
  local webhook, events = read(name), {}
  if not webhook then return nil end
  for i, id in ipairs(redis.call('ZRANGEBYSCORE', name .. ':due', '-inf', now, 'LIMIT', 0, args.most)) do
    redis.call('ZADD', name .. ':due', now + args.lend_ms, id)
    local event = cjson.decode(redis.call('HGET', name .. ':events', id))
    if event.type:find('^job') then Jobs.with_spec(event.record) end
    event.id, event.tries = id, redis.call('HINCRBY', name .. ':tries', id, 1)
    events[i] = event
  end
  return { url = webhook.url, secret = webhook.secret, events = events }
end

-- Notes how each try went. An event that failed is tried later, for a day.
function writes.settle_events()
  local HOUR_MS = 3600 * 1000
  local name = key('webhook', args.id)
  for _, try in ipairs(args.tries) do
    if redis.call('ZSCORE', name .. ':due', try.event_id) then
      if try.problem and now - try.happened_at < 24 * HOUR_MS then
        redis.call('ZADD', name .. ':due', now + math.min(1000 * 2 ^ (try.tries - 1), HOUR_MS), try.event_id)
      else
        redis.call('ZREM', name .. ':due', try.event_id)
        redis.call('HDEL', name .. ':events', try.event_id)
        redis.call('HDEL', name .. ':tries', try.event_id)
        if try.problem then redis.call('HINCRBY', name, 'dropped', 1) end
      end
      try.at = now
      redis.call('LPUSH', name .. ':deliveries', cjson.encode(try))
    end
  end
  redis.call('LTRIM', name .. ':deliveries', 0, 19)
end
