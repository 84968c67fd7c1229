-- A person's decisions, and their control of a desktop. While somebody watches a job, the channel
-- frames:<id> carries its screen, and input:<id> their input. Neither is stored.

function Live.is_with_person(job) return job.pending and cjson.decode(job.pending).tool == 'takeover' end

function Live.controller(job) return number(job.control_until) > now and job.control or nil end

-- Lets the step that waits go on. `decision` is JSON.
local function go_on(job, decision)
  if Live.is_with_person(job) then Jobs.update(job, { taken_over = false, control = false, control_by = false, control_until = false }) end
  local step = job.step_count
  Jobs.update(job, { decision = decision, ['decision:' .. step] = decision, ['decided_by:' .. step] = args.by })
  Jobs.move(job, 'running')
  Workers.signal(job.worker)
end

-- A person who takes the desktop over is no longer asked about any other step.
function Live.make_way_for_person(job)
  if not (job.taken_over and job.pending) or Live.is_with_person(job) then return end
  local verdict = cjson.decode(job.pending).kind == 'question' and 'answer' or 'refuse'
  go_on(job, cjson.encode({ step = number(job.step_count), decision = verdict, message = 'I am taking over the desktop.' }))
end

function writes.decide()
  local job, given = Jobs.find(args.id), cjson.decode(args.decision)
  if job.decided_once == args.once then return job end

  local waiting = job.status == 'needs_input' and number(job.step_count)
  if waiting ~= given.step then
    local state = waiting and 'Step ' .. waiting .. ' is.' or 'The job is ' .. job.status .. '.'
    refuse('conflict', 'Step ' .. given.step .. ' is not waiting for a decision. ' .. state)
  end
  local consent = cjson.decode(job.pending).kind == 'question' and 'answer' or 'approve'
  if given.decision ~= consent and given.decision ~= 'refuse' then
    refuse('invalid_request', 'decision: must be ' .. consent .. ' or refuse for this step')
  end
  if job.cancel_requested then refuse('conflict', 'The job is being cancelled.') end
  if now >= number(job.decide_by) then refuse('conflict', 'The time for a decision has run out.') end
  if Live.controller(job) then refuse('conflict', 'A person is at the desktop. It must be handed back.') end

  Jobs.update(job, { decided_once = args.once })
  go_on(job, args.decision)
  return job
end

-- Gives a person control, which lasts for as long as `hold_control` is called.
function writes.take_over()
  local job = Jobs.find(args.id)
  if not job.token then refuse('conflict', 'The job is ' .. job.status .. ', so it has no desktop.') end
  if job.cancel_requested then refuse('conflict', 'The job is being cancelled.') end
  if Live.controller(job) == args.control then return end
  if Live.controller(job) then refuse('conflict', 'Someone else has control of this desktop.') end

  Auth.audit('job.takeover', job.id)
  Jobs.update(job, { taken_over = 1, control = args.control, control_by = args.by, control_until = now + args.ms })
  Live.make_way_for_person(job)
  Workers.signal(job.worker)
  announce(job.id)
end

-- Prolongs a person's control, or with no time to hold it ends it. Says if it was still theirs.
function writes.hold_control()
  local job = Jobs.read(args.id)
  if not job or job.control ~= args.control then return false end
  local was_live = Live.controller(job)
  Jobs.update(job, { control_until = now + args.ms })
  if Live.is_with_person(job) then
    local seconds = cjson.decode(job.pending).seconds
    Jobs.update(job, { decide_by = now + args.ms + seconds * 1000 })
  end
  if args.ms == 0 then Jobs.update(job, { control = false }) end
  if Live.controller(job) ~= was_live then Workers.signal(job.worker) end
  return true
end

function writes.hand_back()
  local job = Jobs.find(args.id)
  if job.decided_once == args.once then return job end
  if not job.taken_over then refuse('conflict', 'Nobody has taken this job over.') end
  local control = Live.controller(job)
  if control and (job.control_by ~= args.by or control ~= (args.control or control)) then
    refuse('conflict', 'Someone else has control of this desktop.')
  end
  if not job.pending then refuse('conflict', 'The agent is still finishing an action. Try again in a moment.') end
  if now >= number(job.decide_by) then refuse('conflict', 'The time for handing it back has run out.') end

  Auth.audit('job.handback', job.id)
  Jobs.update(job, { decided_once = args.once })
  go_on(job, cjson.encode({ step = number(job.step_count), decision = 'answer', message = args.message }))
  return job
end
