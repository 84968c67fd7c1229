-- Writes a step, before its action and again after it. `acts` says whether the step counts
-- as an action: true beforehand, and false afterwards if no input was sent after all.
-- With `pending`, it is written once more before those, as the step that waits for a person.
local job = held_job()
extend_lease(job)
local is_new, acts = args.number > number(job.step_count), args.acts and 1 or 0
local has_outcome = args.number <= number(job.steps_measured)
local is_behind = args.pending or (has_outcome and not args.measures)
if args.number < number(job.step_count) or (is_behind and not is_new) then
  return -- a delayed copy of a write that has been overtaken
end
if job.cancel_requested and (is_new or acts > number(job.last_step_acts)) then
  refuse('cancel_requested', 'The job is being cancelled.')
end
local bytes = number(job.step_bytes) + #args.step
if bytes > args.most_bytes or args.number > number(job.step_count) + 1 or args.number < 1 then
  refuse('forbidden', 'The step is out of turn, or the job\'s steps take too much room.')
end

if is_new then
  redis.call('RPUSH', key('steps', job.id), args.step)
  job.last_step_acts = 0
else
  redis.call('LSET', key('steps', job.id), -1, args.step)
end
local is_newly_measured = args.measures and not has_outcome
if is_newly_measured then add_to_totals(args.measures) end
update(job, {
  step_count = args.number,
  step_bytes = bytes,
  steps_measured = is_newly_measured and args.number or nil,
  actions = number(job.actions) - number(job.last_step_acts) + acts,
  last_step_acts = acts,
})
note_usage(job, args.usage)
if args.pending then
  update(job, { pending = args.pending, decide_by = now + cjson.decode(args.pending).seconds * 1000, decision = false })
  move(job, 'needs_input')
  if is_with_person(job) then update(job, { taken_over = 1 }) end
  make_way_for_person(job)
else
  announce(job.id)
end
