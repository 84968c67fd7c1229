local function retries_one_that_acted(job)
  local earlier = job.retry_of and read(key('job', job.retry_of))
  return earlier and (has_acted(earlier) or retries_one_that_acted(earlier))
end

for _, id in ipairs(args.ids) do
  local job = read(key('job', id))
  if job and retries_one_that_acted(job) then update(job, { acted_before = 1 }) end
end
