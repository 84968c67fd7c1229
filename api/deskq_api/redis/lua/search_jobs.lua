-- Looks through a chunk of a list of jobs, as list_jobs.lua orders it. Gives those that hold one of
-- the `needles` and lie within the times, and where to go on.
local CHUNK = 1500
local batch = args.batch and find_batch(args.batch)
local ids, cursors = {}, {}

if batch and not args.only then
  for position = number(args.cursor) + 1, math.min(number(args.cursor) + CHUNK, number(batch.unpacked)) do
    ids[#ids + 1], cursors[#ids + 1] = first_job_id(batch, position), position
  end
elseif batch then
  local index = key('batch', batch.id, (args.only:gsub('^status:', '')))
  ids = redis.call('ZRANGEBYSCORE', index, number(args.cursor) + 1, '+inf', 'LIMIT', 0, CHUNK)
else
  local before = args.cursor and '(' .. args.cursor or '+inf'
  ids = redis.call('ZREVRANGEBYSCORE', key(args.only or 'jobs'), before, '-inf', 'LIMIT', 0, CHUNK)
end
if #ids == 0 then return { jobs = {} } end

local function cursor_at(i)
  return cursors[i] or redis.call('HGET', key('job', ids[i]), batch and 'position' or 'sequence')
end

-- The task and the row come last in a spec.
local function has_needle(spec)
  local text = spec:sub(spec:find('"task":', 1, true) or 1):lower()
  for _, needle in ipairs(args.needles) do
    if text:find(needle, 1, true) then return true end
  end
end

local function is_in_time(created_at)
  return number(created_at) >= (args.since or 0) and number(created_at) < (args.before or math.huge)
end

local jobs, searched_bytes = {}, 0
for i, id in ipairs(ids) do
  local spec = redis.call('GET', 'deskq:spec:' .. id)
  local is_timed = spec and (args.since or args.before)
  spec = spec or redis.call('HGET', key('batch', batch.id, 'already'), cursors[i])
  if has_needle(spec) and (not is_timed or is_in_time(redis.call('HGET', key('job', id), 'created_at'))) then
    jobs[#jobs + 1] = cursors[i] and load_row(batch, cursors[i]) or load_job(id)
  end
  searched_bytes = searched_bytes + #spec
  if #jobs == args.limit or is_heavy() or searched_bytes > HEAVY_BYTES then
    return { jobs = jobs, cursor = cursor_at(i) }
  end
end
return { jobs = jobs, cursor = cursor_at(#ids) }
