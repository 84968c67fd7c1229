-- A lease that has run out can still be renewed until the sweep reaps it.
local job = held_job()
extend_lease(job)
if job.held_up ~= args.held_up then update(job, { held_up = args.held_up or false }) end
return {
  cancel_requested = job.cancel_requested ~= nil,
  decision = job.decision,
  is_watched = redis.call('PUBSUB', 'NUMSUB', key('frames', job.id))[2] > 0,
  taken_over = job.taken_over ~= nil,
  control = controller(job),
  seconds_to_decide = job.decide_by and (job.decide_by - now) / 1000,
}
