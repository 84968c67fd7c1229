-- Enrols a worker or keeps it listed. A name belongs to one live process at a time.
local name = key('worker', args.name)
local worker = read(name) or {}

-- Jobs are sent to a name, so it stays with its key, and then with its pools.
if worker.profile and worker.key ~= args.key then
  if worker.key and redis.call('HEXISTS', key('api_key_names'), worker.key) == 1 then
    refuse('forbidden', 'The name ' .. args.name .. ' belongs to the key ' .. worker.key .. '. Withdraw that, or choose another --name.')
  end
  for _, pool in ipairs(args.key_pools and cjson.decode(worker.profile).pools or {}) do
    if not any_covers(args.key_pools, pool) then
      refuse('forbidden', 'The name ' .. args.name .. ' belongs to the pool ' .. pool .. ', which this key is not for. Choose another --name.')
    end
  end
end

local alive = number(redis.call('ZSCORE', key('workers'), args.name)) > now
if alive and worker.instance ~= args.instance then
  refuse('conflict', 'Another worker named ' .. args.name .. ' is running. Choose another --name.')
end
local was_well = not (alive and worker.trouble)
if worker.instance ~= args.instance then
  write(name, worker, { lost_at = worker.owes_sign_off and worker.last_seen_at or false, owes_sign_off = 1 })
end
write(name, worker, {
  instance = args.instance,
  key = args.key,
  queues = cjson.encode(args.queues),
  profile = args.profile,
  trouble = args.trouble or false,
  last_seen_at = now,
})
redis.call('ZADD', key('workers'), now + args.lease_ms, args.name)
if args.trouble and was_well then
  worker.alive = true
  emit('worker.unhealthy', args.name, function() return worker end)
end
for _, lane in ipairs(args.queues) do
  if is_lane(lane) then
    local lanes = key('listeners', plain_queue(lane))
    redis.call('ZREMRANGEBYSCORE', lanes, '-inf', now)
    if redis.call('ZADD', lanes, now + args.lease_ms, lane) == 1 then touched[lane] = true end
    redis.call('PEXPIRE', lanes, args.lease_ms)
  end
end
return { paused = worker.paused ~= nil, has_work = not worker.job and best_ready(args.queues) ~= nil }
