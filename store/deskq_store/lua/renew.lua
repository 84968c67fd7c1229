-- A lease that has run out can still be renewed until the sweep reaps it.
local job = held_job()
extend_lease(job)
return {
  cancel_requested = job.cancel_requested ~= nil,
  decision = job.decision,
  seconds_to_decide = job.decide_by and (job.decide_by - now) / 1000,
}
