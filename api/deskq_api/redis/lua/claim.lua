-- Gives the worker the best ready job that it has the means for, across its queues and their lanes.
local worker = own_worker()
if not worker then return nil end
local listened = cjson.decode(worker.queues)
-- The wake-up that was just used may have been meant for another job.
for _, queue in ipairs(listened) do touched[queue] = true end

local in_hand = worker.job and load_job(worker.job)
if in_hand and in_hand.token == args.token then
  extend_lease(in_hand)
  return in_hand
end
if worker.last_token == args.token then return nil end -- a delayed copy, whose job has moved on
if worker.paused then return nil end

-- Bounded, so that a heap of expired jobs cannot hold Redis up. A wake-up follows.
for _ = 1, 100 do
  local id = best_ready(listened)
  if not id then return nil end
  local job = load_job(id)
  if expires_at(job) <= now then
    expire(job)
  else
    local attempt = number(job.attempt) + 1
    update(job, {
      attempt = attempt,
      worker = args.name,
      token = args.token,
      actions_at_claim = number(job.actions),
      started_at = job.started_at or now,
    })
    write(key('worker', args.name), worker, { job = job.id, last_job = job.id, last_token = args.token })
    extend_lease(job)
    move(job, 'running')
    return job
  end
  settle_batches() -- the batch's next row may be the best job now
end
