return find_job(args.id)
