-- An attempt's writes. `args.token` is the digest of its token, and Redis never sees more of that.
--
--   leases  zset  claimed jobs, by when their lease runs out

local IDLE_LOSSES_ALLOWED = 3

-- The job, if the caller's token holds it.
function Attempts.held_job()
  local job = Jobs.read(args.id)
  if not job or job.token ~= args.token or number(job.attempt) ~= args.attempt then
    refuse('lease_lost', 'This attempt no longer holds the job.')
  end
  return job
end

function Attempts.extend_lease(job) redis.call('ZADD', key('leases'), now + args.lease_ms, job.id) end

-- `usage` is the job's total so far, so a write that is repeated adds nothing.
local function note_usage(job, usage)
  if usage == job.usage then return end
  local before, growth = cjson.decode(job.usage or '{}'), {}
  for name, amount in pairs(cjson.decode(usage)) do
    local more = number(amount) - number(before[name])
    if more < 0 then return end -- a delayed copy
    if more > 0 then growth['usage:' .. name] = more end
  end
  Metrics.add(growth)
  Jobs.update(job, { usage = usage })
end

function Attempts.leave_worker(job)
  redis.call('ZREM', key('leases'), job.id)
  if redis.call('HGET', key('worker', job.worker), 'job') == job.id then
    redis.call('HDEL', key('worker', job.worker), 'job')
  end
  -- For what the attempt still has to deliver.
  Jobs.update(job, { token = false, journal = false, journal_step = false, ['late_token:' .. job.attempt] = job.token, ['left_at:' .. job.attempt] = now })
  if job.taken_over then Jobs.update(job, { taken_over = false, control = false, control_by = false, control_until = false }) end
end

-- Settles a job whose worker is gone. One that has acted runs again only by `max_attempts`.
-- A `blameless` worker gave the job back, which says nothing against the job.
function Attempts.take_back(job, why, blameless)
  if job.cancel_requested then return Jobs.move(job, 'cancelled') end
  if number(job.actions) > number(job.actions_at_claim) then
    Jobs.update(job, { acted_losses = number(job.acted_losses) + 1 })
    if job.acted_losses >= number(job.max_attempts) then
      return Jobs.fail(job, 'worker_lost', why .. ' The job had acted, so it was not run again.')
    end
  elseif not blameless then
    Jobs.update(job, { idle_losses = number(job.idle_losses) + 1 })
    if job.idle_losses > IDLE_LOSSES_ALLOWED then
      return Jobs.fail(job, 'worker_lost', why .. ' The job has lost ' .. job.idle_losses .. ' workers.')
    end
  end
  Jobs.move(job, 'queued')
  Jobs.update(job, { worker = false })
end

function reads.check_token()
  local job = Jobs.read(args.id) or {}
  local holds = job.token == args.token and number(job.attempt) == args.attempt
  local is_late = job['late_token:' .. args.attempt] == args.token
  local is_in_time = is_late and (now < job['left_at:' .. args.attempt] + args.late_ms or (args.late_ms > 0 and job.files_due))
  if not (holds or is_in_time) then
    refuse('lease_lost', 'The token is not this attempt\'s, or its time is over.')
  end
  return number(job.step_count)
end

function writes.count_upload()
  local job, field = Jobs.find(args.id), args.kind .. ':' .. args.attempt
  local uploads = number(job[field]) + args.change
  if uploads > args.most then refuse('forbidden', 'The attempt has stored all that it may.') end
  Jobs.update(job, { [field] = uploads })
end

-- A lease that has run out can still be renewed until the sweep reaps it.
function writes.renew()
  local job = Attempts.held_job()
  Attempts.extend_lease(job)
  if job.held_up ~= args.held_up then Jobs.update(job, { held_up = args.held_up or false }) end
  return {
    cancel_requested = job.cancel_requested ~= nil,
    decision = job.decision,
    is_watched = redis.call('PUBSUB', 'NUMSUB', key('frames', job.id))[2] > 0,
    taken_over = job.taken_over ~= nil,
    control = Live.controller(job),
    seconds_to_decide = job.decide_by and (job.decide_by - now) / 1000,
  }
end

-- Writes a step, before its action and again after it. `acts` says whether the step counts
-- as an action: true beforehand, and false afterwards if no input was sent after all.
-- With `pending`, it is written once more before those, as the step that waits for a person.
function writes.record_step()
  local job = Attempts.held_job()
  Attempts.extend_lease(job)
  local is_new, acts = args.number > number(job.step_count), args.acts and 1 or 0
  local has_outcome = args.number <= number(job.steps_measured)
  local is_behind = args.pending or (has_outcome and not next(args.measures))
  if args.number < number(job.step_count) or (is_behind and not is_new) then
    return -- a delayed copy of a write that has been overtaken
  end
  if job.cancel_requested and (is_new or acts > number(job.last_step_acts)) then
    refuse('cancel_requested', 'The job is being cancelled.')
  end
  local bytes = number(job.step_bytes) + #args.step
  local is_its_own = args.number > number(job.steps_at_claim) and args.number <= number(job.step_count) + 1
  if bytes > args.most_bytes or not is_its_own then
    refuse('forbidden', 'The step is out of turn, or the job\'s steps take too much room.')
  end

  if args.acts and not job.journal then Journal.require_whole() end

  if is_new then
    redis.call('RPUSH', key('steps', job.id), args.step)
    job.last_step_acts = 0
  else
    redis.call('LSET', key('steps', job.id), -1, args.step)
  end
  local is_newly_measured = next(args.measures) and not has_outcome
  if is_newly_measured then Metrics.add(args.measures) end
  Jobs.update(job, {
    step_count = args.number,
    step_bytes = bytes,
    steps_measured = is_newly_measured and args.number or nil,
    actions = number(job.actions) - number(job.last_step_acts) + acts,
    last_step_acts = acts,
  })
  note_usage(job, args.usage)
  if args.pending then
    local decide_by = now + cjson.decode(args.pending).seconds * 1000
    Jobs.update(job, { pending = args.pending, decide_by = decide_by, decision = false })
    Jobs.move(job, 'needs_input')
    if Live.is_with_person(job) then Jobs.update(job, { taken_over = 1 }) end
    Live.make_way_for_person(job)
  else
    announce(job.id)
  end
  if number(job.actions) == number(job.actions_at_claim) then Jobs.update(job, { journal = false, journal_step = false }) end
  local entered_as = args.acts and not job.looks_up and not next(args.measures) and Journal.number_for(job, args.number)
  local entry = { token = args.token, id = job.id, key = job.key, digest = job.digest, batch = job.batch, position = job.position, retry_of = job.retry_of }
  return entered_as and { number = entered_as, entry = entry } or nil
end

function writes.finish()
  local job = Attempts.held_job()
  note_usage(job, args.usage)
  Metrics.add(args.measures)
  Jobs.update(job, { ending = args.ending, error_code = args.error_code, checked = args.checked and 1 or nil })
  if args.files_due > 0 then Jobs.update(job, { files_due = args.files_due }) end
  if job.batch and args.files_missing > 0 then Batches.tally(job.batch, 'files:missing', args.files_missing) end
  if job.looks_up then Jobs.update(job, { found = args.found, found_output = args.found_output }) end
  Jobs.move(job, args.status)
  if args.replay and job.batch then
    for name, amount in pairs(args.replay.tallies) do Batches.tally(job.batch, name, amount) end
    Batches.update({ id = job.batch }, args.replay.notes)
  end
end

-- A file that there was no room for when its job ended.
function writes.deliver_file()
  local job, field = Jobs.find(args.id), 'delivered:' .. args.name
  if job[field] then return end
  local due = number(job.files_due) - 1
  Jobs.update(job, { [field] = 1, files_due = due > 0 and due })
  if job.batch and Batches.load(job.batch) then
    Batches.tally(job.batch, 'files:missing', -1)
    Batches.changed[job.batch] = true
  end
  Accounts.index(job)
  announce(job.id)
end

function writes.give_back()
  local job = Attempts.held_job()
  note_usage(job, args.usage)
  Metrics.add(args.measures)
  Attempts.take_back(job, args.why, true)
end
