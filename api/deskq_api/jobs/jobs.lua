-- Jobs. `Jobs.move` is the one place that keeps the indexes true.
--
--   job:<id>         hash    a job's record; `ending` is JSON that Lua never opens
--   spec:<id>        string  what was submitted, as JSON; apart, so that the hash stays compact
--   steps:<id>       list    its steps, as JSON
--   sequence         string  the last job's place in the order of arrival
--   jobs             zset    every job, by sequence
--   status:<status>  zset    the same, for one status
--   error:<code>     zset    the same, for one cause of failure
--   retried          hash    by cause, how many of those have been run again
--   expiries         zset    queued jobs, by when they expire
--   ended            zset    ended jobs and unused files, by when their keeping began
--   once:<digest>    hash    an Idempotency-Key: the id that it made, and its body's fingerprint
--   key:<key>        hash    the latest job under a key, and later its ending; then it expires

-- The id that this Idempotency-Key already made, if any.
function Jobs.made_before()
  local earlier = args.once and read(key('once', args.once))
  if earlier and earlier.fingerprint ~= args.fingerprint then
    refuse('conflict', 'This Idempotency-Key was used before with another body.')
  end
  return earlier and earlier.id
end

function Jobs.remember_made(id)
  if args.once then
    redis.call('HSET', key('once', args.once), 'id', id, 'fingerprint', args.fingerprint)
  end
end

function Jobs.require_room(jobs)
  if redis.call('ZCARD', key('status', 'queued')) + jobs > args.max_queued then
    refuse('queue_full', 'The queue holds at most ' .. args.max_queued .. ' jobs. Try again later.')
  end
end

local KEY_SECONDS = 400 * 24 * 3600
local KEPT_OF_A_JOB = 'status error_code ending actions acted_before batch submitted_by usage created_at started_at finished_at'

function Jobs.has_acted(job) return number(job.actions) > 0 or job.acted_before ~= nil end

-- The latest job under a key, or what the key has kept of it.
function Jobs.under_key(name)
  local entry = read(key('key', name))
  local job = entry and (entry.forgotten and entry or read(key('job', entry.id)))
  if job then job.digest = entry.digest end
  return job
end

local function holds_key(job, include_acted)
  if not FINAL[job.status] or job.status == 'completed' then return true end
  return Jobs.has_acted(job) and not include_acted
end

-- The job that stands in the way of a new one with these fields, if any. Otherwise the key is taken.
function Jobs.take_key(fields, include_acted, reach)
  if not fields.key then return nil end
  local earlier = Jobs.under_key(fields.key)
  -- The new job's model would be told the earlier one's steps.
  include_acted = include_acted and earlier and Auth.reaches(reach, fields.submitted_by, earlier)
  if earlier and earlier.id ~= fields.retry_of and holds_key(earlier, include_acted) then
    return earlier
  end
  if earlier then redis.call('DEL', key('key', fields.key)) end
  if earlier and Jobs.has_acted(earlier) then
    fields.acted_before, fields.retry_of = 1, fields.retry_of or earlier.id
  end
  redis.call('HSET', key('key', fields.key), 'id', fields.id, 'digest', fields.digest)
end

local function refuse_key(name, holder)
  local state = holder.status .. (holds_key(holder, true) and '' or ' after acting')
  refuse('conflict', 'The key ' .. name .. ' is held by ' .. holder.id .. ', which is ' .. state .. '.')
end

-- When a job's record goes. Of one that a user has deleted, no answer or output stays.
function Jobs.outlive(job)
  local entry = job.key and read(key('key', job.key))
  if not entry or entry.id ~= job.id then return end
  local kept = { forgotten = 1 }
  for name in KEPT_OF_A_JOB:gmatch('%S+') do kept[name] = job[name] end
  if job.deleted then
    local failure = job.error_code and { code = job.error_code, message = 'The job has been deleted.' }
    kept.ending = failure and cjson.encode({ error = failure })
  end
  write(key('key', job.key), entry, kept)
  redis.call('EXPIRE', key('key', job.key), KEY_SECONDS)
end

function Jobs.with_spec(job)
  if not job then return nil end
  job.spec = redis.call('GET', key('spec', job.id)) or nil
  job.shared = job.spec and job.batch and redis.call('HGET', key('batch', job.batch, 'shared'), 'spec') or nil
  weigh(job.spec, job.shared, job.sealed, job.ending, job.pending)
  job.is_heavy = is_heavy() or nil
  return job
end

function Jobs.load(id) return Jobs.with_spec(read(key('job', id))) end

function Jobs.find(id)
  return Jobs.load(id) or refuse('not_found', 'There is no job with the id ' .. id .. '.')
end

function Jobs.update(job, fields) write(key('job', job.id), job, fields) end

function Jobs.expires_at(job) return (job.resumed_at or job.created_at) + job.expires_ms end

local function enter_queue(job)
  redis.call('ZADD', key('expiries'), Jobs.expires_at(job), job.id)
  if not job.batch then Workers.make_ready(job.queue, job.rank, job.id) end
end

-- Gives the job its whole time in the queue again.
function Jobs.restart_expiry(job)
  Jobs.update(job, { resumed_at = now })
  if job.status == 'queued' then redis.call('ZADD', key('expiries'), Jobs.expires_at(job), job.id) end
end

local function leave_queue(job)
  redis.call('ZREM', key('expiries'), job.id)
  redis.call('ZREM', key('ready', job.queue), job.id)
  Workers.touched[job.queue] = true
end

function Jobs.move(job, status)
  local was = job.status
  if was then redis.call('ZREM', key('status', was), job.id) end
  redis.call('ZADD', key('status', status), job.sequence, job.id)
  Jobs.update(job, { status = status })
  if was == 'queued' then leave_queue(job) end
  if job.token and (status == 'queued' or FINAL[status]) then Attempts.leave_worker(job) end
  if status == 'queued' then enter_queue(job) end
  if was == 'needs_input' then Jobs.update(job, { pending = false, decide_by = false }) end
  if FINAL[status] then
    Jobs.update(job, { finished_at = now })
    Metrics.add({ ['ended:' .. (job.error_code or status)] = 1 })
    if job.error_code then redis.call('ZADD', key('error', job.error_code), job.sequence, job.id) end
  end
  if job.batch then
    Batches.move_row(job, was)
  elseif FINAL[status] then
    redis.call('ZADD', key('ended'), now, job.id)
  end
  if was then announce(job.id) end
  local event = FINAL[status] and 'job.ended' or status == 'needs_input' and 'job.needs_input'
  if event then Webhooks.emit(event, job.id, function() return job end) end
end

-- `fields` holds id, spec, queue, priority, expires_ms, max_attempts and perhaps sealed, files,
-- requires, key, digest, batch, position, row_number and submitted_by.
function Jobs.create(fields, sequence, created_at)
  local job = { id = fields.id, spec = fields.spec }
  redis.call('SET', key('spec', job.id), job.spec)
  fields.spec, fields.sequence, fields.created_at = nil, sequence, created_at
  fields.rank = (9 - fields.priority) * RANKS_PER_PRIORITY + sequence
  Jobs.update(job, fields)
  redis.call('ZADD', key('jobs'), sequence, job.id)
  Files.use(job.files, 1)
  Jobs.move(job, 'queued')
  return job
end

-- In a batch, the new job takes the old one's row. Gives nil and the holder if another has its key.
function Jobs.run_again(old, id, by)
  local fields = {
    id = id,
    retry_of = old.id,
    submitted_by = by,
    acted_before = Jobs.has_acted(old) and 1,
  }
  for name in ('spec sealed files queue requires priority expires_ms max_attempts batch position'):gmatch('%S+') do
    fields[name] = old[name]
  end
  fields.key, fields.digest, fields.row_number = old.key, old.digest, old.row_number
  local holder = Jobs.take_key(fields)
  if holder then return nil, holder end
  Jobs.update(old, { retried_by = id, counts_as_retried = old.error_code and 1 })
  if old.error_code then redis.call('HINCRBY', key('retried'), old.error_code, 1) end
  if old.batch then
    redis.call('ZREM', key('batch', old.batch, old.status), old.id)
    if old.error_code then
      Batches.tally(old.batch, 'error:' .. old.error_code, -1)
      redis.call('ZREM', key('batch', old.batch, 'error', old.error_code), old.id)
    end
  end
  return Jobs.create(fields, redis.call('INCR', key('sequence')), now)
end

function Jobs.fail(job, code, message)
  local ending = cjson.encode({ error = { code = code, message = message } })
  Jobs.update(job, { ending = ending, error_code = code })
  Jobs.move(job, 'failed')
end

function Jobs.expire(job)
  local seconds = math.floor(job.expires_ms / 1000)
  Jobs.fail(job, 'expired', 'No worker took the job within ' .. seconds .. ' seconds.')
end

function Jobs.cancel(job)
  if FINAL[job.status] then return end
  Jobs.update(job, { cancel_requested = 1 })
  if job.status == 'queued' then
    Jobs.move(job, 'cancelled')
  else
    Workers.signal(job.worker)
    announce(job.id)
  end
end

function Jobs.mark_deleted(id)
  if redis.call('EXISTS', key('job', id)) == 1 then redis.call('HSET', key('job', id), 'deleted', 1) end
end

function adds.submit()
  local earlier = Jobs.load(Jobs.made_before() or args.job.id)
  if earlier then return earlier end
  Jobs.require_room(1)
  Files.require(args.job.files)
  args.job.once, args.job.submitted_by = args.once, args.by
  local holder = Jobs.take_key(args.job, args.include_acted, args.reach)
  if holder then refuse_key(args.job.key, holder) end
  local job = Jobs.create(args.job, redis.call('INCR', key('sequence')), now)
  Jobs.remember_made(job.id)
  return job
end

function reads.find_made() return Jobs.made_before() end

function reads.get_job() return Jobs.find(args.id) end

-- The next ids of a list of jobs: the newest first, or a batch's in the order of its rows. `only`
-- names a narrower index, such as "status:queued". A whole batch's come with their positions.
local function listed(batch, most)
  local ids, positions, after = {}, {}, number(args.cursor)
  if not batch then return newest(key(args.only or 'jobs'), most), positions end
  if args.only then
    local index = key('batch', batch.id, (args.only:gsub('^status:', '')))
    return redis.call('ZRANGEBYSCORE', index, after + 1, '+inf', 'LIMIT', 0, most), positions
  end
  for i = 1, math.min(most, number(batch.unpacked) - after) do
    ids[i], positions[i] = Batches.first_job_id(batch, after + i), after + i
  end
  return ids, positions
end

function reads.list_jobs()
  if args.key then return { Jobs.with_spec(Jobs.under_key(args.key)) } end
  local batch, jobs = args.batch and Batches.find(args.batch), {}
  local ids, positions = listed(batch, args.limit)
  for i, id in ipairs(ids) do
    jobs[i] = positions[i] and Batches.load_row(batch, positions[i]) or Jobs.load(id)
    if is_heavy() then break end
  end
  return jobs
end

-- Looks through a chunk of a list of jobs, as `list_jobs` orders it. Gives those that hold one of
-- the `needles` and lie within the times, and where to go on.
function reads.search_jobs()
  local batch = args.batch and Batches.find(args.batch)
  local ids, cursors = listed(batch, 1500)
  if #ids == 0 then return { jobs = {} } end

  local function cursor_at(i)
    return cursors[i] or redis.call('HGET', key('job', ids[i]), batch and 'position' or 'sequence')
  end

  -- The task and the row come last in a spec.
  local function has_needle(spec)
    local text = spec:sub(spec:find('"task":', 1, true) or 1):lower()
    for _, needle in ipairs(args.needles) do
      if text:find(needle, 1, true) then return true end
    end
  end

  local function is_in_time(created_at)
    return number(created_at) >= (args.since or 0) and number(created_at) < (args.before or math.huge)
  end

  local jobs, searched_bytes = {}, 0
  for i, id in ipairs(ids) do
    local spec = redis.call('GET', 'deskq:spec:' .. id)
    local is_timed = spec and (args.since or args.before)
    spec = spec or redis.call('HGET', key('batch', batch.id, 'already'), cursors[i])
    if has_needle(spec) and (not is_timed or is_in_time(redis.call('HGET', key('job', id), 'created_at'))) then
      jobs[#jobs + 1] = cursors[i] and Batches.load_row(batch, cursors[i]) or Jobs.load(id)
    end
    searched_bytes = searched_bytes + #spec
    if #jobs == args.limit or is_heavy() or searched_bytes > HEAVY_BYTES then
      return { jobs = jobs, cursor = cursor_at(i) }
    end
  end
  return { jobs = jobs, cursor = cursor_at(#ids) }
end

-- A job's steps after the one numbered `after`, up to `last` or for as long as they are not heavy.
function reads.list_steps()
  local steps = {}
  for index = args.after, args.last - 1 do
    local step = redis.call('LINDEX', key('steps', args.id), index)
    if not step then break end
    steps[#steps + 1] = step
    weigh(step)
    if is_heavy() then break end
  end
  return steps
end

function writes.cancel()
  local job = Jobs.find(args.id)
  if not (FINAL[job.status] or job.cancel_requested) then Auth.audit('job.cancel', job.id) end
  Jobs.cancel(job)
  return job
end

function adds.retry()
  local old = Jobs.find(args.id)
  if old.retried_by then return Jobs.find(old.retried_by) end
  if not FINAL[old.status] then
    refuse('conflict', 'The job is ' .. old.status .. '. Only an ended job can be retried.')
  end
  if old.batch then Batches.find(old.batch) end
  Jobs.require_room(1)
  local job, holder = Jobs.run_again(old, args.new_id, args.by)
  if not job then refuse_key(old.key, holder) end
  Auth.audit('job.retry', old.id)
  return Jobs.with_spec(job)
end

-- Makes an ended job or batch old at once. The upkeep then removes it like any other.
function writes.delete()
  if args.batch then
    local batch = Batches.find(args.batch)
    if not batch.finished_at or batch.retry_after then
      refuse('conflict', 'The batch has not ended. Cancel it first.')
    end
    Auth.audit('batch.delete', batch.id)
    Batches.update(batch, { removed = 0, deleted = 1 })
    redis.call('ZREM', key('batches'), batch.id)
    redis.call('ZADD', key('ended_batches'), 0, batch.id)
    return
  end
  local job = Jobs.find(args.id)
  if not FINAL[job.status] then refuse('conflict', 'The job is ' .. job.status .. '. Cancel it first.') end
  if job.batch then refuse('conflict', 'The job is a row of ' .. job.batch .. '. Delete that batch.') end
  Auth.audit('job.delete', job.id)
  Jobs.mark_deleted(job.id)
  redis.call('ZADD', key('ended'), 0, job.id)
end
