-- Gives a chunk of the jobs of version 0.1 what a submission or a retry now writes.

local function retries_one_that_acted(job)
  local earlier = job.retry_of and read(key('job', job.retry_of))
  return earlier and (has_acted(earlier) or retries_one_that_acted(earlier))
end

for _, given in ipairs(args.jobs) do
  local job = read(key('job', given.id))
  if job and retries_one_that_acted(job) then update(job, { acted_before = 1 }) end
  if job and given.requires and not job.requires then
    update(job, { requires = given.requires })
    if given.queue ~= job.queue then change_queue(job, given.queue) end
  end
end
