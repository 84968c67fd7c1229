-- Makes an ended job or batch old at once. The upkeep then removes it like any other.
if args.batch then
  local batch = find_batch(args.batch)
  if not batch.finished_at or batch.retry_after then
    refuse('conflict', 'The batch has not ended. Cancel it first.')
  end
  audit('batch.delete', batch.id)
  update_batch(batch, { removed = 0, deleted = 1 })
  redis.call('ZREM', key('batches'), batch.id)
  redis.call('ZADD', key('ended_batches'), 0, batch.id)
  return
end
local job = find_job(args.id)
if not FINAL[job.status] then refuse('conflict', 'The job is ' .. job.status .. '. Cancel it first.') end
if job.batch then refuse('conflict', 'The job is a row of ' .. job.batch .. '. Delete that batch.') end
audit('job.delete', job.id)
mark_deleted(job.id)
redis.call('ZADD', key('ended'), 0, job.id)
