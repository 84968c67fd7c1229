-- Reaps leases, expires jobs and restores lost wake-ups.
local CHUNK = 200

if not format then redis.call('SET', key('format'), args.format) end -- Redis has been emptied

-- A gap between sweeps may mean that Redis was away and nobody could renew. Workers then get
-- one lease period to come back.
local sweep = read(key('sweep')) or {}
if now - number(sweep.ran_at) > args.lease_ms / 2 then
  write(key('sweep'), sweep, { spare_until = now + args.lease_ms })
end
write(key('sweep'), sweep, { ran_at = now })

if now >= number(sweep.spare_until) then
  for _, id in ipairs(due('leases', now, CHUNK)) do
    local job = load_job(id)
    take_back(job, 'The worker ' .. job.worker .. ' stopped answering.')
  end
end

local expired = due('expiries', now, CHUNK)
for _, id in ipairs(expired) do
  local job = load_job(id)
  local batch = job.batch and load_batch(job.batch)
  if not (batch and batch.paused) then
    expire(job)
  elseif batch.resume_after then
    restart_expiry(job) -- the resume may be past this row already
  else
    redis.call('ZREM', key('expiries'), id) -- the resume puts it back
  end
  if is_heavy() then break end
end

for _, name in ipairs(due('workers', now - args.keep_ms, CHUNK)) do
  redis.call('DEL', key('worker', name))
  redis.call('ZREM', key('workers'), name)
end

for _, queue in ipairs(redis.call('SMEMBERS', key('queues'))) do
  touched[queue] = true
  if redis.call('EXISTS', key('ready', queue), key('wake', queue)) == 0 then
    redis.call('SREM', key('queues'), queue)
  end
end

return { more = #expired == CHUNK or is_heavy() }
