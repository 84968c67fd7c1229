-- A job's changes of status. `move` is the one place that keeps the indexes true.

local IDLE_LOSSES_ALLOWED = 3

local function with_spec(job)
  if not job then return nil end
  job.spec = redis.call('GET', key('spec', job.id)) or nil
  job.shared = job.spec and job.batch and redis.call('HGET', key('batch', job.batch, 'shared'), 'spec') or nil
  weigh(job.spec, job.shared, job.sealed, job.ending, job.pending)
  job.is_heavy = is_heavy() or nil
  return job
end

local function load_job(id) return with_spec(read(key('job', id))) end

local function find_job(id)
  return load_job(id) or refuse('not_found', 'There is no job with the id ' .. id .. '.')
end

local function update(job, fields) write(key('job', job.id), job, fields) end

-- A batch's row: its latest job, or the job that held its key.
local function load_row(batch, position)
  local job = load_job(first_job_id(batch, position))
  while job and job.retried_by do job = load_job(job.retried_by) end
  if job then return job end
  local row = cjson.decode(redis.call('HGET', key('batch', batch.id, 'already'), position))
  job = job_under(row.key) or { id = row.holder, status = row.status, created_at = now, forgotten = 1 }
  if not with_spec(job).spec then
    job.spec, job.shared = row.spec, redis.call('HGET', key('batch', batch.id, 'shared'), 'spec') or nil
  end
  job.already, job.row_changed = true, job.digest ~= row.digest
  job.position, job.row_number = position, row.row_number
  return job
end

-- The job, if the caller's token holds it.
local function held_job()
  local job = read(key('job', args.id))
  if not job or job.token ~= args.token then
    refuse('lease_lost', 'This attempt no longer holds the job.')
  end
  return job
end

local function extend_lease(job) redis.call('ZADD', key('leases'), now + args.lease_ms, job.id) end

-- `usage` is the job's total so far, so a write that is repeated adds nothing.
local function note_usage(job, usage)
  if usage == job.usage then return end
  local before, growth = cjson.decode(job.usage or '{}'), {}
  for name, amount in pairs(cjson.decode(usage)) do
    local more = number(amount) - number(before[name])
    if more < 0 then return end -- a delayed copy
    if more > 0 then growth['usage:' .. name] = more end
  end
  add_to_totals(growth)
  update(job, { usage = usage })
end

local function expires_at(job) return (job.resumed_at or job.created_at) + job.expires_ms end

local function enter_queue(job)
  redis.call('ZADD', key('expiries'), expires_at(job), job.id)
  if not job.batch then make_ready(job.queue, job.rank, job.id) end
end

-- Gives the job its whole time in the queue again.
local function restart_expiry(job)
  update(job, { resumed_at = now })
  if job.status == 'queued' then redis.call('ZADD', key('expiries'), expires_at(job), job.id) end
end

local function leave_queue(job)
  redis.call('ZREM', key('expiries'), job.id)
  redis.call('ZREM', key('ready', job.queue), job.id)
  touched[job.queue] = true
end

local function leave_worker(job)
  redis.call('ZREM', key('leases'), job.id)
  if redis.call('HGET', key('worker', job.worker), 'job') == job.id then
    redis.call('HDEL', key('worker', job.worker), 'job')
  end
  -- For what the attempt still has to deliver.
  update(job, { token = false, ['late_token:' .. job.attempt] = job.token, ['left_at:' .. job.attempt] = now })
  if job.taken_over then update(job, { taken_over = false, control = false, control_until = false }) end
end

local function move(job, status)
  local was = job.status
  if was then redis.call('ZREM', key('status', was), job.id) end
  redis.call('ZADD', key('status', status), job.sequence, job.id)
  update(job, { status = status })
  if was == 'queued' then leave_queue(job) end
  if job.token and (status == 'queued' or FINAL[status]) then leave_worker(job) end
  if status == 'queued' then enter_queue(job) end
  if was == 'needs_input' then update(job, { pending = false, decide_by = false }) end
  if FINAL[status] then
    update(job, { finished_at = now })
    add_to_totals({ ['ended:' .. (job.error_code or status)] = 1 })
    if job.error_code then redis.call('ZADD', key('error', job.error_code), job.sequence, job.id) end
  end
  if job.batch then
    move_in_batch(job, was)
  elseif FINAL[status] then
    redis.call('ZADD', key('ended'), now, job.id)
  end
  if was then announce(job.id) end
  local event = FINAL[status] and 'job.ended' or status == 'needs_input' and 'job.needs_input'
  if event then emit(event, job.id, function() return job end) end
end

-- `fields` holds id, spec, queue, priority, expires_ms, max_attempts and perhaps sealed, files,
-- requires, key, digest, batch, position, row_number and submitted_by.
local function create(fields, sequence, created_at)
  local job = { id = fields.id, spec = fields.spec }
  redis.call('SET', key('spec', job.id), job.spec)
  fields.spec, fields.sequence, fields.created_at = nil, sequence, created_at
  fields.rank = (9 - fields.priority) * RANKS_PER_PRIORITY + sequence
  update(job, fields)
  redis.call('ZADD', key('jobs'), sequence, job.id)
  use_files(job.files, 1)
  move(job, 'queued')
  return job
end

-- In a batch, the new job takes the old one's row. Gives nil and the holder if another has its key.
local function run_again(old, id, by)
  local fields = {
    id = id,
    retry_of = old.id,
    submitted_by = by,
    acted_before = has_acted(old) and 1,
  }
  for name in ('spec sealed files queue requires priority expires_ms max_attempts batch position'):gmatch('%S+') do
    fields[name] = old[name]
  end
  fields.key, fields.digest, fields.row_number = old.key, old.digest, old.row_number
  local holder = take_key(fields)
  if holder then return nil, holder end
  update(old, { retried_by = id, counts_as_retried = old.error_code and 1 })
  if old.error_code then redis.call('HINCRBY', key('retried'), old.error_code, 1) end
  if old.batch then
    redis.call('ZREM', key('batch', old.batch, old.status), old.id)
    if old.error_code then
      tally(old.batch, 'error:' .. old.error_code, -1)
      redis.call('ZREM', key('batch', old.batch, 'error', old.error_code), old.id)
    end
  end
  return create(fields, redis.call('INCR', key('sequence')), now)
end

local function fail(job, code, message)
  local ending = cjson.encode({ error = { code = code, message = message } })
  update(job, { ending = ending, error_code = code })
  move(job, 'failed')
end

local function expire(job)
  local seconds = math.floor(job.expires_ms / 1000)
  fail(job, 'expired', 'No worker took the job within ' .. seconds .. ' seconds.')
end

local function cancel(job)
  if FINAL[job.status] then return end
  update(job, { cancel_requested = 1 })
  if job.status == 'queued' then
    move(job, 'cancelled')
  else
    signal(job.worker)
    announce(job.id)
  end
end

-- Settles a job whose worker is gone. One that has acted runs again only by `max_attempts`.
-- A `blameless` worker gave the job back, which says nothing against the job.
local function take_back(job, why, blameless)
  if job.cancel_requested then return move(job, 'cancelled') end
  if number(job.actions) > number(job.actions_at_claim) then
    update(job, { acted_losses = number(job.acted_losses) + 1 })
    if job.acted_losses >= number(job.max_attempts) then
      return fail(job, 'worker_lost', why .. ' The job had acted, so it was not run again.')
    end
  elseif not blameless then
    update(job, { idle_losses = number(job.idle_losses) + 1 })
    if job.idle_losses > IDLE_LOSSES_ALLOWED then
      return fail(job, 'worker_lost', why .. ' The job has lost ' .. job.idle_losses .. ' workers.')
    end
  end
  move(job, 'queued')
  update(job, { worker = false })
end

local function is_with_person(job) return job.pending and cjson.decode(job.pending).tool == 'takeover' end

local function controller(job) return number(job.control_until) > now and job.control or nil end

-- Lets the step that waits go on. `decision` is JSON.
local function go_on(job, decision)
  if is_with_person(job) then update(job, { taken_over = false, control = false, control_until = false }) end
  local step = job.step_count
  update(job, { decision = decision, ['decision:' .. step] = decision, ['decided_by:' .. step] = args.by })
  move(job, 'running')
  signal(job.worker)
end

-- A person who takes the desktop over is no longer asked about any other step.
local function make_way_for_person(job)
  if not (job.taken_over and job.pending) or is_with_person(job) then return end
  local verdict = cjson.decode(job.pending).kind == 'question' and 'answer' or 'refuse'
  go_on(job, cjson.encode({ step = number(job.step_count), decision = verdict, message = 'I am taking over the desktop.' }))
end

local function mark_deleted(id)
  if redis.call('EXISTS', key('job', id)) == 1 then redis.call('HSET', key('job', id), 'deleted', 1) end
end
