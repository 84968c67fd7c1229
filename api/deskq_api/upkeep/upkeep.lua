-- sweep       hash  when the last sweep ran, and until when leases are spared
-- migrations  hash  how many are done, and how far the next has come
-- unarchived  zset  ended jobs whose steps are still in Redis, by when they ended
-- unthinned   zset  the same, for those that still have all their pictures
-- backing_up  set   the backups that are being made, while no blob may be removed; it expires
-- backed_up_at  string  when the latest whole one was begun

local CHUNK = 200

-- Reaps leases, expires jobs and restores lost wake-ups.
function writes.sweep()
  if not format then redis.call('SET', key('format'), args.format) end -- Redis has been emptied

  -- A gap between sweeps may mean that Redis was away and nobody could renew. Workers then get
  -- one lease period to come back.
  local sweep = read(key('sweep')) or {}
  if now - number(sweep.ran_at) > args.lease_ms / 2 then
    write(key('sweep'), sweep, { spare_until = now + args.lease_ms })
  end
  write(key('sweep'), sweep, { ran_at = now })

  if now >= number(sweep.spare_until) then
    for _, id in ipairs(due('leases', now, CHUNK)) do
      local job = Jobs.load(id)
      Attempts.take_back(job, 'The worker ' .. job.worker .. ' stopped answering.')
    end
  end

  local expired = due('expiries', now, CHUNK)
  for _, id in ipairs(expired) do
    local job = Jobs.load(id)
    local batch = job.batch and Batches.load(job.batch)
    if Jobs.expires_at(job) > now then
      redis.call('ZADD', key('expiries'), Jobs.expires_at(job), id)
    elseif not (batch and batch.paused) then
      Jobs.expire(job)
    elseif batch.resume_after then
      Jobs.restart_expiry(job) -- the resume may be past this row already
    else
      redis.call('ZREM', key('expiries'), id) -- the resume puts it back
    end
    if is_heavy() then break end
  end

  redis.call('ZREMRANGEBYSCORE', key('deleted'), '-inf', now - args.keep_ms)
  for _, name in ipairs(due('workers', now - args.keep_ms, CHUNK)) do
    redis.call('DEL', key('worker', name))
    redis.call('ZREM', key('workers'), name)
  end

  for _, queue in ipairs(redis.call('SMEMBERS', key('queues'))) do
    Workers.touched[queue] = true
    if redis.call('EXISTS', key('ready', queue), key('wake', queue)) == 0 then
      redis.call('SREM', key('queues'), queue)
    end
  end

  return { more = #expired == CHUNK or is_heavy() }
end

-- A batch is hidden, then its jobs are marked as old, and then its own keys go.
local function retire(batch)
  redis.call('ZREM', key('batches'), batch.id)
  Chains.stop(batch)
  Chains.touch_followers(batch.id)
  local first = number(batch.removed) + 1
  local last = math.min(first + CHUNK - 1, number(batch.total))
  for position = first, last do
    local id, held = Batches.first_job_id(batch, position), redis.call('HGET', key('batch', batch.id, 'already'), position)
    if held then redis.call('HDEL', key('held', cjson.decode(held).key), batch.id) end
    while id do
      redis.call('ZADD', key('ended'), 0, id)
      if batch.deleted then Jobs.mark_deleted(id) end
      id = redis.call('HGET', key('job', id), 'retried_by')
    end
  end
  if last < number(batch.total) then return Batches.update(batch, { removed = last }) end
  for name in pairs(read(key('batch', batch.id, 'tallies')) or {}) do
    if name:find('^error:') then redis.call('UNLINK', key('batch', batch.id, name)) end
  end
  for _, part in ipairs({ 'queues', 'results', 'tallies', 'already', 'shared', 'followers', 'recipes', unpack(STATUSES) }) do
    redis.call('UNLINK', key('batch', batch.id, part))
  end
  for _, effect in ipairs(EFFECTS) do redis.call('UNLINK', key('batch', batch.id, 'effect', effect)) end
  if batch.once then redis.call('DEL', key('once', batch.once)) end
  Files.use(redis.call('GETDEL', key('batch', batch.id, 'files')), -1, batch.deleted)
  redis.call('DEL', key('batch', batch.id))
  redis.call('ZREM', key('ended_batches'), batch.id)
end

-- What has been kept long enough, a chunk at a time.
function writes.list_old()
  if redis.call('EXISTS', key('backing_up')) == 1 then return {} end
  for _, id in ipairs(due('ended_batches', now - args.keep_ms, 1)) do retire(Batches.load(id)) end

  -- A file is forgotten at once, so that no new job can name it while its bytes are being removed.
  local old = due('ended', now - args.keep_ms, CHUNK)
  for _, id in ipairs(old) do Files.forget(id) end
  return old
end

function writes.remove()
  for _, id in ipairs(args.ids) do
    redis.call('ZREM', key('ended'), id)
    local job = Jobs.read(id)
    if job then
      redis.call('DEL', key('job', id), key('spec', id), key('steps', id))
      for _, index in ipairs({ 'unarchived', 'unthinned' }) do redis.call('ZREM', key(index), id) end
      redis.call('ZREM', key('jobs'), id)
      redis.call('ZREM', key('status', job.status), id)
      redis.call('ZREM', key('effect', Accounts.effect(job)), id)
      for other in (job.adopted or ''):gmatch('%S+') do
        if FINAL[redis.call('HGET', key('job', other), 'status')] then redis.call('ZADD', key('ended'), 0, other) end
      end
      if job.error_code then redis.call('ZREM', key('error', job.error_code), id) end
      if job.counts_as_retried and redis.call('HINCRBY', key('retried'), job.error_code, -1) == 0 then
        redis.call('HDEL', key('retried'), job.error_code)
      end
      if job.once then redis.call('DEL', key('once', job.once)) end
      Files.use(job.files, -1, job.deleted)
      Repeats.outlive(job)
    end
  end
end

function reads.list_to_archive()
  local jobs = {}
  for i, id in ipairs(due('unarchived', now - args.after_ms, 20)) do
    jobs[i] = Jobs.load(id)
    if is_heavy() then break end
  end
  return jobs
end

function reads.list_to_thin()
  return redis.call('EXISTS', key('backing_up')) == 0 and due('unthinned', now - args.after_ms, 20) or {}
end

-- Once its steps are in the blob store. Says if the job is still there.
function writes.archive()
  local name, job = key('job', args.id), Jobs.read(args.id)
  local spec, packed_ending = Jobs.spec_of(args.id)
  redis.call('ZREM', key('unarchived'), args.id)
  if not job or packed_ending then return job ~= nil end
  redis.call('SET', key('spec', args.id), spec .. '\n' .. args.packed_ending)
  for field in ([[id rank ending usage step_bytes steps_measured last_step_acts actions_at_claim steps_at_claim
    decision held_up idle_losses acted_losses]]):gmatch('%S+') do job[field] = nil end
  redis.call('DEL', name, key('steps', args.id)) -- or it would keep the encoding of a large hash
  write(name, {}, job)
  redis.call('ZADD', key('unthinned'), job.finished_at, args.id)
  return true
end

-- No attempt delivers a picture any more.
function writes.note_thinned()
  redis.call('ZREM', key('unthinned'), args.id)
  local job = Jobs.read(args.id)
  for field in pairs(job and not job.files_due and job or {}) do
    if field:find('^late_token:') or field:find('^left_at:') or field:find('^screenshot_bytes:') or field:find('^uploads:') then
      redis.call('HDEL', key('job', args.id), field)
    end
  end
end

function writes.queue_for_archive()
  for _, id in ipairs(args.ids) do
    local finished_at = redis.call('HGET', key('job', id), 'finished_at')
    if finished_at and redis.call('EXISTS', key('steps', id)) == 1 then redis.call('ZADD', key('unarchived'), finished_at, id) end
  end
end

-- Records how far a migration has come. With no cursor, it is done.
function writes.note_migration()
  local progress = read(key('migrations')) or {}
  if args.number ~= number(progress.done) + 1 then return end -- another API process is ahead
  write(key('migrations'), progress, {
    done = not args.cursor and args.number or nil,
    cursor = args.cursor or false,
  })
end

local function retries_one_that_acted(job)
  local earlier = job.retry_of and Jobs.read(job.retry_of)
  return earlier and (Jobs.has_acted(earlier) or retries_one_that_acted(earlier))
end

function writes.mark_retries()
  for _, id in ipairs(args.ids) do
    local job = Jobs.read(id)
    if job and retries_one_that_acted(job) then Jobs.update(job, { acted_before = 1 }) end
  end
end

-- The job keeps its rank.
local function change_queue(job, queue)
  local was, batch = job.queue, job.batch and Batches.load(job.batch)
  Jobs.update(job, { queue = queue })
  local was_ready = redis.call('ZREM', key('ready', was), job.id) == 1
  if not batch then return was_ready and Workers.make_ready(queue, job.rank, job.id) end
  redis.call('SADD', key('batch', batch.id, 'queues'), queue)
  if redis.call('ZREM', key('batch', batch.id, 'backlog', was), job.id) == 1 then
    redis.call('ZADD', key('batch', batch.id, 'backlog', queue), job.rank, job.id)
    Batches.changed[batch.id] = true
  end
end

function writes.convert_jobs()
  for _, given in ipairs(args.jobs) do
    local job = Jobs.read(given.id)
    if job then
      local fields = { requires = false, shares = false, submitted_queue = false }
      for attempt = 1, number(job.attempt) do fields['upload_token:' .. attempt] = false end
      -- Its lease is left to run out, since its worker may be acting until then.
      if job.token and job.token == job['upload_token:' .. job.attempt] then fields.token = 'void' end
      if job.submitted_expires_ms then
        fields.resumed_at = job.created_at + job.expires_ms - job.submitted_expires_ms
        fields.expires_ms, fields.submitted_expires_ms = job.submitted_expires_ms, false
      end
      Jobs.update(job, fields)
      if given.queue ~= job.queue then change_queue(job, given.queue) end
    end
  end
end

function writes.note_places()
  local batch = Batches.load(args.id)
  if batch then Batches.update(batch, { places = args.places }) end
end

-- Each `fields` is a JSON object, whose members go before those that the spec has.
function writes.add_to_specs()
  for id, fields in pairs(args.fields) do
    local spec, packed_ending = Jobs.spec_of(id) -- which could not be unpacked with another spec
    local opening = fields:sub(1, -2) .. ','
    if spec and not packed_ending and spec:sub(1, #opening) ~= opening then redis.call('SET', key('spec', id), opening .. spec:sub(2)) end
  end
end

function writes.give_effects()
  for _, given in ipairs(args.jobs) do
    local job = Jobs.read(given.id)
    if job and FINAL[job.status] then
      job.checked = given.checked or nil
      Jobs.update(job, { effect = Accounts.effect(job) })
      Accounts.index(job)
    end
  end
end

function writes.mark_rows()
  local batch = Batches.load(args.id)
  for _, given in ipairs(batch and not batch.removed and args.rows or {}) do
    local job, row = Batches.job_at(batch, given.position)
    if row then
      Batches.note_held_row(batch.id, row, job)
    elseif given.mark then
      Jobs.update(job, { mark = given.mark })
      Repeats.note_mark(job.mark, Batches.first_job_id(batch, given.position))
    end
  end
end

function writes.mark_backup()
  redis.call('SADD', key('backing_up'), args.id)
  redis.call('EXPIRE', key('backing_up'), args.seconds)
end

-- With `by`, someone has asked for one. With `made_at`, one is whole.
function writes.note_backup()
  Auth.audit('backup.download', 'all')
  if args.made_at then redis.call('SET', key('backed_up_at'), args.made_at) end
end

function writes.note_restore() Auth.audit('backup.restore', 'all') end
