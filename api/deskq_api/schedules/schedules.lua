-- schedule:<name>  hash  a schedule's record, with its encrypted request
-- schedules        zset  their names, by when each next needs attention

-- The record counts up to the run before the last.
local function failed_runs(schedule)
  local before, id = number(schedule.failed_runs), schedule.last_run
  local batch, job = id and Batches.load(id), id and Jobs.latest_try(id)
  if not (batch or job or {}).finished_at then return before end
  local has_failed = batch and redis.call('EXISTS', key('batch', id, 'failed')) == 1 or (job and job.status == 'failed')
  return has_failed and before + 1 or 0
end

function writes.add_schedule()
  local schedule = args.schedule
  local earlier = read(key('schedule', schedule.name))
  if earlier and earlier.id == schedule.id then return end
  if earlier then refuse('conflict', 'There is a schedule named ' .. schedule.name .. ' already.') end
  if redis.call('ZCARD', key('schedules')) >= args.most then
    refuse('conflict', 'There can be at most ' .. args.most .. ' schedules.')
  end
  Files.require(schedule.files)

  Files.use(schedule.files, 1)
  schedule.created_at = now
  write(key('schedule', schedule.name), {}, schedule)
  redis.call('ZADD', key('schedules'), schedule.next_at, schedule.name)
  Auth.audit('schedule.add', schedule.name)
end

-- One, those that need attention by a given time, or all. None has its request, which is large.
function reads.list_schedules()
  local FIELDS = { 'name', 'id', 'cron', 'timezone', 'title', 'paused', 'next_at', 'firing', 'last_at', 'last_run', 'problem', 'skipped', 'failed_runs', 'created_at' }
  local names = args.name and { args.name } or due('schedules', args.due_by or '+inf', -1)
  local schedules = {}
  for i, name in ipairs(names) do
    local values = redis.call('HMGET', key('schedule', name), unpack(FIELDS))
    if not values[1] then refuse('not_found', 'There is no schedule named ' .. name .. '.') end
    schedules[i] = {}
    for place, field in ipairs(FIELDS) do schedules[i][field] = values[place] or nil end
    schedules[i].failed_runs = failed_runs(schedules[i])
  end
  return schedules
end

-- A firing has two halves, so that any API process can finish what another began. The first
-- decides whether it is to be, and the second notes what its idempotent submission made.
function writes.steer_schedule()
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
    local batch, job = Batches.load(schedule.last_run), Jobs.load(schedule.last_run)
    while job and job.retried_by do job = Jobs.load(job.retried_by) end
    return (batch and not batch.finished_at) or (job and not FINAL[job.status])
  end

  local function why_under_way()
    local pause = schedule.last_run and redis.call('HGET', key('batch', schedule.last_run), 'paused')
    if not pause then return 'Its last run has not ended.' end
    return 'Its last run, ' .. schedule.last_run .. ', is paused. ' .. pause .. ' Resume or cancel that batch.'
  end

  local function tell_of(problem)
    change({ problem = problem })
    Webhooks.emit('schedule.skipped', args.name, function() return schedule end)
  end

  if args.order == 'remove' then
    Files.use(schedule.files, -1)
    redis.call('DEL', name)
    redis.call('ZREM', key('schedules'), args.name)
    Auth.audit('schedule.remove', args.name)
    return
  elseif args.order == 'pause' then
    change({ paused = 1, next_at = false })
  elseif args.order == 'resume' and schedule.paused then
    change({ paused = false, next_at = args.next_at })
  elseif args.order == 'run' and schedule.run_once ~= args.firing then
    if is_under_way() then refuse('conflict', why_under_way()) end
    change({ firing = args.firing, run_once = args.firing, last_at = now })
    Auth.audit('schedule.run', args.name)
  elseif args.order == 'come_due' and schedule.next_at == args.firing then
    change({ next_at = args.next_at or false, last_at = args.at })
    if is_under_way() then
      change({ skipped = number(schedule.skipped) + 1 })
      tell_of('Skipped. ' .. why_under_way())
    else
      change({ firing = args.firing })
    end
  elseif args.order == 'note' and schedule.firing == args.firing then
    change({ firing = false, failed_runs = args.made and failed_runs(schedule), last_run = args.made, problem = false })
    if args.problem then tell_of(args.problem) end
  end
  redis.call('ZADD', key('schedules'), schedule.firing and 0 or schedule.next_at or '+inf', args.name)
  return schedule.firing and { firing = schedule.firing, id = schedule.id, request = schedule.request }
end
