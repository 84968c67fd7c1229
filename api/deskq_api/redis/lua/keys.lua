-- Keys, each of which names a piece of work.
--
-- A key points to its latest job, and whether it is held is read from that job.

local KEY_SECONDS = 400 * 24 * 3600
local KEPT_OF_A_JOB = 'status error_code ending actions acted_before batch usage created_at started_at finished_at'

local function has_acted(job) return number(job.actions) > 0 or job.acted_before ~= nil end

-- The latest job under a key, or what the key has kept of it.
local function job_under(name)
  local entry = read(key('key', name))
  local job = entry and (entry.forgotten and entry or read(key('job', entry.id)))
  if job then job.digest = entry.digest end
  return job
end

local function holds_key(job, include_acted)
  if not FINAL[job.status] or job.status == 'completed' then return true end
  return has_acted(job) and not include_acted
end

-- The job that stands in the way of a new one with these fields, if any. Otherwise the key is taken.
local function take_key(fields, include_acted)
  if not fields.key then return nil end
  local earlier = job_under(fields.key)
  if earlier and earlier.id ~= fields.retry_of and holds_key(earlier, include_acted) then
    return earlier
  end
  if earlier then redis.call('DEL', key('key', fields.key)) end
  if earlier and has_acted(earlier) then
    fields.acted_before, fields.retry_of = 1, fields.retry_of or earlier.id
  end
  redis.call('HSET', key('key', fields.key), 'id', fields.id, 'digest', fields.digest)
end

local function refuse_key(name, holder)
  local state = holder.status .. (holds_key(holder, true) and '' or ' after acting')
  refuse('conflict', 'The key ' .. name .. ' is held by ' .. holder.id .. ', which is ' .. state .. '.')
end

-- When a job's record goes. Of one that a user has deleted, no answer or output stays.
local function outlive(job)
  local entry = job.key and read(key('key', job.key))
  if not entry or entry.id ~= job.id then return end
  local kept = { forgotten = 1 }
  for name in KEPT_OF_A_JOB:gmatch('%S+') do kept[name] = job[name] end
  if job.deleted then
    local failure = job.error_code and { code = job.error_code, message = 'The job has been deleted.' }
    kept.ending = failure and cjson.encode({ error = failure })
  end
  write(key('key', job.key), entry, kept)
  redis.call('EXPIRE', key('key', job.key), KEY_SECONDS)
end
