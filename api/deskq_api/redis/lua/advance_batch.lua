-- Does a chunk of a batch's bulk work, so that Redis is never held for long. Says if more is left.
-- Whoever asked for the work calls this until it is done. If they die, the sweep does.
local CHUNK = 250
local batch = load_batch(args.id)

local function leave_out(row, holder)
  local already = number(batch.already) + 1
  local changed = batch.changed_rows or ''
  if holder.digest ~= row.digest and select(2, changed:gsub(' ', '')) < 100 then
    changed = changed .. ' ' .. (row.row_number or row.position)
  end
  update_batch(batch, { already = already, changed_rows = changed })
  row.holder, row.status, row.sealed = holder.id, holder.status, nil
  redis.call('HSET', key('batch', batch.id, 'already'), row.position, cjson.encode(row))
  redis.call('RPUSH', key('batch', batch.id, 'results'), row.position)
  changed_batches[batch.id] = true
end

local function unpack_jobs()
  if staged(batch) == 0 then return false end
  local position = number(batch.unpacked)
  for _ = 1, CHUNK do
    local packed = not is_heavy() and redis.call('LPOP', key('batch', batch.id, 'staged'))
    if not packed then break end
    weigh(packed)
    position = position + 1
    local fields = cjson.decode(packed)
    fields.id, fields.batch, fields.position = first_job_id(batch, position), batch.id, position
    fields.submitted_by = batch.submitted_by
    local holder = take_key(fields, batch.include_acted)
    if holder then
      leave_out(fields, holder)
    else
      create(fields, batch.sequence + position, batch.created_at)
    end
  end
  update_batch(batch, { unpacked = position })
  return true
end

local function cancel_jobs()
  if not batch.cancelling then return false end
  local ids = redis.call('ZRANGE', key('batch', batch.id, 'queued'), 0, CHUNK - 1)
  for _, id in ipairs(ids) do
    cancel(load_job(id))
    if is_heavy() then break end
  end
  if #ids == 0 then update_batch(batch, { cancelling = false }) end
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
    local job = load_job(id)
    last = job.position
    restart_expiry(job)
    if is_heavy() then break end
  end
  update_batch(batch, { resume_after = last })
  if #ids == 0 then
    update_batch(batch, { paused = false, failures_in_a_row = 0 })
    changed_batches[batch.id] = true
  end
  return #ids > 0
end

local function retry_jobs()
  if not batch.retry_after then return false end
  local ids = rows_after(batch.retry_after, 'failed')
  local last = false
  for _, id in ipairs(ids) do
    local job = load_job(id)
    last = job.position
    local outcome = 'last_retry:left_acted'
    if batch.retry_acted or not has_acted(job) then
      local again = run_again(job, first_job_id(batch, job.position) .. '_' .. batch.retries, batch.retry_by)
      outcome = again and 'last_retry:taken' or 'last_retry:left_superseded'
    end
    update_batch(batch, { [outcome] = number(batch[outcome]) + 1 })
    if is_heavy() then break end
  end
  update_batch(batch, { retry_after = last })
  return #ids > 0
end

if batch and (unpack_jobs() or cancel_jobs() or resume_jobs() or retry_jobs()) then return true end
redis.call('SREM', key('busy_batches'), args.id)
return false
