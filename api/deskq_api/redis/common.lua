-- Each domain's Lua file follows this one, and opens with a map of its keys. Every key starts with
-- "deskq:", and times are milliseconds on Redis's clock.
--
--   format   string   the version of the layout; a program that reads another stops
--   changes  channel  the id of whatever has changed
--   restoring  string  while a backup is being restored, when nothing else may run
--
-- A transition takes its arguments as `args`, and is safe to run twice. Those in `reads` are
-- answered even while Redis refuses writes. A full Redis refuses those in `adds` but not those in
-- `writes`, since work under way must still be able to end and be removed.
local reads, writes, adds = {}, {}, {}
-- What the domains offer each other.
local Accounts, Attempts, Auth, Batches, Chains, Files, Jobs = {}, {}, {}, {}, {}, {}, {}
local Journal, Live, Locks, Metrics, Recipes, Repeats, Webhooks, Workers = {}, {}, {}, {}, {}, {}, {}, {}

local args = cjson.decode(ARGV[1])
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local RANKS_PER_PRIORITY = 1e12
local STATUSES = { 'queued', 'running', 'needs_input', 'completed', 'failed', 'cancelled' }
local FINAL = { completed = true, failed = true, cancelled = true }
local EFFECTS = { 'none', 'claimed', 'confirmed', 'in_doubt' }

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

local function newest(index, most)
  local before = args.cursor and '(' .. args.cursor or '+inf'
  return redis.call('ZREVRANGEBYSCORE', index, before, '-inf', 'LIMIT', 0, most)
end

local function announce(id) redis.call('PUBLISH', key('changes'), id) end

-- Redis does not roll back, so a script refuses before it writes. The message may quote a user,
-- and an error reply cannot carry control characters.
local function refuse(kind, message)
  error({ err = 'REFUSED ' .. kind .. ' <' .. message:gsub('%c', '?') .. '>' })
end

local format = redis.call('GET', key('format'))
if format and format ~= args.format then refuse('newer_format', format) end
if not args.is_restoring and redis.call('EXISTS', key('restoring')) == 1 then
  refuse('unavailable', 'A backup is being restored. If that was interrupted, run `deskq restore` again.')
end
