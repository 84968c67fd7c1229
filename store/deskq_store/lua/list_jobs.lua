-- A page of jobs, newest first.
local index = args.status and key('status', args.status) or key('jobs')
local before = args.cursor and '(' .. args.cursor or '+inf'
local jobs = {}
for i, id in ipairs(redis.call('ZREVRANGEBYSCORE', index, before, '-inf', 'LIMIT', 0, args.limit)) do
  jobs[i] = load_job(id)
end
return jobs
