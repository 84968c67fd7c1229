-- Enrols a worker or keeps it listed. A name belongs to one live process at a time.
local name = key('worker', args.name)
local worker = read(name) or {}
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
return { paused = worker.paused ~= nil }
