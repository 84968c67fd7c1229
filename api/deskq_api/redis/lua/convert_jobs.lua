-- The job keeps its rank.
local function change_queue(job, queue)
  local was, batch = job.queue, job.batch and load_batch(job.batch)
  update(job, { queue = queue })
  if redis.call('ZREM', key('ready', was), job.id) == 1 and not batch then make_ready(queue, job.rank, job.id) end
  if not batch then return end
  redis.call('SADD', key('batch', batch.id, 'queues'), queue)
  if redis.call('ZREM', key('batch', batch.id, 'backlog', was), job.id) == 1 then
    redis.call('ZADD', key('batch', batch.id, 'backlog', queue), job.rank, job.id)
    changed_batches[batch.id] = true
  end
end

for _, given in ipairs(args.jobs) do
  local job = read(key('job', given.id))
  if job then
    local fields = { requires = given.requires or false, shares = false, submitted_queue = false }
    for attempt = 1, number(job.attempt) do fields['upload_token:' .. attempt] = false end
    -- Its lease is left to run out, since its worker may be acting until then.
    if job.token and job.token == job['upload_token:' .. job.attempt] then fields.token = 'void' end
    if job.submitted_expires_ms then
      fields.resumed_at = job.created_at + job.expires_ms - job.submitted_expires_ms
      fields.expires_ms, fields.submitted_expires_ms = job.submitted_expires_ms, false
    end
    update(job, fields)
    if given.queue ~= job.queue then change_queue(job, given.queue) end
  end
end
