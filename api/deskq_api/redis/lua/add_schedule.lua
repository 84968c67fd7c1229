local schedule = args.schedule
local earlier = read(key('schedule', schedule.name))
if earlier and earlier.id == schedule.id then return end
if earlier then refuse('conflict', 'There is a schedule named ' .. schedule.name .. ' already.') end
if redis.call('ZCARD', key('schedules')) >= args.most then
  refuse('conflict', 'There can be at most ' .. args.most .. ' schedules.')
end
require_files(schedule.files)

use_files(schedule.files, 1)
schedule.created_at = now
write(key('schedule', schedule.name), {}, schedule)
redis.call('ZADD', key('schedules'), schedule.next_at, schedule.name)
audit('schedule.add', schedule.name)
