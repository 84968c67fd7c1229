-- Key map, format 2. Every key starts with "deskq:". Times are milliseconds on Redis's clock.
--
--   format            string  the version of this layout; a program that reads another stops
--   migrations        hash    how many are done within that version, and how far the next has come
--   sequence          string  the last job's place in the order of arrival
--   job:<id>          hash    a job's record; `ending` is JSON that Lua never opens
--   spec:<id>         string  what was submitted, as JSON; apart, so that the hash stays compact
--   steps:<id>        list    its steps, as JSON
--   jobs              zset    every job, by sequence
--   status:<status>   zset    the same, for one status
--   error:<code>      zset    the same, for one cause of failure
--   retried           hash    by cause, how many of those have been run again
--   ready:<queue>     zset    claimable jobs, by rank; queues.lua says how queues are named
--   wake:<queue>      list    Celery's queue of wake-ups for that ready set
--   queues            set     the queues that the sweep tops up
--   listeners:<queue> zset    its lanes that workers listen on, by when those count as offline
--   expiries          zset    queued jobs, by when they expire
--   leases            zset    claimed jobs, by when their lease runs out
--   ended             zset    ended jobs and unused files, by when their keeping began
--   file:<id>         hash    an input file: when it came, and how many records use it
--   batch:<id>        hash    a batch's record. Below it:
--     :staged           list    jobs that are not unpacked yet; it expires until the commit
--     :<status>         zset    its jobs, by position, without those that were retried
--     :error:<code>     zset    the same, for one cause of failure
--     :backlog:<queue>  zset    its queued jobs, by rank
--     :queues           set     the queues that have such a backlog
--     :files            string  the ids of the input files that its jobs use
--     :shared           hash    its defaults and their secrets
--     :already          hash    by position, the rows whose keys were held
--     :offered          hash    which of its jobs are in a ready set
--     :results          list    its jobs, in the order in which they ended
--     :tallies          hash    its usage, its failures by code, and what replay has saved and missed
--   batches           zset    every batch, by sequence
--   open_batches      set     those that have not ended
--   busy_batches      set     those with unpacking, cancelling, resuming or retrying left to do
--   ended_batches     zset    ended batches, by when they ended
--   key:<key>         hash    the latest job under a key, and later its ending; then it expires
--   recipe:<id>       hash    a recipe's version, its steps in words, and the file that holds it
--   recipes           zset    every recipe, by when it was last used
--   profile:<name>    hash    a kept sign-in: the file that holds it, and which job saved it
--   profiles          set     their names
--   api_keys          hash    by the digest of each key, its record as JSON
--   api_key_names     hash    by name, the digest of each key
--   audit             stream  who cancelled, retried, took over or changed what
--   webhooks          set     their ids
--   subscribers:<type> set    the ids of the webhooks that want one type of event
--   webhook:<id>      hash    a webhook's record. Below it:
--     :events           hash    by id, its undelivered events
--     :tries            hash    by id, how often each has been tried
--     :due              zset    their ids, by when to try them
--     :deliveries       list    its latest tries
--   schedule:<name>   hash    a schedule's record, with its encrypted request
--   schedules         zset    their names, by when each next needs attention
--   once:<digest>     hash    an Idempotency-Key: the id that it made, and its body's fingerprint
--   worker:<name>     hash    a worker's record
--   workers           zset    every worker, by when it counts as offline
--   totals            hash    the counters behind /metrics, which outlive the jobs
--   link:<digest>     string  an unused sign-in link; it expires
--   session:<digest>  string  a signed-in browser; it expires
--   sweep             hash    when the last sweep ran, and until when leases are spared
--
-- Channels: "changes" carries the id of whatever changed, and "signal:<worker>" tells a worker
-- to renew now and so hear of a cancel, a pause, a decision or a viewer. While somebody watches a job,
-- "frames:<id>" carries its screen and "input:<id>" a person's input. Neither is stored.
--
-- Each script is one transition, safe to run twice. It is the body of a function that follows
-- this file, outbox.lua, keys.lua, queues.lua, batches.lua and lifecycle.lua, and takes its arguments as `args`.

local args = cjson.decode(ARGV[1])
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local RANKS_PER_PRIORITY = 1e12
local STATUSES = { 'queued', 'running', 'needs_input', 'completed', 'failed', 'cancelled' }
local FINAL = { completed = true, failed = true, cancelled = true }

local function key(...) return 'deskq:' .. table.concat({ ... }, ':') end

local function read(name)
  local flat = redis.call('HGETALL', name)
  if #flat == 0 then return nil end
  local fields = {}
  for i = 1, #flat, 2 do fields[flat[i]] = flat[i + 1] end
  return fields
end

-- Writes to a hash and to the table that was read from it. `false` removes a field.
local function write(name, record, fields)
  local flat = {}
  for field, value in pairs(fields) do
    record[field] = value or nil
    if value then
      flat[#flat + 1] = field
      flat[#flat + 1] = value
    else
      redis.call('HDEL', name, field)
    end
  end
  if #flat > 0 then redis.call('HSET', name, unpack(flat)) end
end

local function number(value) return tonumber(value) or 0 end

-- No script goes on to another job once it has handled this many bytes, however few jobs that is.
local HEAVY_BYTES, handled_bytes = 2000000, 0

local function weigh(...)
  for i = 1, select('#', ...) do handled_bytes = handled_bytes + #(select(i, ...) or '') end
end

local function is_heavy() return handled_bytes > HEAVY_BYTES end

local function due(index, moment, most)
  return redis.call('ZRANGEBYSCORE', key(index), '-inf', moment, 'LIMIT', 0, most)
end

local function newest(index)
  local before = args.cursor and '(' .. args.cursor or '+inf'
  return redis.call('ZREVRANGEBYSCORE', index, before, '-inf', 'LIMIT', 0, args.limit)
end

local function add_to_totals(amounts)
  for name, amount in pairs(amounts) do redis.call('HINCRBYFLOAT', key('totals'), name, amount) end
end

local function announce(id) redis.call('PUBLISH', key('changes'), id) end

local function signal(worker) announce('worker:' .. worker) end

-- `args.by` is the name of the caller's key.
local function audit(action, subject)
  if not args.by then return end
  redis.call('XADD', key('audit'), 'MAXLEN', '~', 100000, '*', 'by', args.by, 'action', action, 'subject', subject)
end

-- Redis does not roll back, so a script refuses before it writes. The message may quote a user,
-- and an error reply cannot carry control characters.
local function refuse(kind, message)
  error({ err = 'REFUSED ' .. kind .. ' <' .. message:gsub('%c', '?') .. '>' })
end

local format = redis.call('GET', key('format'))
if format and format ~= args.format then refuse('newer_format', format) end

-- The id that this Idempotency-Key already made, if any.
local function made_before()
  local earlier = args.once and read(key('once', args.once))
  if earlier and earlier.fingerprint ~= args.fingerprint then
    refuse('conflict', 'This Idempotency-Key was used before with another body.')
  end
  return earlier and earlier.id
end

local function remember_made(id)
  if args.once then
    redis.call('HSET', key('once', args.once), 'id', id, 'fingerprint', args.fingerprint)
  end
end

local function require_room(jobs)
  if redis.call('ZCARD', key('status', 'queued')) + jobs > args.max_queued then
    refuse('queue_full', 'The queue holds at most ' .. args.max_queued .. ' jobs. Try again later.')
  end
end

-- `ids` are separated by spaces.
local function require_files(ids)
  for id in (ids or ''):gmatch('%S+') do
    if redis.call('EXISTS', key('file', id)) == 0 then
      refuse('invalid', 'files: there is no file with the id ' .. id .. '.')
    end
  end
end

-- A file stays for as long as any record uses it, and then for its own time unless it is deleted.
local function use_files(ids, change, is_deleted)
  for id in (ids or ''):gmatch('%S+') do
    if redis.call('HINCRBY', key('file', id), 'users', change) > 0 then
      redis.call('ZREM', key('ended'), id)
    else
      local kept_from = is_deleted and 0 or redis.call('HGET', key('file', id), 'created_at')
      redis.call('ZADD', key('ended'), kept_from, id)
    end
  end
end

-- A file that only one record could name need not be kept for any time.
local function drop_blob(id)
  if id then redis.call('ZADD', key('ended'), 0, id) end
end
