-- Gives a person control, which lasts for as long as hold_control.lua is called.
local job = find_job(args.id)
if not job.token then refuse('conflict', 'The job is ' .. job.status .. ', so it has no desktop.') end
if job.cancel_requested then refuse('conflict', 'The job is being cancelled.') end
if controller(job) == args.control then return job end
if controller(job) then refuse('conflict', 'Someone else has control of this desktop.') end

audit('job.takeover', job.id)
update(job, { taken_over = 1, control = args.control, control_until = now + args.hold_ms })
make_way_for_person(job)
signal(job.worker)
announce(job.id)
return job
