local job = find_job(args.id)
if not (FINAL[job.status] or job.cancel_requested) then audit('job.cancel', job.id) end
cancel(job)
return job
