-- A page of jobs: the newest first, or a batch's in the order of its rows.
-- `only` names a narrower index, such as "status:queued" or "error:timeout".
local jobs = {}
if args.key then
  return { with_spec(job_under(args.key)) }
end

local function load_page(ids)
  for i, id in ipairs(ids) do
    jobs[i] = load_job(id)
    if is_heavy() then break end
  end
  return jobs
end

if not args.batch then return load_page(newest(key(args.only or 'jobs'))) end

local batch, after = find_batch(args.batch), number(args.cursor)
if args.only then
  local index = key('batch', batch.id, (args.only:gsub('^status:', '')))
  return load_page(redis.call('ZRANGEBYSCORE', index, after + 1, '+inf', 'LIMIT', 0, args.limit))
end

for position = after + 1, math.min(after + args.limit, number(batch.unpacked)) do
  jobs[#jobs + 1] = load_row(batch, position)
  if is_heavy() then break end
end
return jobs
