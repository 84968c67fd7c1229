local job = held_job()
update(job, { usage = args.usage })
take_back(job, args.why, true)
