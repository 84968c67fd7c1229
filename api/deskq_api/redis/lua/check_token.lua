local job = read(key('job', args.id)) or {}
local holds = job.token == args.token and number(job.attempt) == args.attempt
local is_late = job['late_token:' .. args.attempt] == args.token
if not (holds or (is_late and now < job['left_at:' .. args.attempt] + args.late_ms)) then
  refuse('lease_lost', 'The token is not this attempt\'s, or its time is over.')
end
return number(job.step_count)
