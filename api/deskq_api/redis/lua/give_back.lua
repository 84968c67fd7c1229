local job = held_job()
note_usage(job, args.usage)
add_to_totals(args.measures)
take_back(job, args.why, true)
