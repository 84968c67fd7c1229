local batch = find_batch(args.id)

local function with_jobs_in_hand(change)
  for _, status in ipairs({ 'running', 'needs_input' }) do
    for _, id in ipairs(redis.call('ZRANGE', key('batch', batch.id, status), 0, -1)) do
      change(load_job(id))
    end
  end
end

if args.order == 'pause' then
  if not batch.finished_at then
    pause(batch, 'Someone paused it.')
    update_batch(batch, { paused = 'Someone paused it.', resume_after = false })
  end
elseif args.order == 'resume' then
  batch.max_cost = args.max_cost or batch.max_cost
  if batch.paused and is_over_budget(batch) then
    refuse('conflict', 'The batch has reached its max_cost. Resume it with a higher one.')
  end
  if args.max_cost and not redis.call('HGET', key('batch', batch.id), 'max_cost') then
    refuse('conflict', 'The batch has no max_cost to change, so its workers may have no prices.')
  end
  update_batch(batch, { max_cost = batch.max_cost })
  update_batch(batch, { failures_in_a_row = 0, resume_after = batch.paused and 0 })
  if batch.paused then with_jobs_in_hand(restart_expiry) end
  redis.call('SADD', key('busy_batches'), batch.id)
elseif args.order == 'cancel' then
  if not (batch.cancelling or batch.finished_at) then audit('batch.cancel', batch.id) end
  update_batch(batch, { cancelling = 1, retry_after = false, cancelled = not batch.finished_at and 1 or nil })
  with_jobs_in_hand(cancel)
  redis.call('SADD', key('busy_batches'), batch.id)
elseif not batch['retry:' .. args.once] then
  -- Remembered, or a repeated request would run again the retries that have failed meanwhile.
  if batch.retry_after or batch.cancelling then
    refuse('conflict', 'The batch is still being retried or cancelled.')
  end
  audit('batch.retry', batch.id)
  update_batch(batch, {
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
changed_batches[batch.id] = true
