local old = find_job(args.id)
if old.retried_by then return find_job(old.retried_by) end
if not FINAL[old.status] then
  refuse('conflict', 'The job is ' .. old.status .. '. Only an ended job can be retried.')
end
require_room(1)
local job = create({
  id = args.new_id,
  retry_of = old.id,
  spec = old.spec,
  files = old.files,
  queue = old.queue,
  priority = old.priority,
  expires_ms = old.expires_ms,
  max_attempts = old.max_attempts,
}, redis.call('INCR', key('sequence')), now)
update(old, { retried_by = job.id })
return job
