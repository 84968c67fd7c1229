-- A job's steps after the one numbered `after`, up to `last` or for as long as they are not heavy.
local steps = {}
for index = args.after, args.last - 1 do
  local step = redis.call('LINDEX', key('steps', args.id), index)
  if not step then break end
  steps[#steps + 1] = step
  weigh(step)
  if is_heavy() then break end
end
return steps
