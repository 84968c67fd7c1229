-- A lease that has run out can still be renewed until the sweep reaps it.
local job = held_job()
extend_lease(job)
return { cancel_requested = job.cancel_requested ~= nil }
