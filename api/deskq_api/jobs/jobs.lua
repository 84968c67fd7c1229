-- Jobs. `Jobs.move` is the one place that keeps the indexes true.
--
--   job:<id>         hash    a job's record; `ending` is JSON that Lua never opens
--   spec:<id>        string  what was submitted, as JSON; apart, so that the hash stays compact.
--                            Once the job is archived, a second line has its ending, packed.
--   steps:<id>       list    its steps, as JSON, until they are moved to the blob store
--   sequence         string  the last job's place in the order of arrival
--   jobs             zset    every job, by sequence
--   status:<status>  zset    the same, for one status
--   error:<code>     zset    the same, for one cause of failure
--   retried          hash    by cause, how many of those have been run again
--   expiries         zset    queued jobs, by when they expire
--   ended            zset    ended jobs and unused files, by when their keeping began
--   deleted          zset    the jobs and batches that users have deleted, for the workers' sake
--   once:<digest>    hash    an Idempotency-Key: the id that it made, and its body's fingerprint

-- The id that this Idempotency-Key already made, if any.
function Jobs.made_before()
  local earlier = args.once and read(key('once', args.once))
  if earlier and earlier.fingerprint ~= args.fingerprint then
    refuse('conflict', 'This Idempotency-Key was used before with another body.')
  end
  return earlier and earlier.id
end

function Jobs.remember_made(id)
  if args.once then
    redis.call('HSET', key('once', args.once), 'id', id, 'fingerprint', args.fingerprint)
  end
end

function Jobs.require_room(jobs)
  if redis.call('ZCARD', key('status', 'queued')) + jobs > args.max_queued then
    refuse('queue_full', 'The queue holds at most ' .. args.max_queued .. ' jobs. Try again later.')
  end
end

function Jobs.has_acted(job) return number(job.actions) > 0 or job.acted_before ~= nil end

-- An archived job's hash does not repeat its id.
function Jobs.read(id)
  local job = read(key('job', id))
  if job then job.id = id end
  return job
end

-- Its spec, and its packed ending if it has been archived.
function Jobs.spec_of(id)
  local stored = redis.call('GET', key('spec', id)) or nil
  local cut = stored and stored:find('\n', 1, true)
  if cut then return stored:sub(1, cut - 1), stored:sub(cut + 1) end
  return stored
end

function Jobs.rank_of(job) return (9 - job.priority) * RANKS_PER_PRIORITY + job.sequence end

function Jobs.latest_try(id)
  local job = Jobs.read(id)
  while job and job.retried_by do job = Jobs.read(job.retried_by) end
  return job
end

function Jobs.with_spec(job)
  if not job then return nil end
  job.spec, job.packed_ending = Jobs.spec_of(job.id)
  job.shared = job.spec and job.batch and not job.own_spec and Batches.shared_spec(job.batch) or nil
  weigh(job.spec, job.shared, job.sealed, job.ending, job.pending)
  if job.packed_ending then handled_bytes = handled_bytes + job.packed_ending:match('^%d+') end
  job.is_heavy, job.controlled_by = is_heavy() or nil, Live.controller(job) and job.control_by
  return job
end

function Jobs.load(id) return Jobs.with_spec(Jobs.read(id)) end

function Jobs.find(id)
  return Jobs.load(id) or refuse('not_found', 'There is no job with the id ' .. id .. '.')
end

function Jobs.update(job, fields) write(job.forgotten and key('key', job.key) or key('job', job.id), job, fields) end

-- The other job is removed when this one is.
function Jobs.adopt(job, id) Jobs.update(job, { adopted = (job.adopted or '') .. ' ' .. id }) end

-- A row's time begins anew with each of its batch's jobs that a worker ends.
function Jobs.expires_at(job)
  local progressed_at = job.batch and redis.call('HGET', key('batch', job.batch), 'progressed_at')
  return math.max(job.resumed_at or job.created_at, number(progressed_at)) + job.expires_ms
end

local function enter_queue(job)
  redis.call('ZADD', key('expiries'), Jobs.expires_at(job), job.id)
  if not job.batch then Workers.make_ready(job.queue, job.rank, job.id) end
end

-- Gives the job its whole time in the queue again.
function Jobs.restart_expiry(job)
  Jobs.update(job, { resumed_at = now })
  if job.status == 'queued' then redis.call('ZADD', key('expiries'), Jobs.expires_at(job), job.id) end
end

local function leave_queue(job)
  redis.call('ZREM', key('expiries'), job.id)
  redis.call('ZREM', key('ready', job.queue), job.id)
  Workers.touched[job.queue] = true
end

-- A retry that ends without having acted leaves the row to the job that had done it.
local function withdraw_if_idle(job)
  local old = job.retry_of and number(job.actions) == 0 and job.status ~= 'completed' and Jobs.read(job.retry_of)
  if not (old and old.retried_by == job.id and Accounts.has_result(old)) then return end
  Jobs.update(job, { withdrawn = 1, acted_before = false })
  if old.counts_as_retried then redis.call('HINCRBY', key('retried'), old.error_code, -1) end
  Jobs.update(old, { retried_by = false, counts_as_retried = false })
  if old.key then Repeats.give_key(old) end
  if old.batch then
    Jobs.adopt(old, job.id)
    Batches.restore_row(old, job)
  end
  Accounts.index(old)
end

function Jobs.move(job, status)
  local was = job.status
  if was then redis.call('ZREM', key('status', was), job.id) end
  redis.call('ZADD', key('status', status), job.sequence, job.id)
  Jobs.update(job, { status = status })
  if was == 'queued' then leave_queue(job) end
  if job.token and (status == 'queued' or FINAL[status]) then Attempts.leave_worker(job) end
  if status == 'queued' then enter_queue(job) end
  if was == 'needs_input' then Jobs.update(job, { pending = false, decide_by = false }) end
  if FINAL[status] then
    Jobs.update(job, { finished_at = now })
    if number(job.step_count) > 0 then redis.call('ZADD', key('unarchived'), now, job.id) end
    Metrics.add({ ['ended:' .. (job.error_code or status)] = 1 })
    if job.error_code then redis.call('ZADD', key('error', job.error_code), job.sequence, job.id) end
    withdraw_if_idle(job)
    Accounts.note_ending(job)
  end
  if job.batch then Batches.move_row(job, was) end
  Locks.follow(job, was)
  if was then announce(job.id) end
  local event = FINAL[status] and 'job.ended' or status == 'needs_input' and 'job.needs_input'
  if event then Webhooks.emit(event, job.id, function() return job end) end
  if FINAL[status] and job.looks_up then Accounts.hear(job) end
end

-- `fields` holds id, spec, queue, priority, expires_ms, max_attempts and perhaps sealed, files,
-- key, digest, mark, lookup_ms, lock, lock_limit, batch, position, row_number and submitted_by.
function Jobs.create(fields, sequence, created_at)
  local job = { id = fields.id, spec = fields.spec }
  redis.call('SET', key('spec', job.id), job.spec)
  fields.spec, fields.sequence, fields.created_at = nil, sequence, created_at
  fields.rank = fields.rank or Jobs.rank_of(fields)
  Jobs.update(job, fields)
  redis.call('ZADD', key('jobs'), sequence, job.id)
  Files.use(job.files, 1)
  Jobs.move(job, 'queued')
  Repeats.index_held_rows(job)
  return job
end

-- In a batch, the new job takes the old one's row. `fields` has its id, and a spec if that is new.
-- Gives nil and the holder if another job has its key.
function Jobs.run_again(old, fields)
  local own = 'spec own_spec sealed files queue priority expires_ms max_attempts lookup_ms lock lock_limit key digest '
  for name in ((fields.spec and '' or own) .. 'batch position row_number mark source_position'):gmatch('%S+') do
    fields[name] = old[name]
  end
  fields.retry_of, fields.acted_before = old.id, Jobs.has_acted(old) and old.effect ~= 'none' and 1 or nil
  local holder = fields.key and Repeats.take_key(fields, { again = true }) or (not old.key and Repeats.successor_of(old))
  if holder then return nil, holder end
  Accounts.drop_lookup(old)
  Jobs.update(old, { retried_by = fields.id, counts_as_retried = old.error_code and 1, settled_at = now })
  if old.error_code then redis.call('HINCRBY', key('retried'), old.error_code, 1) end
  if old.batch then Batches.vacate_row(old, fields.queue) end
  Accounts.index(old)
  return Jobs.create(fields, redis.call('INCR', key('sequence')), now)
end

function Jobs.fail(job, code, message)
  local ending = cjson.encode({ error = { code = code, message = message } })
  Jobs.update(job, { ending = ending, error_code = code })
  Jobs.move(job, 'failed')
end

function Jobs.expire(job)
  local seconds = math.floor(job.expires_ms / 1000)
  Jobs.fail(job, 'expired', 'No worker took the job within ' .. seconds .. ' seconds.')
end

function Jobs.cancel(job)
  if FINAL[job.status] then return Accounts.drop_lookup(job) end
  Jobs.update(job, { cancel_requested = 1 })
  if job.status == 'queued' then
    Jobs.move(job, 'cancelled')
  else
    Workers.signal(job.worker)
    announce(job.id)
  end
end

function Jobs.mark_deleted(id)
  if redis.call('EXISTS', key('job', id)) == 1 then redis.call('HSET', key('job', id), 'deleted', 1) end
end

local function require_retriable(old, is_forced)
  if not FINAL[old.status] then
    refuse('conflict', 'The job is ' .. old.status .. '. Only an ended job can be retried.')
  end
  if old.looks_up or old.withdrawn then refuse('conflict', 'The job is a look-up, or has given up its row.') end
  local is_held = old.is_there or (old.key and old.status == 'completed' and old.effect ~= 'none')
  if (is_held or (old.effect == 'confirmed' and old.settlements)) and not is_forced then
    refuse('conflict', 'The job is ' .. old.effect:gsub('_', ' ') .. ', so a retry could enter it twice. Resolve it as not done, or force the retry (--force).')
  end
  if old.batch then Batches.find(old.batch) end
end

-- An edited copy takes its original's place.
local function replace(old, fields)
  if old.retried_by then refuse('conflict', old.retried_by .. ' has taken the job\'s place already.') end
  require_retriable(old)
  if old.effect ~= 'none' and not args.include_acted then
    refuse('conflict', 'The job is ' .. old.effect:gsub('_', ' ') .. '. Resolve it as not done, or give include_acted.')
  end
  if old.key and fields.key ~= old.key then refuse('conflict', 'A copy must keep the key ' .. old.key .. '.') end
  fields.own_spec, fields.digest = 1, old.digest or fields.digest
  return Jobs.run_again(old, fields)
end

function adds.submit()
  local earlier = Jobs.load(Jobs.made_before() or args.job.id)
  if earlier then return earlier end
  Jobs.require_room(1)
  Files.require(args.job.files)
  args.job.once, args.job.submitted_by = args.once, args.by
  local job, holder
  if args.replaces then
    job, holder = replace(Jobs.find(args.replaces), args.job)
  else
    holder = Repeats.take_key(args.job, { include_acted = args.include_acted, reach = args.reach, submitted_by = args.by })
    job = not holder and Jobs.create(args.job, redis.call('INCR', key('sequence')), now)
  end
  if holder then Repeats.refuse_key(args.job.key, holder) end
  if job.acted_before then Auth.audit('job.include_acted', job.id) end
  Jobs.remember_made(job.id)
  return job
end

function reads.find_made() return Jobs.made_before() end

function reads.get_job() return Jobs.find(args.id) end

-- The next ids of a list of jobs: the newest first, or a batch's in the order of its rows. `only`
-- names a narrower index, such as "status:queued". A whole batch's come with their positions.
local function listed(batch, most)
  local ids, positions, after = {}, {}, number(args.cursor)
  if not batch then return newest(key(args.only or 'jobs'), most), positions end
  if args.only then
    local index = key('batch', batch.id, (args.only:gsub('^status:', '')))
    ids = redis.call('ZRANGEBYSCORE', index, after + 1, '+inf', 'LIMIT', 0, most)
    for i = 1, args.only:find('^effect:') and #ids or 0 do
      ids[i], positions[i] = Batches.first_job_id(batch, ids[i]), ids[i]
    end
    return ids, positions
  end
  for i = 1, math.min(most, number(batch.unpacked) - after) do
    ids[i], positions[i] = Batches.first_job_id(batch, after + i), after + i
  end
  return ids, positions
end

function reads.list_jobs()
  if args.key then return { Jobs.with_spec(Repeats.under_key(args.key)) } end
  local batch, jobs = args.batch and Batches.find(args.batch), {}
  local ids, positions = listed(batch, args.limit)
  for i, id in ipairs(ids) do
    jobs[i] = positions[i] and Batches.load_row(batch, positions[i]) or Jobs.load(id)
    if is_heavy() then break end
  end
  return jobs
end

-- By their places in a list, the failed jobs. In a batch, a row's latest try may be another job.
local function failures_among(batch, ids, positions)
  local failed = {}
  if positions[1] then
    local found = redis.call('ZRANGEBYSCORE', key('batch', batch.id, 'failed'), positions[1], positions[#ids], 'WITHSCORES')
    local by_position = {}
    for i = 1, #found, 2 do by_position[number(found[i + 1])] = found[i] end
    for i = 1, found[1] and #ids or 0 do failed[i] = by_position[number(positions[i])] end
  elseif redis.call('EXISTS', key('status', 'failed')) == 1 then
    for i, score in ipairs(redis.call('ZMSCORE', key('status', 'failed'), unpack(ids))) do failed[i] = score and ids[i] end
  end
  return failed
end

-- As they are in JSON and in UTF-8: how each begins, which is quick to look for, and the rest.
local SPACES = {
  { '\\', '[nrt]' }, { '\194', '[\133\160]' }, { '\226\128', '[\128-\138\168\169\175]' }, { '\227\128\128', '' }, { '  ', '+' },
}

local function with_plain_spaces(text)
  for i = 1, #SPACES do
    local start, rest = SPACES[i][1], SPACES[i][2]
    if text:find(start, 1, true) then text = text:gsub(start .. rest, ' ') end
  end
  return text
end

-- Looks through a chunk of a list of jobs, as `list_jobs` orders it. Gives those that may be the
-- wanted ones, and where to go on.
function reads.search_jobs()
  local SPECS_AT_ONCE = 10 -- each may take a megabyte
  local batch = args.batch and Batches.find(args.batch)
  local ids, cursors = listed(batch, 1500)
  if #ids == 0 then return { jobs = {} } end
  local failed = args.phrase and failures_among(batch, ids, cursors) or {}
  local phrase, last_word = string.char(unpack(args.phrase or {})), args.last_word and string.char(unpack(args.last_word))
  local plain = string.char(unpack(args.plain))

  local function cursor_at(i)
    return cursors[i] or redis.call('HGET', key('job', ids[i]), batch and 'position' or 'sequence')
  end

  local function has_phrase(text) return text:find(plain, 1, true) and text:find(phrase) end

  local function has_words(text)
    text = text:lower()
    if not last_word then return has_phrase(text) end
    return text:find(last_word) and (has_phrase(text) or has_phrase(with_plain_spaces(text)))
  end

  local function error_of(id)
    local ending = select(2, Jobs.spec_of(id)) or redis.call('HGET', key('job', id), 'ending') or ''
    weigh(ending)
    return ending:sub(ending:find('{', 1, true) or #ending + 1) .. id
  end

  -- The task and the row come last in a spec, and the key before them.
  local function is_named(i, spec)
    local task = spec:find('"task":', 1, true) or 1
    local first = math.min(task, spec:find('"key":', 1, true) or task)
    return has_words(spec:sub(first, spec:find('\n', first, true)) .. ids[i]) or (failed[i] and has_words(error_of(failed[i])))
  end

  local function fits(id, spec)
    if not (args.since or args.before or args.row or args.retried ~= nil) then return true end
    local created_at, row_number, position, retried_by = unpack(redis.call('HMGET', key('job', id), 'created_at', 'row_number', 'position', 'retried_by'))
    if not created_at then return not args.row or spec:find('%D' .. args.row .. '%D') end -- another job holds the row
    local is_the_row = not args.row or number(row_number or position) == args.row
      or (spec:find('"line_numbers":', 1, true) and spec:find('[%[,]' .. args.row .. '[%],]'))
    return is_the_row and (batch or args.retried ~= not retried_by)
      and number(created_at) >= (args.since or 0) and number(created_at) < (args.before or math.huge)
  end

  local function specs_from(first)
    local names = {}
    for i = first, math.min(first + SPECS_AT_ONCE - 1, #ids) do names[#names + 1] = 'deskq:spec:' .. ids[i] end
    return redis.call('MGET', unpack(names))
  end

  local jobs, searched_bytes, specs = {}, 0, nil
  for i, id in ipairs(ids) do
    local place = (i - 1) % SPECS_AT_ONCE + 1
    if place == 1 then specs = specs_from(i) end
    local spec = specs[place] or redis.call('HGET', key('batch', batch.id, 'already'), cursors[i])
    if is_named(i, spec) and fits(id, spec) then
      jobs[#jobs + 1] = cursors[i] and Batches.load_row(batch, cursors[i]) or Jobs.load(id)
    end
    searched_bytes = searched_bytes + #spec
    if #jobs == args.limit or is_heavy() or searched_bytes > HEAVY_BYTES then
      return { jobs = jobs, cursor = cursor_at(i) }
    end
  end
  return { jobs = jobs, cursor = cursor_at(#ids) }
end

-- A job's steps after the one numbered `after`, up to `last` or for as long as they are not heavy.
function reads.list_steps()
  local steps = {}
  for index = args.after, args.last - 1 do
    local step = redis.call('LINDEX', key('steps', args.id), index)
    if not step then break end
    steps[#steps + 1] = step
    weigh(step)
    if is_heavy() then break end
  end
  return steps
end

function writes.cancel()
  local job = Jobs.find(args.id)
  if job.lookup_due or not (FINAL[job.status] or job.cancel_requested) then Auth.audit('job.cancel', job.id) end
  Jobs.cancel(job)
  return job
end

function adds.retry()
  local old = Jobs.find(args.id)
  if old.retried_by then return Jobs.find(old.retried_by) end
  require_retriable(old, args.force)
  if Chains.objection_to(old) then refuse('conflict', 'The job cannot be retried. ' .. Chains.objection_to(old)) end
  Jobs.require_room(1)
  old.spec = args.spec or old.spec
  local job, holder = Jobs.run_again(old, { id = args.new_id, submitted_by = args.by })
  if not job then Repeats.refuse_key(old.key, holder) end
  Auth.audit('job.retry', old.id)
  if args.force then Auth.audit('job.force', old.id) end
  if args.spec then Auth.audit('job.allow_sites', old.id) end
  return Jobs.with_spec(job)
end

-- What the ids of a batch's jobs begin with, as do those of a job's look-ups.
local function stem(id) return id:match('^%l+_(%x+)') or id end

local function note_deletion(id)
  local last = redis.call('ZRANGE', key('deleted'), -1, -1, 'WITHSCORES')[2]
  redis.call('ZADD', key('deleted'), math.max(now, number(last) + 1), id:find('^batch_') and stem(id) or id)
  for _, name in ipairs(redis.call('ZRANGEBYSCORE', key('workers'), now, '+inf')) do Workers.signal(name) end
end

function reads.find_deleted()
  local found = {}
  for _, id in ipairs(args.ids) do
    local scores = redis.call('ZMSCORE', key('deleted'), stem(id), (id:gsub('_lookup%d+$', '')))
    found[#found + 1] = (scores[1] or scores[2]) and id or nil
  end
  return found
end

-- Makes an ended job or batch old at once. The upkeep then removes it like any other.
function writes.delete()
  if args.batch then
    local batch = Batches.find(args.batch)
    if not batch.finished_at or batch.retry_after then
      refuse('conflict', 'The batch has not ended. Cancel it first.')
    end
    if Chains.is_handing_on(batch) then refuse('conflict', 'Its rows are still going on to a batch that follows it.') end
    Chains.stop(batch)
    Auth.audit('batch.delete', batch.id)
    note_deletion(batch.id)
    Recipes.remove_those_of(batch.id)
    Batches.update(batch, { removed = 0, deleted = 1 })
    redis.call('ZREM', key('batches'), batch.id)
    redis.call('ZADD', key('ended_batches'), 0, batch.id)
    return
  end
  local job = Jobs.find(args.id)
  if not FINAL[job.status] then refuse('conflict', 'The job is ' .. job.status .. '. Cancel it first.') end
  if job.batch then refuse('conflict', 'The job is a row of ' .. job.batch .. '. Delete that batch.') end
  if job.looks_up then refuse('conflict', 'The job is the look-up of ' .. job.looks_up .. '. Delete that job.') end
  Auth.audit('job.delete', job.id)
  note_deletion(job.id)
  Accounts.drop_lookup(job)
  Jobs.mark_deleted(job.id)
  redis.call('ZADD', key('ended'), 0, job.id)
end
