-- What has been kept long enough, a chunk at a time.
local CHUNK = 200

-- A batch is hidden, then its jobs are marked as old, and then its own keys go.
local function retire(batch)
  redis.call('ZREM', key('batches'), batch.id)
  local first = number(batch.removed) + 1
  local last = math.min(first + CHUNK - 1, number(batch.total))
  for position = first, last do
    local id = first_job_id(batch, position)
    while id do
      redis.call('ZADD', key('ended'), 0, id)
      if batch.deleted then mark_deleted(id) end
      id = redis.call('HGET', key('job', id), 'retried_by')
    end
  end
  if last < number(batch.total) then return update_batch(batch, { removed = last }) end
  for name in pairs(read(key('batch', batch.id, 'tallies')) or {}) do
    if name:find('^error:') then redis.call('UNLINK', key('batch', batch.id, name)) end
  end
  for _, part in ipairs({ 'queues', 'results', 'tallies', 'already', 'shared', unpack(STATUSES) }) do
    redis.call('UNLINK', key('batch', batch.id, part))
  end
  if batch.once then redis.call('DEL', key('once', batch.once)) end
  use_files(redis.call('GETDEL', key('batch', batch.id, 'files')), -1, batch.deleted)
  redis.call('DEL', key('batch', batch.id))
  redis.call('ZREM', key('ended_batches'), batch.id)
end

for _, id in ipairs(due('ended_batches', now - args.keep_ms, 1)) do retire(load_batch(id)) end

-- A file is forgotten at once, so that no new job can name it while its bytes are being removed.
local old = due('ended', now - args.keep_ms, CHUNK)
for _, id in ipairs(old) do redis.call('DEL', key('file', id)) end
return old
