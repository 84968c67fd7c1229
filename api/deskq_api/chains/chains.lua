-- A batch with `from_batch` follows that source, and gets a row's jobs when the row is done. A job
-- that is `unmade` has failed for want of such a row, and is made anew once there is one.
--
--   batch:<id>:followers  set     the batches that follow it
--   batch:<id>:chain      string  how a follower makes its jobs, as JSON that Lua never opens
--   batch:<id>:due        zset    the source's positions that are to go on
--   batch:<id>:made       hash    by those that have, the positions of their jobs
--   batch:<id>:unmade     set     those of them that have an unmade job
--   hungry_batches        set     the followers that may have rows due

local CHUNK, MOST_ROWS = 100, 100000

local function followers(batch_id) return redis.call('SMEMBERS', key('batch', batch_id, 'followers')) end

local function source_of(batch)
  local source = batch.from_batch and Batches.load(batch.from_batch)
  return source and not source.removed and source or nil
end

local function is_following(batch)
  return batch.from_batch and redis.call('SISMEMBER', key('batch', batch.from_batch, 'followers'), batch.id) == 1
end

local function has_rows_due(batch_id) return redis.call('EXISTS', key('batch', batch_id, 'due')) == 1 end

local function made_from(batch_id, position)
  local made = redis.call('HGET', key('batch', batch_id, 'made'), position)
  return made and cjson.decode(made)
end

function Chains.begin(batch, chain)
  local function ended_as(effect) return key('batch', batch.from_batch, 'effect', effect) end
  redis.call('SET', key('batch', batch.id, 'chain'), chain)
  redis.call('SADD', key('batch', batch.from_batch, 'followers'), batch.id)
  redis.call('ZUNIONSTORE', key('batch', batch.id, 'due'), 3, ended_as('claimed'), ended_as('confirmed'), ended_as('none'))
  redis.call('SADD', key('hungry_batches'), batch.id)
  Batches.changed[batch.id] = true
end

function Chains.stop(batch)
  if not batch.from_batch then return end
  redis.call('SREM', key('batch', batch.from_batch, 'followers'), batch.id)
  redis.call('SREM', key('hungry_batches'), batch.id)
  for _, part in ipairs({ 'chain', 'due', 'made', 'unmade' }) do redis.call('UNLINK', key('batch', batch.id, part)) end
end

function Chains.touch_followers(batch_id)
  for _, id in ipairs(followers(batch_id)) do Batches.changed[id] = true end
end

function Chains.is_handing_on(batch)
  for _, id in ipairs(followers(batch.id)) do
    if has_rows_due(id) then return true end
  end
  return false
end

function Chains.awaits_rows(batch)
  local source = is_following(batch) and source_of(batch)
  return source and (not source.finished_at or has_rows_due(batch.id)) or false
end

-- A row in doubt may yet be settled as done, so its next stage must still be there.
function Chains.may_get_rows(batch)
  local source = is_following(batch) and source_of(batch)
  return source and (redis.call('EXISTS', key('batch', source.id, 'effect', 'in_doubt')) == 1 or Chains.may_get_rows(source))
end

-- For a batch that has nothing to do: why nothing will come without a person, and which batch is paused.
function Chains.pause_upstream(batch)
  if not Chains.awaits_rows(batch) or has_rows_due(batch.id) then return nil end
  local source = Batches.describe(source_of(batch))
  if not source.paused or source.counts.running > 0 then return nil end
  return 'It follows ' .. source.id .. ', which is paused. ' .. source.paused, source.paused_at
end

-- Why an ended job may not run again as it is.
function Chains.objection_to(job)
  if job.unmade then return 'It is made anew when its row is done and has what it needs.' end
  local source = job.source_position and source_of(Batches.load(job.batch))
  if source and not Accounts.is_done((Batches.job_at(source, job.source_position))) then
    return 'Its row is no longer done in ' .. source.id .. '.'
  end
end

local function unmake(job, source_position, message)
  redis.call('SADD', key('batch', job.batch, 'unmade'), source_position)
  if job.unmade then
    return Jobs.update(job, { ending = cjson.encode({ error = { code = 'bad_row', message = message } }) })
  end
  Jobs.update(job, { unmade = 1 })
  Jobs.fail(job, 'bad_row', message)
end

local function call_back(batch, source_position)
  for _, position in ipairs(made_from(batch.id, source_position) or {}) do
    local job, is_held = Batches.job_at(batch, position)
    if not is_held and job.status == 'queued' and not Jobs.has_acted(job) then
      unmake(Jobs.with_spec(job), source_position, 'Its row is no longer done in ' .. batch.from_batch .. '.')
    end
  end
end

-- Whenever a row's standing has changed.
function Chains.note_row(batch_id, position, job)
  for _, id in ipairs(followers(batch_id)) do
    if not Accounts.is_done(job) then
      redis.call('ZREM', key('batch', id, 'due'), position)
      call_back(Batches.load(id), position)
    elseif not made_from(id, position) or redis.call('SISMEMBER', key('batch', id, 'unmade'), position) == 1 then
      redis.call('ZADD', key('batch', id, 'due'), position, position)
      redis.call('SADD', key('hungry_batches'), id)
    end
  end
end

local function version_of(job) return job.id .. ' ' .. (job.settled_at or '') end

function writes.take_due_rows()
  local batch, due_rows, jobs = Batches.load(args.id), key('batch', args.id, 'due'), {}
  local source = batch and source_of(batch)
  for _, position in ipairs(source and redis.call('ZRANGE', due_rows, 0, CHUNK - 1) or {}) do
    local job = Batches.load_row(source, position)
    if Accounts.is_done(job) then
      job.version, job.is_out_of_reach = version_of(job), not Auth.reaches(batch.reach, batch.submitted_by, job) or nil
      jobs[#jobs + 1] = job
    else
      redis.call('ZREM', due_rows, position)
      Batches.changed[batch.id] = true
    end
    if is_heavy() then break end
  end
  if source and has_rows_due(args.id) then return { chain = redis.call('GET', key('batch', args.id, 'chain')), jobs = jobs } end
  redis.call('SREM', key('hungry_batches'), args.id)
end

local function add_row(batch, fields)
  local position = number(batch.total) + 1
  Batches.update(batch, { total = position, unpacked = position })
  redis.call('SADD', key('batch', batch.id, 'queues'), fields.queue)
  Batches.add_row(batch, fields, position, redis.call('INCR', key('sequence')), now)
  return position
end

local function problem_with(batch, jobs, made)
  if number(batch.total) + #jobs - #made > MOST_ROWS then return 'a batch holds at most 100,000 jobs' end
  for i, fields in ipairs(jobs) do
    local holder = fields.key and Repeats.under_key(fields.key)
    local place = holder and (holder.batch == batch.id and holder.position or redis.call('HGET', key('held', fields.key), batch.id))
    if place and tonumber(place) ~= made[i] then return 'it has the same key as ' .. holder.id .. ': ' .. fields.key end
  end
end

local function unmade_job_at(batch, position)
  local job, is_held = Batches.job_at(batch, position)
  return not is_held and job.unmade and Jobs.with_spec(job) or nil
end

local function go_on(batch, row)
  local made, jobs = made_from(batch.id, row.position) or {}, {}
  for i, packed in ipairs(row.jobs) do jobs[i] = cjson.decode(packed) end
  local problem = row.problem or problem_with(batch, jobs, made)
  redis.call('SREM', key('batch', batch.id, 'unmade'), row.position)
  for i, fields in ipairs(problem and { row.stand_in } or jobs) do
    fields.source_position = row.position
    local old = made[i] and unmade_job_at(batch, made[i])
    if not made[i] then
      made[i] = add_row(batch, fields)
      old = problem and Jobs.load(fields.id)
    elseif old and not problem then
      fields.id, fields.submitted_by = old.id .. '_r', batch.submitted_by
      local _, holder = Jobs.run_again(old, fields)
      if holder then unmake(old, row.position, 'Its key is held by ' .. holder.id .. '.') end
    end
    if problem and old then unmake(old, row.position, 'Its row cannot go on from ' .. batch.from_batch .. ': ' .. problem .. '.') end
  end
  redis.call('HSET', key('batch', batch.id, 'made'), row.position, cjson.encode(made))
end

-- A row that has changed since it was read stays due.
function adds.feed_rows()
  local batch, count = Batches.load(args.id), 0
  local source = batch and source_of(batch)
  for _, row in ipairs(args.rows) do count = count + #row.jobs end
  Jobs.require_room(count)
  for _, row in ipairs(source and args.rows or {}) do
    local is_as_read = version_of((Batches.job_at(source, row.position))) == row.version
    if is_as_read and redis.call('ZREM', key('batch', batch.id, 'due'), row.position) == 1 then go_on(batch, row) end
    Batches.changed[batch.id] = true
  end
end
