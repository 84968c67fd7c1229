local job = find_job(args.id)
cancel(job)
return job
