-- One, those that need attention by a given time, or all. None has its request, which is large.
local FIELDS = { 'name', 'id', 'cron', 'timezone', 'title', 'paused', 'next_at', 'firing', 'last_at', 'last_run', 'problem', 'skipped', 'created_at' }
local names = args.name and { args.name } or due('schedules', args.due_by or '+inf', -1)
local schedules = {}
for i, name in ipairs(names) do
  local values = redis.call('HMGET', key('schedule', name), unpack(FIELDS))
  if not values[1] then refuse('not_found', 'There is no schedule named ' .. name .. '.') end
  schedules[i] = {}
  for place, field in ipairs(FIELDS) do schedules[i][field] = values[place] or nil end
end
return schedules
