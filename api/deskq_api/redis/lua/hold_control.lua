-- Prolongs a person's control, or with no time to hold it ends it. Says if it was still theirs.
local job = read(key('job', args.id))
if not job or job.control ~= args.control then return false end
local was_live = controller(job)
update(job, { control_until = now + args.hold_ms })
if is_with_person(job) then
  local seconds = cjson.decode(job.pending).seconds
  update(job, { decide_by = now + args.hold_ms + seconds * 1000 })
end
if args.hold_ms == 0 then update(job, { control = false }) end
if controller(job) ~= was_live then signal(job.worker) end
return true
