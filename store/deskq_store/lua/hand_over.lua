-- Workers from before 0.2 may have an app or a tool without saying so, and they look at no lane.
-- So the heads of a lane that no live worker offers go to the plain queue, if one of those serves
-- it. A job that requires a feature never does, as such a worker would run it without.

local function is_stranded(lane)
  return not lane:find('+feature:', 1, true)
    and redis.call('EXISTS', key('ready', lane)) == 1
    and not any_covers(listeners(lane), lane)
end

-- By plain queue, of those that can take jobs.
local function count_older_workers()
  local counts = {}
  for _, name in ipairs(redis.call('ZRANGEBYSCORE', key('workers'), '(' .. now, '+inf')) do
    local worker = read(key('worker', name))
    local profile = cjson.decode(worker.profile)
    if type(profile.version) ~= 'string' and not worker.paused and not worker.trouble then
      counts['worker.' .. name] = 1
      for _, pool in ipairs(profile.pools) do
        counts['pool.' .. pool] = number(counts['pool.' .. pool]) + 1
      end
    end
  end
  return counts
end

-- Only the jobs that are next in line go, so the rest are still there for a worker that offers it.
local function hand_over(lane, workers)
  local plain = plain_queue(lane)
  for _, id in ipairs(redis.call('ZRANGE', key('ready', lane), 0, workers - 1)) do
    local job = load_job(id)
    if redis.call('ZCOUNT', key('ready', plain), '-inf', job.rank) >= workers then return end
    divert(job, plain)
  end
end

local older_workers
for _, lane in ipairs(lanes_in_use()) do
  if is_stranded(lane) then
    older_workers = older_workers or count_older_workers()
    local workers = older_workers[plain_queue(lane)]
    if workers then hand_over(lane, workers) end
  end
end
