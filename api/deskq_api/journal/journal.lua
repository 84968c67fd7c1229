-- Each attempt gets a number before its first action, under which the blob store's journal names it.
--
--   journal  hash  the last number, and while a loss is being mended, the first that Redis forgot

local LOST = 'Redis went back to an earlier state, and the job had acted since then. Check the application.'

-- For a step that acts. Gives the number under which it is yet to be entered, if it is the first.
function Journal.number_for(job, step)
  if not job.journal then
    Jobs.update(job, { journal = redis.call('HINCRBY', key('journal'), 'last', 1), journal_step = step })
  end
  return number(job.journal_step) == step and number(job.journal) or nil
end

function Journal.require_whole()
  if redis.call('HEXISTS', key('journal'), 'lost_from') == 1 then
    refuse('unavailable', 'Redis has gone back to an earlier state. Nothing begins until that is mended.')
  end
end

-- With `id`, that job was given a number which the journal has for another.
function writes.note_loss()
  local journal = read(key('journal')) or {}
  if args.id then
    redis.call('HDEL', key('job', args.id), 'journal', 'journal_step')
  elseif number(journal.last) >= args.first then
    return
  end
  write(key('journal'), journal, { lost_from = math.min(args.first, tonumber(journal.lost_from) or math.huge) })
end

-- Ends a job as one that may have done its work.
function Journal.hold(job, why)
  if not FINAL[job.status] then
    Jobs.update(job, { actions = math.max(number(job.actions), 1) })
    Jobs.fail(job, 'state_lost', why)
  elseif Accounts.effect(job) == 'none' then
    Jobs.update(job, { effect = 'in_doubt', actions = math.max(number(job.actions), 1) })
    Accounts.index(job)
  end
end

-- Redis may have forgotten the job itself, and know only its key, its row or what it retried.
local function standing_for(entry)
  local batch = entry.batch and Batches.load(entry.batch)
  local row = batch and not batch.removed and Batches.job_at(batch, entry.position)
  return Jobs.latest_try(entry.id) or (entry.key and Repeats.under_key(entry.key)) or row
    or (entry.retry_of and Jobs.latest_try(entry.retry_of))
end

function writes.hold_forgotten()
  for _, entry in ipairs(args.entries) do
    local job = standing_for(entry)
    if job and job.forgotten and not job.key then job = nil end
    if job then
      Journal.hold(job.forgotten and job or Jobs.with_spec(job), LOST)
    elseif entry.key then
      local fields = { status = 'failed', error_code = 'state_lost', effect = 'in_doubt', actions = 1, finished_at = now }
      Repeats.retire_key(entry.key, { id = entry.id, digest = entry.digest }, fields)
    end
  end
end

function writes.close_loss()
  local journal = read(key('journal')) or {}
  if tonumber(journal.lost_from) ~= args.first then return end -- another has closed it, or it has grown
  write(key('journal'), journal, { last = math.max(number(journal.last), args.last), lost_from = false })
  Metrics.add({ ['redis:losses'] = 1 })
  Auth.audit('redis.went_back', args.attempts .. ' attempts')
end

-- After a restore, a chunk at a time. Says if more is left.
function writes.hold_unfinished()
  for _, status in ipairs({ 'running', 'needs_input', 'queued' }) do
    local ids = redis.call('ZRANGE', key('status', status), 0, 199)
    for _, id in ipairs(ids) do
      local job = Jobs.load(id)
      if job.looks_up then
        Jobs.fail(job, 'state_lost', args.why)
      elseif not FINAL[job.status] then
        Journal.hold(job, args.why)
      end
      if is_heavy() then break end
    end
    if #ids > 0 then return true end
  end
  return false
end
