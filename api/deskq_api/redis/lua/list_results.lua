-- A batch's jobs in the order in which they ended.
local batch = describe(find_batch(args.id))
local results = key('batch', batch.id, 'results')
local jobs = {}
for i, id in ipairs(redis.call('LRANGE', results, args.cursor, args.cursor + args.limit - 1)) do
  jobs[i] = tonumber(id) and load_row(batch, id) or load_job(id)
  if is_heavy() then break end
end
return { batch = batch, jobs = jobs, has_more = args.cursor + #jobs < redis.call('LLEN', results) }
