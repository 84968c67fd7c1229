local job = find_job(args.id)
if job.decided_once == args.once then return job end

local waiting = job.status == 'needs_input' and number(job.step_count)
if waiting ~= args.step then
  local state = waiting and 'Step ' .. waiting .. ' is.' or 'The job is ' .. job.status .. '.'
  refuse('conflict', 'Step ' .. args.step .. ' is not waiting for a decision. ' .. state)
end
local consent = cjson.decode(job.pending).kind == 'question' and 'answer' or 'approve'
if args.verdict ~= consent and args.verdict ~= 'refuse' then
  refuse('invalid', 'decision: must be ' .. consent .. ' or refuse for this step')
end
if job.cancel_requested then refuse('conflict', 'The job is being cancelled.') end
if now >= number(job.decide_by) then refuse('conflict', 'The time for a decision has run out.') end
if controller(job) then refuse('conflict', 'A person is at the desktop. It must be handed back.') end

update(job, { decided_once = args.once })
go_on(job, args.decision)
return job
