-- Notes how each try went. An event that failed is tried later, for a day.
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
