for _, id in ipairs(args.ids) do
  redis.call('ZREM', key('ended'), id)
  local job = read(key('job', id))
  if job then
    redis.call('DEL', key('job', id), key('spec', id), key('steps', id))
    redis.call('ZREM', key('jobs'), id)
    redis.call('ZREM', key('status', job.status), id)
    if job.error_code then redis.call('ZREM', key('error', job.error_code), id) end
    if job.counts_as_retried and redis.call('HINCRBY', key('retried'), job.error_code, -1) == 0 then
      redis.call('HDEL', key('retried'), job.error_code)
    end
    if job.once then redis.call('DEL', key('once', job.once)) end
    use_files(job.files, -1, job.deleted)
    outlive(job)
  end
end
