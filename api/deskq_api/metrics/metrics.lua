-- totals  hash  the counters behind /metrics, which outlive the jobs

function Metrics.add(amounts)
  for name, amount in pairs(amounts) do redis.call('HINCRBYFLOAT', key('totals'), name, amount) end
end

function reads.summarise()
  local function sizes(index, names)
    local found = {}
    for _, name in ipairs(names) do found[name] = redis.call('ZCARD', key(index, name)) end
    return found
  end

  return {
    counts = sizes('status', STATUSES),
    effects = sizes('effect', EFFECTS),
    errors = sizes('error', args.error_codes),
    retried = read(key('retried')) or {},
    totals = read(key('totals')) or {},
  }
end

-- For each plain queue with its lanes: the jobs that wait for a worker, how long the oldest has,
-- and the jobs that a paused batch holds back. The work grows with the queues and open batches,
-- not with the jobs.
function reads.measure_queues()
  local queues = {}

  local function entry(queue)
    local plain = Workers.plain_queue(queue)
    queues[plain] = queues[plain] or { depth = 0, held = 0, oldest_ms = 0 }
    return queues[plain]
  end

  -- Within each priority, the first by rank is the oldest.
  local function include(queue, ranked)
    local figures, from = entry(queue), 0
    figures.depth = figures.depth + redis.call('ZCARD', ranked)
    while true do
      local head = redis.call('ZRANGEBYSCORE', ranked, from, '+inf', 'WITHSCORES', 'LIMIT', 0, 1)
      if not head[1] then return end
      local waited = now - redis.call('HGET', key('job', head[1]), 'created_at')
      figures.oldest_ms = math.max(figures.oldest_ms, waited)
      from = (math.floor(head[2] / RANKS_PER_PRIORITY) + 1) * RANKS_PER_PRIORITY
    end
  end

  for _, queue in ipairs(redis.call('SMEMBERS', key('queues'))) do
    include(queue, key('ready', queue))
  end

  for _, id in ipairs(redis.call('SMEMBERS', key('open_batches'))) do
    local is_paused = redis.call('HEXISTS', key('batch', id), 'paused') == 1
    for _, queue in ipairs(redis.call('SMEMBERS', key('batch', id, 'queues'))) do
      local backlog = key('batch', id, 'backlog', queue)
      if is_paused then
        entry(queue).held = entry(queue).held + redis.call('ZCARD', backlog)
      else
        include(queue, backlog)
      end
    end
    -- These are in both a ready set and a backlog.
    for _, queue in pairs(read(key('batch', id, 'offered')) or {}) do
      entry(queue).depth = entry(queue).depth - 1
    end
  end

  return queues
end
