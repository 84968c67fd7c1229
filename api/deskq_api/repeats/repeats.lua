-- A row's `mark` stands for its values, and tells that a file without keys has been entered before.
--
--   key:<key>   hash  the latest job under a key, and later how it ended; then it expires
--   held:<key>  hash  by batch, the position of a row that was left out because of that job
--   marked      hash  by mark, the first jobs of the latest few such rows, newest first

local MOST_TWINS = 5
local KEY_SECONDS = 400 * 24 * 3600
local KEPT_OF_A_JOB = 'status error_code effect is_there actions acted_before submitted_by finished_at'

-- The latest job under a key, or what the key has kept of it.
function Repeats.under_key(name)
  local entry = read(key('key', name))
  local job = entry and (entry.forgotten and entry or Jobs.read(entry.id))
  if job then job.key, job.digest = name, entry.digest end
  return job
end

function Repeats.give_key(job)
  redis.call('DEL', key('key', job.key))
  redis.call('HSET', key('key', job.key), 'id', job.id, 'digest', job.digest)
end

function Repeats.index_held_rows(job)
  local held = job.key and read(key('held', job.key))
  if not held or redis.call('HGET', key('key', job.key), 'id') ~= job.id then return end
  for batch_id, position in pairs(held) do Accounts.index_row(batch_id, position, job) end
end

-- Whether its work may be in the application, or may yet get there.
local function stands(job, include_acted)
  if not FINAL[job.status] then return true end
  local effect = Accounts.effect(job)
  local is_overridden = include_acted and effect == 'in_doubt' and job.status ~= 'completed' and not job.is_there
  return effect ~= 'none' and not is_overridden
end

local function marked(mark)
  local ids = {}
  for id in (mark and redis.call('HGET', key('marked'), mark) or ''):gmatch('%S+') do ids[#ids + 1] = id end
  return ids
end

function Repeats.note_mark(mark, id)
  local ids = { id }
  for _, other in ipairs(marked(mark)) do
    if other ~= id and #ids < MOST_TWINS then ids[#ids + 1] = other end
  end
  redis.call('HSET', key('marked'), mark, table.concat(ids, ' '))
end

-- Of the kept rows like this one, the latest job of the first that `counts`.
local function twin_of(row, rules, counts)
  for _, id in ipairs(rules.again and {} or marked(row.mark)) do
    local job = Jobs.latest_try(id)
    local batch = job and Batches.load(job.batch)
    local is_kept = batch and not batch.removed and Auth.reaches(rules.reach, rules.submitted_by, job)
    if is_kept and counts(job, batch) then return job end
  end
end

-- For a row with no key: the job of a later batch that has taken its work over.
function Repeats.successor_of(old)
  local sequence = old.mark and number(Batches.load(old.batch).sequence)
  return twin_of(old, {}, function(job, batch) return number(batch.sequence) > sequence and not batch.again and stands(job) end)
end

local function judge_without_key(row, rules)
  local twin = twin_of(row, rules, function(job)
    return (Jobs.has_acted(job) or not (FINAL[job.status] or job.cancel_requested)) and stands(job, rules.include_acted)
  end)
  if twin then return 'repeat', twin end
  return 'run', rules.include_acted and twin_of(row, rules, function(job) return job.effect == 'in_doubt' end) or nil
end

-- What would become of a new job or row, and because of which job: it would `run`, be `held`, be a
-- `repeat`, `correct` a row that has not started, or `move` one. `rules` is a batch, or like one.
function Repeats.judge(row, rules)
  if not row.key then return judge_without_key(row, rules) end
  -- A file may have been submitted before it had keys.
  local earlier = Repeats.under_key(row.key)
    or twin_of(row, rules, function(job) return not job.key and stands(job) end)
    or twin_of(row, rules, function(job) return not job.key end)
  if not earlier then return 'run' end
  -- Otherwise the new job's model would be told the steps of one that is out of reach.
  local reaches = Auth.reaches(rules.reach, rules.submitted_by, earlier)
  local has_not_started = earlier.status == 'queued' and not Jobs.has_acted(earlier)
  if rules.total and reaches and earlier.batch and has_not_started then
    local batch = Batches.load(earlier.batch)
    local is_older = number(batch.sequence) < (tonumber(rules.sequence) or math.huge)
    if is_older and earlier.key and earlier.digest ~= row.digest then return 'correct', earlier end
    if is_older and (batch.paused or rules.corrects) then return 'move', earlier end
  end
  local is_held = earlier.id ~= row.retry_of and stands(earlier, rules.include_acted and reaches)
  return is_held and 'held' or 'run', (is_held or reaches) and earlier or nil
end

-- The job that stands in the way of a new one with these fields, if any. Otherwise the key is taken.
function Repeats.take_key(fields, rules)
  if not (fields.key or rules.include_acted) then return nil end
  local verdict, earlier = Repeats.judge(fields, rules)
  if fields.key and earlier and not earlier.key then
    Jobs.update(earlier, { key = fields.key, digest = fields.digest })
    Repeats.give_key(earlier)
  end
  if verdict == 'held' then return earlier end
  if verdict == 'correct' or verdict == 'move' then
    Batches.give_row_up(Jobs.load(earlier.id), fields.id)
  elseif earlier and earlier.id ~= fields.retry_of and Jobs.has_acted(earlier) then
    fields.retry_of = fields.retry_of or earlier.id
    fields.acted_before = Accounts.effect(earlier) ~= 'none' and 1 or nil
    Accounts.drop_lookup(earlier) -- which could find the new job's work
  end
  if fields.key then Repeats.give_key(fields) end
end

-- For a job whose work has been found, after its key had gone to one that has done nothing.
function Repeats.take_key_back(job)
  local holder = job.key and Repeats.under_key(job.key)
  if not holder or holder.id == job.id then return end
  if holder.status == 'queued' and number(holder.actions) == 0 then
    Jobs.update(holder, { acted_before = false })
    if holder.batch then Batches.give_row_up(Jobs.with_spec(holder), job.id) else Jobs.cancel(holder) end
  end
  if not stands(holder) then Repeats.give_key(job) end
end

function Repeats.refuse_key(name, holder)
  if not name then refuse('conflict', 'A later batch has taken the row over, as ' .. holder.id .. '.') end
  local state = holder.status .. (FINAL[holder.status] and ' and ' .. Accounts.effect(holder):gsub('_', ' ') or '')
  refuse('conflict', 'The key ' .. name .. ' is held by ' .. holder.id .. ', which is ' .. state .. '.')
end

local function forget_mark(job)
  local others = {}
  for _, id in ipairs(marked(job.mark)) do others[#others + 1] = id ~= job.id and id or nil end
  write(key('marked'), {}, { [job.mark] = #others > 0 and table.concat(others, ' ') })
end

function Repeats.retire_key(name, entry, job)
  entry.forgotten = 1
  for field in KEPT_OF_A_JOB:gmatch('%S+') do entry[field] = job[field] end
  write(key('key', name), {}, entry)
  redis.call('EXPIRE', key('key', name), KEY_SECONDS)
end

-- When a job's record goes. No answer or output stays.
function Repeats.outlive(job)
  if job.mark then forget_mark(job) end
  local entry = job.key and read(key('key', job.key))
  if entry and entry.id == job.id then Repeats.retire_key(job.key, entry, job) end
end

-- Those of these rows that would not simply run.
function reads.judge_rows()
  local found = {}
  for _, row in ipairs(args.rows) do
    local verdict, job = Repeats.judge(row, args.rules)
    if verdict ~= 'run' then
      found[#found + 1] = {
        position = row.position,
        verdict = verdict,
        job = job.id,
        batch = Auth.reaches(args.rules.reach, args.rules.submitted_by, job) and job.batch or nil,
        status = job.status,
        effect = FINAL[job.status] and Accounts.effect(job) or nil,
        changed = job.digest ~= nil and row.digest ~= nil and job.digest ~= row.digest,
      }
    end
  end
  return found
end
