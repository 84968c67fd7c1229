local earlier = load_job(made_before() or args.job.id)
if earlier then return earlier end
require_room(1)
require_files(args.job.files)
local holder = take_key(args.job, args.include_acted)
if holder then refuse_key(args.job.key, holder) end
args.job.once, args.job.submitted_by = args.once, args.by
local job = create(args.job, redis.call('INCR', key('sequence')), now)
remember_made(job.id)
return job
