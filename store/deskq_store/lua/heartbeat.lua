-- Enrols a worker or keeps it listed. A name belongs to one live process at a time.
local name = key('worker', args.name)
local worker = read(name) or {}
local alive = number(redis.call('ZSCORE', key('workers'), args.name)) > now
if alive and worker.instance ~= args.instance then
  refuse('conflict', 'Another worker named ' .. args.name .. ' is running. Choose another --name.')
end
write(name, worker, {
  instance = args.instance,
  profile = args.profile,
  trouble = args.trouble or false,
  last_seen_at = now,
})
redis.call('ZADD', key('workers'), now + args.lease_ms, args.name)
return { paused = worker.paused ~= nil }
