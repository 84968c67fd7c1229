-- profile:<name>  hash  a kept sign-in: the file that holds it, and which job saved it
-- profiles        set   their names

-- Only onto the version that the attempt started from, so that a stale save loses to a newer one.
function writes.save_profile()
  Attempts.held_job()
  local name = key('profile', args.fields.name)
  local profile = read(name) or {}
  if profile.blob == args.fields.blob then return end
  if profile.blob ~= args.started_from then return Files.drop(args.fields.blob) end
  Files.require(args.fields.blob)

  Files.drop(profile.blob)
  Files.use(args.fields.blob, 1)
  args.fields.saved_at, args.fields.saved_by = now, args.id
  write(name, profile, args.fields)
  redis.call('SADD', key('profiles'), args.fields.name)
end

function reads.list_profiles()
  local profiles = {}
  for i, name in ipairs(redis.call('SMEMBERS', key('profiles'))) do profiles[i] = read(key('profile', name)) end
  return profiles
end

function writes.remove_profile()
  Files.drop(redis.call('HGET', key('profile', args.name), 'blob'))
  redis.call('DEL', key('profile', args.name))
  redis.call('SREM', key('profiles'), args.name)
end
