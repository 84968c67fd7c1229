-- Workers, the sets of jobs that are ready for them, and the wake-ups that those are owed.
--
-- A plain queue is pool.<name> or worker.<name>. A lane is one of those with sorted requirements,
-- as in pool.default+app:ledger+tool:lookup. Lanes come and go, and a Celery consumer's queues are
-- fixed. So a worker listens on the one lane that names all that it offers, and is woken there for
-- every lane which that one covers.
--
--   worker:<name>      hash  a worker's record
--   workers            zset  every worker, by when it counts as offline
--   ready:<queue>      zset  claimable jobs, by rank
--   wake:<queue>       list  Celery's queue of wake-ups for that ready set
--   restored           string  why new workers begin paused, from a restore until one is resumed
--   queues             set   the queues that the sweep tops up
--   listeners:<queue>  zset  its lanes that workers listen on, by when those count as offline

local WAKE_UP_CAP = 32

function Workers.signal(worker) announce('worker:' .. worker) end

function Workers.plain_queue(queue) return queue:match('^[^+]*') end

local function is_lane(queue) return queue ~= Workers.plain_queue(queue) end

-- Whether a worker that listens on `listened` has all that the jobs in `queue` require.
local function covers(listened, queue)
  if Workers.plain_queue(listened) ~= Workers.plain_queue(queue) then return false end
  for requirement in queue:gmatch('%+[^+]+') do
    if not (listened .. '+'):find(requirement .. '+', 1, true) then return false end
  end
  return true
end

local function any_covers(listened, queue)
  for _, each in ipairs(listened) do
    if covers(each, queue) then return true end
  end
  return false
end

local function lanes_in_use()
  local lanes = {}
  for _, queue in ipairs(redis.call('SMEMBERS', key('queues'))) do
    if queue:find('+', 1, true) then lanes[#lanes + 1] = queue end
  end
  return lanes
end

-- The lanes beside `queue` on which live workers listen.
local function listeners(queue)
  return redis.call('ZRANGEBYSCORE', key('listeners', Workers.plain_queue(queue)), '(' .. now, '+inf')
end

-- The queues whose ready sets this script changed.
Workers.touched = {}

function Workers.make_ready(queue, rank, id)
  redis.call('ZADD', key('ready', queue), rank, id)
  redis.call('SADD', key('queues'), queue)
  Workers.touched[queue] = true
end

-- For each wake-up queue that this script bears on, how many jobs its listeners could take.
local function jobs_to_wake_for()
  local jobs, is_listened = {}, {}
  for queue in pairs(Workers.touched) do
    jobs[queue] = is_lane(queue) and 0 or redis.call('ZCARD', key('ready', queue))
    for _, lane in ipairs(is_lane(queue) and listeners(queue) or {}) do is_listened[lane] = true end
  end
  local lanes = next(is_listened) and lanes_in_use()
  for listened in pairs(is_listened) do
    jobs[listened] = 0
    for _, lane in ipairs(lanes) do
      if covers(listened, lane) then
        jobs[listened] = jobs[listened] + redis.call('ZCARD', key('ready', lane))
      end
    end
    -- So that the sweep clears its wake-ups if its listeners go.
    if jobs[listened] > 0 then redis.call('SADD', key('queues'), listened) end
  end
  return jobs
end

function Workers.with_wake_ups(result)
  local lacking = {}
  for queue, jobs in pairs(jobs_to_wake_for()) do
    local wanted, waiting = math.min(jobs, WAKE_UP_CAP), redis.call('LLEN', key('wake', queue))
    if wanted > waiting then lacking[queue] = wanted - waiting end
    if wanted == 0 and waiting > 0 then redis.call('DEL', key('wake', queue)) end
  end
  return cjson.encode({ result = result, wake = lacking })
end

-- Of the jobs that a worker on these queues has the means for.
local function best_ready(listened)
  local queues, best_id, best_rank = { unpack(listened) }
  for _, lane in ipairs(lanes_in_use()) do
    if any_covers(listened, lane) then queues[#queues + 1] = lane end
  end
  for _, queue in ipairs(queues) do
    local head = redis.call('ZRANGE', key('ready', queue), 0, 0, 'WITHSCORES')
    if head[1] and (not best_id or tonumber(head[2]) < best_rank) then
      best_id, best_rank = head[1], tonumber(head[2])
    end
  end
  return best_id
end

-- The caller's own record, unless another process or another key has its name by now.
local function own_worker()
  local worker = read(key('worker', args.name))
  return worker and worker.instance == args.instance and worker.key == args.key and worker or nil
end

-- Enrols a worker or keeps it listed. A name belongs to one live process at a time.
function writes.heartbeat()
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
  if not worker.profile then write(name, worker, { paused = redis.call('GET', key('restored')) }) end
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
    Webhooks.emit('worker.unhealthy', args.name, function() return worker end)
  end
  for _, lane in ipairs(args.queues) do
    if is_lane(lane) then
      local lanes = key('listeners', Workers.plain_queue(lane))
      redis.call('ZREMRANGEBYSCORE', lanes, '-inf', now)
      if redis.call('ZADD', lanes, now + args.lease_ms, lane) == 1 then Workers.touched[lane] = true end
      redis.call('PEXPIRE', lanes, args.lease_ms)
    end
  end
  local last_deletion = number(redis.call('ZRANGE', key('deleted'), -1, -1, 'WITHSCORES')[2])
  return { paused = worker.paused ~= nil, last_deletion = last_deletion, has_work = not worker.job and best_ready(args.queues) ~= nil }
end

-- Gives the worker the best ready job that it has the means for, across its queues and their lanes.
function writes.claim()
  local worker = own_worker()
  if not worker then return nil end
  local listened = cjson.decode(worker.queues)
  -- The wake-up that was just used may have been meant for another job.
  for _, queue in ipairs(listened) do Workers.touched[queue] = true end

  local in_hand = worker.job and Jobs.load(worker.job)
  if in_hand and in_hand.token == args.token then
    Attempts.extend_lease(in_hand)
    return in_hand
  end
  if worker.last_token == args.token then return nil end -- a delayed copy, whose job has moved on
  if worker.paused then return nil end

  -- Bounded, so that a heap of expired or locked jobs cannot hold Redis up. A wake-up follows.
  for _ = 1, 100 do
    local id = best_ready(listened)
    if not id then return nil end
    local job = Jobs.load(id)
    if Jobs.expires_at(job) <= now then
      Jobs.expire(job)
    elseif not Locks.admits(job) then
      Locks.set_aside(job)
    else
      local attempt = number(job.attempt) + 1
      Jobs.update(job, {
        attempt = attempt,
        worker = args.name,
        workers_model = cjson.decode(worker.profile).model,
        token = args.token,
        actions_at_claim = number(job.actions),
        steps_at_claim = number(job.step_count),
        started_at = job.started_at or now,
      })
      write(key('worker', args.name), worker, { job = job.id, last_job = job.id, last_token = args.token })
      Attempts.extend_lease(job)
      Jobs.move(job, 'running')
      return job
    end
    Batches.settle() -- the batch's next row may be the best job now
  end
end

function writes.pause_worker()
  if args.instance and not own_worker() then return end
  local name = key('worker', args.name)
  local worker = read(name) or refuse('not_found', 'There is no worker named ' .. args.name .. '.')
  write(name, worker, { paused = args.reason or false })
  if not args.reason then redis.call('DEL', key('restored')) end
  Workers.signal(args.name)
end

function writes.sign_off()
  if own_worker() then
    redis.call('ZADD', key('workers'), now, args.name)
    redis.call('HDEL', key('worker', args.name), 'owes_sign_off')
  end
end

function reads.list_workers()
  local workers = {}
  local flat = redis.call('ZRANGE', key('workers'), 0, -1, 'WITHSCORES')
  for i = 1, #flat, 2 do
    local worker = read(key('worker', flat[i]))
    worker.alive = tonumber(flat[i + 1]) > now
    workers[#workers + 1] = worker
  end
  return workers
end
