-- A job's `effect`, and the look-ups that settle one in doubt. A look-up is a job whose `looks_up`
-- names another. It shares that one's batch and brakes, but is no row of it.
--
--   effect:<effect>  zset  ended jobs that have not been run again, by sequence
--   lookups          zset  jobs in doubt, by when their look-ups are to start
--   batch:<id>:effect:<effect>  zset  the positions of its ended rows, whichever job holds each
--   batch:<id>:lookups          zset  its jobs whose look-ups are due, by position

local MOST_LOOKUPS, MOST_RERUNS, MOST_SETTLEMENTS = 3, 2, 20
-- The failures that say nothing against the row itself.
local BLAMELESS = {}
for code in ([[worker_lost state_lost desktop_error site_error model_error internal_error timeout stuck no_verdict
  check_failed invalid_tool_call context_length_exceeded]]):gmatch('%S+') do BLAMELESS[code] = true end

-- Of a job that has ended.
function Accounts.effect(job)
  if job.effect then return job.effect end
  if job.looks_up then return 'none' end
  if job.status == 'completed' and job.checked then return 'confirmed' end
  if not Jobs.has_acted(job) then return 'none' end
  return job.status == 'completed' and 'claimed' or 'in_doubt'
end

-- One that completes without acting is done too, unless it has been settled as not.
function Accounts.is_done(job)
  local effect = FINAL[job.status] and Accounts.effect(job)
  return effect == 'claimed' or effect == 'confirmed' or (effect == 'none' and job.status == 'completed' and not job.settlements)
end

function Accounts.has_result(job)
  return job.effect ~= 'none' and (job.status == 'completed' or job.effect == 'confirmed' or job.is_there)
end

function Accounts.index_row(batch_id, position, job)
  if redis.call('HEXISTS', key('batch', batch_id), 'total') == 0 then return end
  for _, each in ipairs(EFFECTS) do redis.call('ZREM', key('batch', batch_id, 'effect', each), position) end
  if FINAL[job.status] then
    redis.call('ZADD', key('batch', batch_id, 'effect', Accounts.effect(job)), position, position)
  end
  Chains.note_row(batch_id, position, job)
  Batches.changed[batch_id] = true
end

-- Files an ended job, and the rows that it stands for, under its effect. One in doubt is kept.
function Accounts.index(job)
  Repeats.index_held_rows(job)
  if job.forgotten then return end
  local effect = not job.retried_by and Accounts.effect(job)
  for _, each in ipairs(EFFECTS) do redis.call('ZREM', key('effect', each), job.id) end
  if effect then redis.call('ZADD', key('effect', effect), job.sequence, job.id) end
  if job.batch and effect and Batches.is_row(job) then Accounts.index_row(job.batch, job.position, job) end
  if job.batch or job.looks_up or job.deleted then return end -- it goes when another does
  if effect == 'in_doubt' or job.files_due then
    redis.call('ZREM', key('ended'), job.id)
  else
    redis.call('ZADD', key('ended'), job.settled_at or job.finished_at, job.id)
  end
end

local function await_lookup(job)
  Jobs.update(job, { lookup_due = 1 })
  redis.call('ZADD', key('lookups'), now + job.lookup_ms, job.id)
  if job.batch then redis.call('ZADD', key('batch', job.batch, 'lookups'), job.position, job.id) end
end

-- Whether it has been made or not.
function Accounts.drop_lookup(job)
  if not job.lookup_due then return end
  Jobs.update(job, { lookup_due = false })
  redis.call('ZREM', key('lookups'), job.id)
  if job.lookup_job then Jobs.cancel(Jobs.read(job.lookup_job)) end
  if job.batch then
    redis.call('ZREM', key('batch', job.batch, 'lookups'), job.id)
    Batches.add_result(job.batch, job.id)
  end
  announce(job.id)
end

function Accounts.note_ending(job)
  Jobs.update(job, { effect = Accounts.effect(job) })
  if job.effect == 'in_doubt' and job.lookup_ms and not job.withdrawn then await_lookup(job) end
  Accounts.index(job)
end

local function is_repeat(last, settlement)
  return last.effect == settlement.effect and last.by == settlement.by and last.note == settlement.note
end

-- `is_there` is for a row in doubt that the application does hold, but twice or with other values.
local function settle(job, settlement, output, is_there)
  local all = cjson.decode(job.settlements or '[]')
  if is_repeat(all[#all] or {}, settlement) and (not output or output == job.output) then return false end
  settlement.at = now
  all[math.min(#all + 1, MOST_SETTLEMENTS)] = settlement
  Jobs.update(job, {
    effect = settlement.effect,
    settlements = cjson.encode(all),
    settled_at = now,
    output = output or nil,
    is_there = is_there and 1 or false,
  })
  Accounts.drop_lookup(job)
  if job.effect == 'confirmed' or is_there then Repeats.take_key_back(job) end
  Accounts.index(job)
  announce(job.id)
  if not job.forgotten then Webhooks.emit('job.settled', job.id, function() return job end) end
  return true
end

local function run_again_if_blameless(job)
  local is_called_off = job.cancel_requested or (job.batch and number(Batches.load(job.batch).cancelled_at) > number(job.created_at))
  if is_called_off or not BLAMELESS[job.error_code] or number(job.reruns) >= MOST_RERUNS or Chains.objection_to(job) then return end
  Jobs.run_again(Jobs.with_spec(job), { id = job.id .. '_r', submitted_by = job.submitted_by, reruns = number(job.reruns) + 1 })
end

-- When a look-up has ended.
function Accounts.hear(lookup)
  local job = Jobs.read(lookup.looks_up)
  if not job then return redis.call('ZADD', key('ended'), 0, lookup.id) end
  if not job.lookup_due then return end
  local found = lookup.status == 'completed' and tonumber(lookup.found)
  if not found and BLAMELESS[lookup.error_code] and number(job.lookups) < MOST_LOOKUPS then
    return await_lookup(job)
  end
  local note = found and 'It found ' .. found .. '.' or 'It ended as ' .. (lookup.error_code or lookup.status) .. '.'
  -- A count says nothing of a value that is known to have differed.
  local is_right = found == 1 and job.error_code ~= 'wrong_value'
  local effect = found == 0 and 'none' or is_right and 'confirmed' or 'in_doubt'
  local settlement = { effect = effect, how = 'lookup', by = lookup.id, note = note }
  settle(job, settlement, is_right and lookup.found_output, found and found > 0 and not is_right)
  if found == 0 then run_again_if_blameless(job) end
end

function reads.list_due_lookups() return due('lookups', now, 100) end

function writes.start_lookup()
  if (tonumber(redis.call('ZSCORE', key('lookups'), args.id)) or math.huge) > now then return end
  redis.call('ZREM', key('lookups'), args.id)
  local job, fields = Jobs.read(args.id), args.job
  local lookups = number(job.lookups) + 1
  fields.id, fields.looks_up, fields.own_spec = job.id .. '_lookup' .. lookups, job.id, 1
  for name in ('batch position row_number sealed submitted_by'):gmatch('%S+') do fields[name] = job[name] end
  fields.rank = Jobs.rank_of(job)
  Jobs.update(job, { lookups = lookups, lookup_job = fields.id })
  Jobs.adopt(job, fields.id)
  Jobs.create(fields, redis.call('INCR', key('sequence')), now)
  announce(job.id)
end

function writes.resolve()
  local job = Jobs.find(args.id)
  if not FINAL[job.status] then refuse('conflict', 'The job is ' .. job.status .. '. Only an ended job can be resolved.') end
  if job.looks_up then refuse('conflict', 'The job is a look-up. Resolve ' .. job.looks_up .. ' instead.') end
  local holder = job.key and Repeats.under_key(job.key)
  local later = job.retried_by or (holder and not FINAL[holder.status] and holder.status ~= 'queued' and holder.id)
  if later then refuse('conflict', later .. ' has taken the job\'s place. Resolve or cancel that one.') end
  local settlement = { effect = args.effect, how = 'person', by = args.by, note = args.note }
  local all = cjson.decode(job.settlements or '[]')
  if #all > (args.seen or #all) and not is_repeat(all[#all], settlement) then
    refuse('conflict', all[#all].by .. ' has settled it meanwhile. Look at it again.')
  end
  if settle(job, settlement, args.output) then Auth.audit('job.resolve', job.id) end
  return job
end

-- A row that has been run again since it was read is passed over.
function writes.settle_rows()
  local batch = Batches.find(args.id)
  for _, row in ipairs(args.rows) do
    local job = Batches.job_at(batch, row.position)
    local is_as_read = job.id == row.job and FINAL[job.status] and Accounts.effect(job) == row.was
    local is_news = row.effect ~= 'none' or row.was ~= 'none' or job.status == 'completed'
    if is_as_read and is_news then
      settle(job, { effect = row.effect, how = args.how, by = args.by, note = row.note }, nil, row.is_there)
    end
  end
  if args.action then Auth.audit(args.action, batch.id) end
end
