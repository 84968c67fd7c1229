local old = find_job(args.id)
if old.retried_by then return find_job(old.retried_by) end
if not FINAL[old.status] then
  refuse('conflict', 'The job is ' .. old.status .. '. Only an ended job can be retried.')
end
if old.batch then find_batch(old.batch) end
require_room(1)
local job, holder = run_again(old, args.new_id, args.by)
if not job then refuse_key(old.key, holder) end
audit('job.retry', old.id)
return with_spec(job)
