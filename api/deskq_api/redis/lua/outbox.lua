-- Events for webhooks. Each is written by the transition that causes it, so that none is lost.

local OUTBOX_EVENTS = 200000
local NOT_TOLD = { spec = true, shared = true, sealed = true, token = true, control = true, last_token = true, instance = true }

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
local function emit(kind, subject, describe)
  for _, webhook in ipairs(redis.call('SMEMBERS', key('subscribers', kind))) do
    put_in_outbox(webhook, kind, subject, describe())
  end
end
