-- Writes a step, before its action and again after it. `acts` says whether the step counts
-- as an action: true beforehand, and false afterwards if no input was sent after all.
local job = held_job()
if args.number > number(job.step_count) then
  if job.cancel_requested then refuse('cancel_requested', 'The job is being cancelled.') end
  redis.call('RPUSH', key('steps', job.id), args.step)
  update(job, { step_count = args.number, last_step_acts = 0 })
elseif args.number == number(job.step_count) then
  redis.call('LSET', key('steps', job.id), -1, args.step)
else
  return -- a delayed copy of a write that has been overtaken
end
local acts = args.acts and 1 or 0
update(job, {
  actions = number(job.actions) - number(job.last_step_acts) + acts,
  last_step_acts = acts,
  usage = args.usage,
})
extend_lease(job)
announce(job.id)
