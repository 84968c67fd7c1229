for _, id in ipairs(args.ids) do
  local job = load_job(id)
  if job then
    redis.call('DEL', key('job', id), key('steps', id))
    if job.once then redis.call('DEL', key('once', job.once)) end
    for _, index in ipairs({ key('jobs'), key('status', job.status), key('ended') }) do
      redis.call('ZREM', index, id)
    end
  end
end
