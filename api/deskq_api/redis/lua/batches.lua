-- A batch's bookkeeping and brakes.
--
-- Its queued jobs wait in backlogs of its own. Only the heads of those are on offer in the ready
-- sets, so a pause or a concurrency limit acts by withdrawing a few entries, whatever the size.

local OFFER_WINDOW = 16

local function load_batch(id) return read(key('batch', id)) end

local function find_batch(id)
  local batch = not id:find(':', 1, true) and load_batch(id) -- or it could name a key below one
  if not batch or batch.removed then
    refuse('not_found', 'There is no batch with the id ' .. id .. '.')
  end
  return batch
end

local function update_batch(batch, fields) write(key('batch', batch.id), batch, fields) end

local function count(batch, status) return redis.call('ZCARD', key('batch', batch.id, status)) end

local function staged(batch) return redis.call('LLEN', key('batch', batch.id, 'staged')) end

local function has_work_left(batch)
  return staged(batch) + count(batch, 'queued') + count(batch, 'running') + count(batch, 'needs_input') > 0
end

local function first_job_id(batch, position)
  return 'job_' .. batch.id:sub(#'batch_' + 1) .. '_' .. position
end

local function describe(batch)
  batch.counts = {}
  for _, status in ipairs(STATUSES) do batch.counts[status] = count(batch, status) end
  batch.counts.queued = batch.counts.queued + staged(batch)
  batch.tallies = read(key('batch', batch.id, 'tallies'))
  return batch
end

local function tally(batch_id, name, amount)
  redis.call('HINCRBYFLOAT', key('batch', batch_id, 'tallies'), name, amount)
end

local function offer(batch)
  local offered = key('batch', batch.id, 'offered')
  for id, queue in pairs(read(offered) or {}) do
    redis.call('ZREM', key('ready', queue), id)
    touched[queue] = true
  end
  redis.call('DEL', offered)
  local active = count(batch, 'running') + count(batch, 'needs_input')
  local room = (tonumber(batch.max_concurrent) or OFFER_WINDOW + active) - active
  if batch.paused or batch.cancelling or room <= 0 then return end
  -- Every queue gets an offer, so that a pool with no workers holds no other back.
  local queues = redis.call('SMEMBERS', key('batch', batch.id, 'queues'))
  local each = math.min(room, math.ceil(OFFER_WINDOW / #queues))
  for _, queue in ipairs(queues) do
    local head = redis.call('ZRANGE', key('batch', batch.id, 'backlog', queue), 0, each - 1, 'WITHSCORES')
    for i = 1, #head, 2 do
      make_ready(queue, head[i + 1], head[i])
      redis.call('HSET', offered, head[i], queue)
    end
  end
end

-- The batches that this script changed. They are brought up to date at its end.
local changed_batches = {}

local function settle_batches()
  for id in pairs(changed_batches) do
    local batch = load_batch(id)
    offer(batch)
    local is_over = not has_work_left(batch)
    if is_over and not batch.finished_at then
      update_batch(batch, { finished_at = now, paused = false, failures_in_a_row = 0 })
      redis.call('ZADD', key('ended_batches'), now, id)
      emit('batch.ended', id, function() return describe(batch) end)
    elseif batch.finished_at and not is_over then
      update_batch(batch, { finished_at = false })
      redis.call('ZREM', key('ended_batches'), id)
    end
    redis.call(is_over and 'SREM' or 'SADD', key('open_batches'), id)
    announce(id)
  end
  changed_batches = {}
end

local function pause(batch, reason)
  if batch.paused then return end
  update_batch(batch, { paused = reason })
  if has_work_left(batch) then emit('batch.paused', batch.id, function() return describe(load_batch(batch.id)) end) end
end

local function is_over_budget(batch)
  local limit = tonumber(batch.max_cost)
  return limit and number(redis.call('HGET', key('batch', batch.id, 'tallies'), 'usage:cost')) >= limit
end

local function note_ending(job, was)
  redis.call('RPUSH', key('batch', job.batch, 'results'), job.id)
  if job.error_code then
    tally(job.batch, 'error:' .. job.error_code, 1)
    redis.call('ZADD', key('batch', job.batch, 'error', job.error_code), job.position, job.id)
  end
  for name, amount in pairs(cjson.decode(job.usage or '{}')) do
    if amount ~= cjson.null then tally(job.batch, 'usage:' .. name, amount) end
  end
  if was == 'queued' then return end
  local batch = load_batch(job.batch)
  if is_over_budget(batch) then
    pause(batch, 'It has reached its max_cost of ' .. batch.max_cost .. '.')
  end
  if job.status == 'cancelled' then return end
  local failures = job.status == 'failed' and number(batch.failures_in_a_row) + 1 or 0
  update_batch(batch, { failures_in_a_row = failures })
  if batch.pause_after_failures and failures >= number(batch.pause_after_failures) then
    pause(batch, failures .. ' jobs failed in a row, the last as ' .. job.error_code .. '.')
  end
end

local function move_in_batch(job, was)
  local backlog = key('batch', job.batch, 'backlog', job.queue)
  if was then redis.call('ZREM', key('batch', job.batch, was), job.id) end
  redis.call('ZADD', key('batch', job.batch, job.status), job.position, job.id)
  if was == 'queued' then redis.call('ZREM', backlog, job.id) end
  if job.status == 'queued' then redis.call('ZADD', backlog, job.rank, job.id) end
  if FINAL[job.status] then note_ending(job, was) end
  changed_batches[job.batch] = true
end
