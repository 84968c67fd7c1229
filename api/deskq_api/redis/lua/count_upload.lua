local job, field = find_job(args.id), 'uploads:' .. args.attempt
local uploads = number(job[field]) + args.change
if uploads > args.most then refuse('forbidden', 'An attempt stores at most ' .. args.most .. ' files.') end
update(job, { [field] = uploads })
