-- A job holds its lock for exactly as long as its lease. One that a claim finds locked out is set
-- aside, with its rank, in the line for its batch and queue. Whenever there is room, the head of
-- every line is put back, since any one of them may be paused or have no worker.
--
--   lock:<digest>         hash  by id, the `lock_limit` of each job that holds it. Below it:
--     :lines              set   the lines in which jobs wait
--     :line:<line>        zset  those jobs, by rank

local CHUNK = 200

local function line_of(job) return (job.batch or '') .. '/' .. job.queue end

-- The lowest limit counts, whether it is a holder's or the newcomer's.
local function has_room(lock, limit)
  local limits = redis.call('HVALS', key('lock', lock))
  for _, each in ipairs(limits) do limit = math.min(limit, each) end
  return #limits < tonumber(limit)
end

function Locks.admits(job) return not job.lock or has_room(job.lock, job.lock_limit) end

local function leave_line(lock, line, id)
  redis.call('ZREM', key('lock', lock, 'line', line), id)
  if redis.call('EXISTS', key('lock', lock, 'line', line)) == 0 then redis.call('SREM', key('lock', lock, 'lines'), line) end
end

-- The rows behind it with the same lock go along, or each would cost a claim a turn.
function Locks.set_aside(job)
  local line, backlog = line_of(job), job.batch and key('batch', job.batch, 'backlog', job.queue)
  redis.call('SADD', key('lock', job.lock, 'lines'), line)
  redis.call('ZREM', key('ready', job.queue), job.id)
  Workers.touched[job.queue] = true
  for _, id in ipairs(backlog and redis.call('ZRANGE', backlog, 0, CHUNK - 1) or { job.id }) do
    local lock, limit, rank = unpack(redis.call('HMGET', key('job', id), 'lock', 'lock_limit', 'rank'))
    if lock == job.lock and limit == job.lock_limit then
      redis.call('ZADD', key('lock', lock, 'line', line), rank, id)
      if backlog then redis.call('ZREM', backlog, id) end
    end
  end
  if job.batch then Batches.changed[job.batch] = true end
end

local function put_heads_back(lock)
  for _, line in ipairs(has_room(lock, math.huge) and redis.call('SMEMBERS', key('lock', lock, 'lines')) or {}) do
    local job = Jobs.read(redis.call('ZRANGE', key('lock', lock, 'line', line), 0, 0)[1])
    leave_line(lock, line, job.id)
    if job.batch then
      redis.call('ZADD', key('batch', job.batch, 'backlog', job.queue), job.rank, job.id)
      Batches.changed[job.batch] = true
    else
      Workers.make_ready(job.queue, job.rank, job.id)
    end
  end
end

-- After each change of a job's status.
function Locks.follow(job, was)
  if not (job.lock and was) then return end
  if was == 'queued' then leave_line(job.lock, line_of(job), job.id) end
  write(key('lock', job.lock), {}, { [job.id] = job.token and job.lock_limit or false })
  put_heads_back(job.lock)
end

function reads.is_locked() return not has_room(args.lock, args.limit) end
