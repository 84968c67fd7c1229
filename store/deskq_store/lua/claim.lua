-- Gives the worker the best ready job that it has the means for, across its queues and their lanes.

-- The wake-up that was just used may have been meant for another job.
touched[args.woken_by] = true

local worker = read(key('worker', args.worker))
if not worker or worker.instance ~= args.instance then return nil end

local in_hand = worker.job and load_job(worker.job)
if in_hand and in_hand.token == args.token then
  extend_lease(in_hand)
  return in_hand
end
if worker.last_token == args.token then return nil end -- a delayed copy, whose job has moved on
if worker.paused then return nil end

local queues = { unpack(args.queues) }
for _, lane in ipairs(lanes_in_use()) do
  if any_covers(args.queues, lane) then queues[#queues + 1] = lane end
end

local function best_ready()
  local best_id, best_rank
  for _, queue in ipairs(queues) do
    local head = redis.call('ZRANGE', key('ready', queue), 0, 0, 'WITHSCORES')
    if head[1] and (not best_id or tonumber(head[2]) < best_rank) then
      best_id, best_rank = head[1], tonumber(head[2])
    end
  end
  return best_id and load_job(best_id)
end

-- Bounded, so that a heap of expired or unsuitable jobs cannot hold Redis up. A wake-up follows.
for _ = 1, 100 do
  local job = best_ready()
  if not job then return nil end
  if job.created_at + job.expires_ms <= now then
    expire(job)
  elseif not any_covers(args.queues, lane_of(job)) then
    divert(job, lane_of(job))
  else
    local attempt = number(job.attempt) + 1
    update(job, {
      attempt = attempt,
      worker = args.worker,
      token = args.token,
      ['upload_token:' .. attempt] = args.token,
      actions_at_claim = number(job.actions),
      started_at = job.started_at or now,
    })
    write(key('worker', args.worker), worker, { job = job.id, last_job = job.id, last_token = args.token })
    extend_lease(job)
    move(job, 'running')
    return job
  end
  settle_batches() -- the batch's next row may be the best job now
end
