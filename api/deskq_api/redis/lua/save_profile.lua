-- Only onto the version that the attempt started from, so that a stale save loses to a newer one.
held_job()
local name = key('profile', args.fields.name)
local profile = read(name) or {}
if profile.blob == args.fields.blob then return end
if profile.blob ~= args.started_from then return drop_blob(args.fields.blob) end
require_files(args.fields.blob)

drop_blob(profile.blob)
use_files(args.fields.blob, 1)
args.fields.saved_at, args.fields.saved_by = now, args.id
write(name, profile, args.fields)
redis.call('SADD', key('profiles'), args.fields.name)
