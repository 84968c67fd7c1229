local job = find_job(args.id)
if job.decided_once == args.once then return job end
if not job.taken_over then refuse('conflict', 'Nobody has taken this job over.') end
if not job.pending then refuse('conflict', 'The agent is still finishing an action. Try again in a moment.') end
if now >= number(job.decide_by) then refuse('conflict', 'The time for handing it back has run out.') end

audit('job.handback', job.id)
update(job, { decided_once = args.once })
go_on(job, cjson.encode({ step = number(job.step_count), decision = 'answer', message = args.message }))
return job
