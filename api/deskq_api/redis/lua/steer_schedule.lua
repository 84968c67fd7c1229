-- A firing has two halves, so that any API process can finish what another began. The first
-- decides whether it is to be, and the second notes what its idempotent submission made.
local name = key('schedule', args.name)
local schedule = read(name)
if not schedule then
  if args.order == 'remove' then return end
  refuse('not_found', 'There is no schedule named ' .. args.name .. '.')
end

local function change(fields) write(name, schedule, fields) end

local function is_under_way()
  if schedule.firing then return true end
  if not schedule.last_run then return false end
  local batch, job = load_batch(schedule.last_run), load_job(schedule.last_run)
  while job and job.retried_by do job = load_job(job.retried_by) end
  return (batch and not batch.finished_at) or (job and not FINAL[job.status])
end

if args.order == 'remove' then
  use_files(schedule.files, -1)
  redis.call('DEL', name)
  redis.call('ZREM', key('schedules'), args.name)
  audit('schedule.remove', args.name)
  return
elseif args.order == 'pause' then
  change({ paused = 1, next_at = false })
elseif args.order == 'resume' and schedule.paused then
  change({ paused = false, next_at = args.next_at })
elseif args.order == 'run' and schedule.run_once ~= args.firing then
  if is_under_way() then refuse('conflict', 'Its last run has not ended.') end
  change({ firing = args.firing, run_once = args.firing, last_at = now })
  audit('schedule.run', args.name)
elseif args.order == 'come_due' and schedule.next_at == args.firing then
  change({ next_at = args.next_at or false, last_at = args.at })
  if is_under_way() then
    change({ problem = 'Skipped, as its last run had not ended.', skipped = number(schedule.skipped) + 1 })
  else
    change({ firing = args.firing })
  end
elseif args.order == 'note' and schedule.firing == args.firing then
  change({ firing = false, last_run = args.made, problem = args.problem or false })
end
redis.call('ZADD', key('schedules'), schedule.firing and 0 or schedule.next_at or '+inf', args.name)
return schedule.firing and { firing = schedule.firing, id = schedule.id, request = schedule.request }
