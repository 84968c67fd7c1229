-- Batches. Their queued jobs wait in backlogs of their own. Only the heads of those are on offer in
-- the ready sets, so a pause or a concurrency limit withdraws a few entries, whatever the size.
--
--   batch:<id>         hash    a batch's record. Below it:
--     :staged          list    jobs that are not unpacked yet; it expires until the commit
--     :<status>        zset    its jobs, by position, without those that were retried
--     :error:<code>    zset    the same, for one cause of failure
--     :looking         zset    its look-ups that are with a worker
--     :backlog:<queue> zset    its queued jobs, by rank
--     :queues          set     the queues that have such a backlog
--     :files           string  the ids of the input files that its jobs use
--     :shared          hash    its defaults, its columns' names and its secrets
--     :already         hash    by position, the rows whose keys were held
--     :offered         hash    which of its jobs are in a ready set
--     :results         list    its jobs, in the order in which they ended
--     :tallies         hash    its usage, its failures by code, and what replay has saved and missed
--   batches            zset    every batch, by sequence
--   open_batches       set     those that have not ended
--   busy_batches       set     those with unpacking, cancelling, resuming or retrying left to do
--   ended_batches      zset    ended batches with no row in doubt, by when their keeping began

local OFFER_WINDOW = 16

function Batches.load(id) return read(key('batch', id)) end

function Batches.find(id)
  local batch = not id:find(':', 1, true) and Batches.load(id) -- or it could name a key below one
  if not batch or batch.removed then
    refuse('not_found', 'There is no batch with the id ' .. id .. '.')
  end
  return batch
end

local shared_specs = {}

function Batches.shared_spec(id)
  if shared_specs[id] == nil then shared_specs[id] = redis.call('HGET', key('batch', id, 'shared'), 'spec') end
  return shared_specs[id] or nil
end

function Batches.update(batch, fields) write(key('batch', batch.id), batch, fields) end

local function count(batch, status) return redis.call('ZCARD', key('batch', batch.id, status)) end

local function staged(batch) return redis.call('LLEN', key('batch', batch.id, 'staged')) end

local function in_hand(batch) return count(batch, 'running') + count(batch, 'needs_input') + count(batch, 'looking') end

local function has_own_rows(batch)
  return staged(batch) + count(batch, 'queued') + count(batch, 'running') + count(batch, 'needs_input') > 0
end

local function has_rows_left(batch) return has_own_rows(batch) or Chains.awaits_rows(batch) end

local function has_work_left(batch) return has_rows_left(batch) or count(batch, 'lookups') + count(batch, 'looking') > 0 end

function Batches.is_row(job) return not (job.looks_up or job.withdrawn) end

function Batches.add_result(batch_id, id_or_position)
  redis.call('RPUSH', key('batch', batch_id, 'results'), id_or_position)
  Batches.changed[batch_id] = true
end

function Batches.first_job_id(batch, position)
  return 'job_' .. batch.id:sub(#'batch_' + 1) .. '_' .. position
end

-- A row's latest job. Or else the one that holds its key, and the row as it was submitted.
function Batches.job_at(batch, position)
  local packed = redis.call('HGET', key('batch', batch.id, 'already'), position)
  if not packed then return Jobs.latest_try(Batches.first_job_id(batch, position)) end
  local row = cjson.decode(packed)
  return Repeats.under_key(row.key) or { id = row.holder, key = row.key, status = row.status, created_at = now, forgotten = 1 }, row
end

function Batches.load_row(batch, position)
  local job, row = Batches.job_at(batch, position)
  Jobs.with_spec(job)
  if not row then return job end
  if not job.spec or args.as_submitted then
    job.spec, job.shared, job.holders_spec = row.spec, Batches.shared_spec(batch.id), job.spec
  end
  job.already, job.row_changed = true, job.digest ~= row.digest and not row.has_moved
  job.position, job.row_number = position, row.row_number
  return job
end

function Batches.describe(batch)
  batch.counts = {}
  for _, status in ipairs(STATUSES) do batch.counts[status] = count(batch, status) end
  batch.counts.queued = batch.counts.queued + staged(batch)
  batch.effects, batch.lookups_due = {}, count(batch, 'lookups')
  for _, effect in ipairs(EFFECTS) do batch.effects[effect] = count(batch, 'effect:' .. effect) end
  batch.tallies, batch.awaits_rows = read(key('batch', batch.id, 'tallies')), Chains.awaits_rows(batch)
  if batch.paused then
    batch.paused_at = batch.id
  elseif not has_own_rows(batch) and batch.lookups_due == 0 then
    batch.paused, batch.paused_at = Chains.pause_upstream(batch)
  end
  return batch
end

function Batches.tally(batch_id, name, amount)
  redis.call('HINCRBYFLOAT', key('batch', batch_id, 'tallies'), name, amount)
end

local function offer(batch)
  local offered = key('batch', batch.id, 'offered')
  for id, queue in pairs(read(offered) or {}) do
    redis.call('ZREM', key('ready', queue), id)
    Workers.touched[queue] = true
  end
  redis.call('DEL', offered)
  local active = in_hand(batch)
  local is_with_teacher = batch.taught and not batch.is_learned -- who does one row at a time
  local room = (is_with_teacher and 1 or tonumber(batch.max_concurrent) or OFFER_WINDOW + active) - active
  if batch.paused or batch.cancelling or room <= 0 then return end
  -- Every queue gets an offer, so that a pool with no workers holds no other back.
  local queues = redis.call('SMEMBERS', key('batch', batch.id, 'queues'))
  local each = math.min(room, math.ceil(OFFER_WINDOW / #queues))
  for _, queue in ipairs(queues) do
    local head = redis.call('ZRANGE', key('batch', batch.id, 'backlog', queue), 0, each - 1, 'WITHSCORES')
    for i = 1, #head, 2 do
      Workers.make_ready(queue, head[i + 1], head[i])
      redis.call('HSET', offered, head[i], queue)
    end
  end
end

-- The batches that this script changed. They are brought up to date at its end.
Batches.changed = {}

local function bring_up_to_date(batch)
  offer(batch)
  local is_over = not has_work_left(batch)
  if is_over and not batch.finished_at then
    Batches.update(batch, { finished_at = now, paused = false, failures_in_a_row = 0 })
    Webhooks.emit('batch.ended', batch.id, function() return Batches.describe(batch) end)
  elseif batch.finished_at and not is_over then
    Batches.update(batch, { finished_at = false })
  end
  if is_over and count(batch, 'effect:in_doubt') == 0 and not Chains.may_get_rows(batch) then
    redis.call('ZADD', key('ended_batches'), 'NX', now, batch.id)
  else
    redis.call('ZREM', key('ended_batches'), batch.id)
  end
  redis.call(is_over and 'SREM' or 'SADD', key('open_batches'), batch.id)
  Chains.touch_followers(batch.id)
  announce(batch.id)
end

function Batches.settle()
  while next(Batches.changed) do
    local changed = Batches.changed
    Batches.changed = {}
    for id in pairs(changed) do
      local batch = Batches.load(id)
      if batch and not batch.removed then bring_up_to_date(batch) end
    end
  end
end

local function pause(batch, reason)
  if batch.paused then return end
  Batches.update(batch, { paused = reason })
  if not has_work_left(batch) then return end
  Webhooks.emit('batch.paused', batch.id, function() return Batches.describe(Batches.load(batch.id)) end)
end

local function is_over_budget(batch)
  local limit = tonumber(batch.max_cost)
  return limit and number(redis.call('HGET', key('batch', batch.id, 'tallies'), 'usage:cost')) >= limit
end

local function count_failure(job)
  if not job.error_code then return end
  Batches.tally(job.batch, 'error:' .. job.error_code, 1)
  redis.call('ZADD', key('batch', job.batch, 'error', job.error_code), job.position, job.id)
end

local function note_ending(job, was)
  if Batches.is_row(job) then
    count_failure(job)
    if not job.lookup_due then Batches.add_result(job.batch, job.id) end
  end
  for name, amount in pairs(cjson.decode(job.usage or '{}')) do
    if amount ~= cjson.null then Batches.tally(job.batch, 'usage:' .. name, amount) end
  end
  if was == 'queued' then return end
  local batch = Batches.load(job.batch)
  Batches.update(batch, { progressed_at = now })
  if is_over_budget(batch) then
    pause(batch, 'It has reached its max_cost of ' .. batch.max_cost .. '.')
  end
  if job.status == 'cancelled' or job.looks_up then return end
  local failures = job.status == 'failed' and number(batch.failures_in_a_row) + 1 or 0
  Batches.update(batch, { failures_in_a_row = failures })
  if batch.pause_after_failures and failures >= number(batch.pause_after_failures) then
    pause(batch, failures .. ' jobs failed in a row, the last as ' .. job.error_code .. '.')
  end
end

function Batches.move_row(job, was)
  local backlog = key('batch', job.batch, 'backlog', job.queue)
  if was then redis.call('ZREM', key('batch', job.batch, was), job.id) end
  if job.looks_up then redis.call('ZREM', key('batch', job.batch, 'looking'), job.id) end
  local is_looking = job.looks_up and job.status ~= 'queued' and not FINAL[job.status]
  if is_looking or Batches.is_row(job) then
    redis.call('ZADD', key('batch', job.batch, is_looking and 'looking' or job.status), job.position, job.id)
  end
  if was == 'queued' then redis.call('ZREM', backlog, job.id) end
  if job.status == 'queued' then redis.call('ZADD', backlog, job.rank, job.id) end
  if FINAL[job.status] then note_ending(job, was) end
  Batches.changed[job.batch] = true
end

-- For a retry of `job`, which will wait in `queue`.
function Batches.vacate_row(job, queue)
  redis.call('ZREM', key('batch', job.batch, job.status), job.id)
  if job.error_code then
    Batches.tally(job.batch, 'error:' .. job.error_code, -1)
    redis.call('ZREM', key('batch', job.batch, 'error', job.error_code), job.id)
  end
  redis.call('SADD', key('batch', job.batch, 'queues'), queue)
  Accounts.index_row(job.batch, job.position, { status = 'queued' })
end

-- Its result moves to the end, since a reader may have passed over it meanwhile.
function Batches.restore_row(job, retry)
  redis.call('ZADD', key('batch', job.batch, job.status), job.position, job.id)
  count_failure(job)
  local results = key('batch', job.batch, 'results')
  redis.call('LSET', results, redis.call('LPOS', results, job.id), retry.id)
  Batches.add_result(job.batch, job.id)
end

function Batches.note_held_row(batch_id, row, holder)
  redis.call('HSET', key('held', row.key), batch_id, row.position)
  Accounts.index_row(batch_id, row.position, holder)
end

local function leave_out(batch, row, holder)
  Batches.update(batch, { already = number(batch.already) + 1 })
  row.holder, row.status, row.sealed = holder.id, holder.status, nil
  redis.call('HSET', key('batch', batch.id, 'already'), row.position, cjson.encode(row))
  Batches.note_held_row(batch.id, row, holder)
  Batches.add_result(batch.id, row.position)
end

local function note_change(batch, row)
  local changed = batch.changed_rows or ''
  if select(2, changed:gsub(' ', '')) < 100 then
    Batches.update(batch, { changed_rows = changed .. ' ' .. (row.row_number or row.position) })
  end
end

function Batches.add_row(batch, fields, position, sequence, created_at)
  fields.id, fields.batch, fields.position = Batches.first_job_id(batch, position), batch.id, position
  fields.submitted_by = batch.submitted_by
  local holder = Repeats.take_key(fields, batch)
  if holder then
    if holder.digest ~= fields.digest then note_change(batch, fields) end
    leave_out(batch, fields, holder)
  else
    Jobs.create(fields, sequence, created_at)
    if fields.mark then Repeats.note_mark(fields.mark, fields.id) end
  end
end

-- A job of a later batch takes the place of one that has not started.
function Batches.give_row_up(job, later_id)
  Jobs.update(job, { withdrawn = 1 })
  Jobs.cancel(job)
  local row = { has_moved = true }
  for name in ('key digest spec position row_number'):gmatch('%S+') do row[name] = job[name] end
  leave_out(Batches.load(job.batch), row, { id = later_id, status = 'queued' })
end

-- Adds a chunk of jobs to a batch that nobody can see yet, and that expires unless committed.
function adds.stage_batch()
  if Batches.load(args.id) then return end -- a delayed copy, which the commit has overtaken
  local chunks = key('batch', args.id, 'staged')
  if redis.call('LLEN', chunks) == args.offset then
    redis.call('RPUSH', chunks, unpack(args.jobs))
    redis.call('EXPIRE', chunks, 600)
  end
end

-- The one small write that accepts a batch.
function adds.commit_batch()
  local batch, chunks = args.batch, key('batch', args.batch.id, 'staged')
  if Batches.load(batch.id) then return batch.id end

  local is_whole = staged(batch) == batch.total
  redis.call('EXPIRE', chunks, 2) -- so that a refused batch frees its memory
  local earlier = Jobs.made_before()
  if earlier then return earlier end
  if not is_whole then refuse('unavailable', 'Redis lost a part of the batch.') end
  Jobs.require_room(batch.total)
  Files.require(args.files)
  if args.chain then Batches.find(batch.from_batch) end

  redis.call('PERSIST', chunks)
  batch.once, batch.created_at = args.once, now
  batch.sequence = redis.call('INCRBY', key('sequence'), batch.total + 1) - batch.total
  Batches.update({ id = batch.id }, batch)
  if args.shared then write(key('batch', batch.id, 'shared'), {}, args.shared) end
  Files.use(args.files, 1)
  redis.call('SET', key('batch', batch.id, 'files'), args.files)
  redis.call('SADD', key('batch', batch.id, 'queues'), unpack(args.queues))
  redis.call('ZADD', key('batches'), batch.sequence, batch.id)
  redis.call('SADD', key('busy_batches'), batch.id)
  if args.chain then Chains.begin(batch, args.chain) end
  Jobs.remember_made(batch.id)
  Auth.audit('batch.submit', batch.id)
  if batch.include_acted then Auth.audit('batch.include_acted', batch.id) end
  if args.repeats then Auth.audit('batch.again', batch.id) end
  return batch.id
end

-- Does a chunk of a batch's bulk work, so that Redis is never held for long. Says if more is left.
-- Whoever asked for the work calls this until it is done. If they die, the sweep does.
function writes.advance_batch()
  local CHUNK = 250
  local batch = Batches.load(args.id)

  local function unpack_jobs()
    if staged(batch) == 0 then return false end
    local position = number(batch.unpacked)
    for _ = 1, CHUNK do
      local packed = not is_heavy() and redis.call('LPOP', key('batch', batch.id, 'staged'))
      if not packed then break end
      weigh(packed)
      position = position + 1
      Batches.add_row(batch, cjson.decode(packed), position, batch.sequence + position, batch.created_at)
    end
    Batches.update(batch, { unpacked = position })
    return true
  end

  local function cancel_jobs()
    if not batch.cancelling then return false end
    local ids = redis.call('ZRANGE', key('batch', batch.id, batch.cancelling == 'lookups' and 'lookups' or 'queued'), 0, CHUNK - 1)
    for _, id in ipairs(ids) do
      Jobs.cancel(Jobs.load(id))
      if is_heavy() then break end
    end
    if #ids == 0 then Batches.update(batch, { cancelling = false }) end
    return #ids > 0
  end

  local function rows_after(position, status)
    local rows = key('batch', batch.id, status)
    return redis.call('ZRANGEBYSCORE', rows, '(' .. position, '+inf', 'LIMIT', 0, CHUNK)
  end

  -- The pause is lifted last, so that no claim meets a row whose time ran out during it.
  local function resume_jobs()
    if not batch.resume_after then return false end
    local ids, last = rows_after(batch.resume_after, 'queued'), false
    for _, id in ipairs(ids) do
      local job = Jobs.load(id)
      last = job.position
      Jobs.restart_expiry(job)
      if is_heavy() then break end
    end
    Batches.update(batch, { resume_after = last })
    if #ids == 0 then
      Batches.update(batch, { paused = false, failures_in_a_row = 0 })
      Batches.changed[batch.id] = true
    end
    return #ids > 0
  end

  local function retry_row(job)
    local has_failed = job.status == 'failed' or (job.settlements and job.effect == 'none')
    if not has_failed or Chains.objection_to(job) then return nil end
    if job.effect == 'in_doubt' and (job.is_there or not batch.retry_acted) then return 'left_acted' end
    local fields = { id = Batches.first_job_id(batch, job.position) .. '_' .. batch.retries, submitted_by = batch.retry_by }
    return Jobs.run_again(Jobs.with_spec(job), fields) and 'taken' or 'left_superseded'
  end

  local function retry_jobs()
    if not batch.retry_after then return false end
    local positions, last = rows_after(batch.retry_after, 'effect:none'), false
    for _, each in ipairs(rows_after(batch.retry_after, 'effect:in_doubt')) do positions[#positions + 1] = each end
    table.sort(positions, function(a, b) return tonumber(a) < tonumber(b) end)
    for i = 1, math.min(#positions, CHUNK) do
      last = positions[i]
      local job, is_held = Batches.job_at(batch, last)
      local outcome = not is_held and retry_row(job)
      if outcome then Batches.update(batch, { ['last_retry:' .. outcome] = number(batch['last_retry:' .. outcome]) + 1 }) end
      if is_heavy() then break end
    end
    Batches.update(batch, { retry_after = last })
    return #positions > 0
  end

  if batch and (unpack_jobs() or cancel_jobs() or resume_jobs() or retry_jobs()) then return true end
  redis.call('SREM', key('busy_batches'), args.id)
  return false
end

function writes.steer_batch()
  local batch = Batches.find(args.id)

  local function with_jobs_in_hand(change, with_lookups)
    for _, status in ipairs({ 'running', 'needs_input', with_lookups and 'looking' or nil }) do
      for _, id in ipairs(redis.call('ZRANGE', key('batch', batch.id, status), 0, -1)) do
        change(Jobs.load(id))
      end
    end
  end

  if args.order == 'pause' then
    if not batch.finished_at then
      pause(batch, 'Someone paused it.')
      Batches.update(batch, { paused = 'Someone paused it.', resume_after = false })
    end
  elseif args.order == 'resume' then
    batch.max_cost = args.max_cost or batch.max_cost
    if batch.paused and is_over_budget(batch) then
      refuse('conflict', 'The batch has reached its max_cost. Resume it with a higher one.')
    end
    if args.max_cost and not redis.call('HGET', key('batch', batch.id), 'max_cost') then
      refuse('conflict', 'The batch has no max_cost to change, so its workers may have no prices.')
    end
    Batches.update(batch, { max_cost = batch.max_cost })
    Batches.update(batch, { failures_in_a_row = 0, resume_after = batch.paused and 0 })
    if batch.paused then with_jobs_in_hand(Jobs.restart_expiry, true) end
    redis.call('SADD', key('busy_batches'), batch.id)
  elseif args.order == 'cancel' then
    if not (batch.cancelling or batch.finished_at) then Auth.audit('batch.cancel', batch.id) end
    -- The rows that it interrupts are still looked up, unless it is cancelled once more after that.
    Batches.update(batch, { cancelling = has_rows_left(batch) and 'queued' or 'lookups', cancelled = not batch.finished_at and 1 or nil })
    Batches.update(batch, { cancelled_at = now, retry_after = false, paused = false, resume_after = false })
    Chains.stop(batch)
    with_jobs_in_hand(Jobs.cancel)
    redis.call('SADD', key('busy_batches'), batch.id)
  elseif not batch['retry:' .. args.once] then
    -- Remembered, or a repeated request would run again the retries that have failed meanwhile.
    if batch.retry_after or batch.cancelling then
      refuse('conflict', 'The batch is still being retried or cancelled.')
    end
    Auth.audit('batch.retry', batch.id)
    if args.include_acted then Auth.audit('batch.include_acted', batch.id) end
    Batches.update(batch, {
      ['retry:' .. args.once] = 1,
      retries = number(batch.retries) + 1,
      retry_after = 0,
      retry_by = args.by,
      retry_acted = args.include_acted and 1,
      ['last_retry:taken'] = 0,
      ['last_retry:left_acted'] = 0,
      ['last_retry:left_superseded'] = 0,
    })
    redis.call('SADD', key('busy_batches'), batch.id)
  end
  Batches.changed[batch.id] = true
end

-- One batch, or a page of them with the newest first.
function reads.list_batches()
  local PACE_WINDOW = 50

  -- From its latest endings up to now, so that it falls when the work stalls.
  local function with_pace(batch)
    if batch.finished_at or batch.paused then return batch end
    local latest = redis.call('LRANGE', key('batch', batch.id, 'results'), -PACE_WINDOW, -1)
    for i, id in ipairs(latest) do
      local ended_at = redis.call('HGET', key('job', id), 'finished_at')
      if ended_at then
        if #latest - i >= 2 then
          batch.jobs_per_minute = tostring((#latest - i) * 60000 / math.max(now - ended_at, 1))
        end
        break
      end
    end
    return batch
  end

  if args.id then return { with_pace(Batches.describe(Batches.find(args.id))) } end
  local batches = {}
  for i, id in ipairs(newest(key('batches'), args.limit)) do batches[i] = Batches.describe(Batches.load(id)) end
  return batches
end

-- A batch's jobs in the order in which they ended.
function reads.list_results()
  local batch = Batches.describe(Batches.find(args.id))
  local results = key('batch', batch.id, 'results')
  local jobs = {}
  for i, id in ipairs(redis.call('LRANGE', results, args.cursor, args.cursor + args.limit - 1)) do
    jobs[i] = tonumber(id) and Batches.load_row(batch, id) or Jobs.load(id)
    if is_heavy() then break end
  end
  return { batch = batch, jobs = jobs, has_more = args.cursor + #jobs < redis.call('LLEN', results) }
end
