-- One batch, or a page of them with the newest first.

local PACE_WINDOW = 50

-- From its latest endings up to now, so that it falls when the work stalls.
local function with_pace(batch)
  if batch.finished_at or batch.paused then return batch end
  local latest = redis.call('LRANGE', key('batch', batch.id, 'results'), -PACE_WINDOW, -1)
  for i, id in ipairs(latest) do
    local ended_at = redis.call('HGET', key('job', id), 'finished_at')
    if ended_at then
      if #latest - i >= 2 then
        batch.jobs_per_minute = tostring((#latest - i) * 60000 / math.max(now - ended_at, 1))
      end
      break
    end
  end
  return batch
end

if args.id then return { with_pace(describe(find_batch(args.id))) } end
local batches = {}
for i, id in ipairs(newest(key('batches'))) do batches[i] = describe(load_batch(id)) end
return batches
