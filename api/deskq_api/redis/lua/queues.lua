-- Ready sets, and the wake-ups that they are owed.
--
-- A plain queue is pool.<name> or worker.<name>. A lane is one of those with sorted requirements,
-- as in pool.default+app:ledger+tool:lookup.
--
-- Lanes come and go, and a Celery consumer's queues are fixed. So a worker listens on the one lane
-- that names all that it offers, and is woken there for every lane which that one covers.

local WAKE_UP_CAP = 32

local function plain_queue(queue) return queue:match('^[^+]*') end

local function is_lane(queue) return queue ~= plain_queue(queue) end

-- Whether a worker that listens on `listened` has all that the jobs in `queue` require.
local function covers(listened, queue)
  if plain_queue(listened) ~= plain_queue(queue) then return false end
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
  return redis.call('ZRANGEBYSCORE', key('listeners', plain_queue(queue)), '(' .. now, '+inf')
end

-- The queues whose ready sets this script changed.
local touched = {}

local function make_ready(queue, rank, id)
  redis.call('ZADD', key('ready', queue), rank, id)
  redis.call('SADD', key('queues'), queue)
  touched[queue] = true
end

-- For each wake-up queue that this script bears on, how many jobs its listeners could take.
local function jobs_to_wake_for()
  local jobs, is_listened = {}, {}
  for queue in pairs(touched) do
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

local function reply(result)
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
