-- A page of jobs: the newest first, or a batch's in the order of its rows.
-- `only` names a narrower index, such as "status:queued" or "error:timeout".
local jobs = {}
if args.key then
  local job = job_under(args.key)
  if job then job.spec = redis.call('GET', key('spec', job.id)) or nil end
  return { job }
end
if not args.batch then
  for i, id in ipairs(newest(key(args.only or 'jobs'))) do jobs[i] = load_job(id) end
  return jobs
end

local batch, after = find_batch(args.batch), number(args.cursor)
if args.only then
  local index = key('batch', batch.id, (args.only:gsub('^status:', '')))
  for i, id in ipairs(redis.call('ZRANGEBYSCORE', index, after + 1, '+inf', 'LIMIT', 0, args.limit)) do
    jobs[i] = load_job(id)
  end
  return jobs
end

for position = after + 1, math.min(after + args.limit, number(batch.unpacked)) do
  jobs[#jobs + 1] = load_row(batch, position)
end
return jobs
