if args.instance and not own_worker() then return end
local name = key('worker', args.name)
local worker = read(name) or refuse('not_found', 'There is no worker named ' .. args.name .. '.')
write(name, worker, { paused = args.reason or false })
signal(args.name)
