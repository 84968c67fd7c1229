local job = held_job()
update(job, { ending = args.ending, error_code = args.error_code, usage = args.usage })
move(job, args.status)
