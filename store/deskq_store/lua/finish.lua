local job = held_job()
update(job, { ending = args.ending, usage = args.usage })
move(job, args.status)
