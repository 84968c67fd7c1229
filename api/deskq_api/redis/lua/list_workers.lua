local workers = {}
local flat = redis.call('ZRANGE', key('workers'), 0, -1, 'WITHSCORES')
for i = 1, #flat, 2 do
  local worker = read(key('worker', flat[i]))
  worker.alive = tonumber(flat[i + 1]) > now
  workers[#workers + 1] = worker
end
return workers
