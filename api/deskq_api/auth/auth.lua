-- api_keys          hash    by the digest of each key, its record as JSON
-- api_key_names     hash    by name, the digest of each key
-- audit             stream  who cancelled, retried, took over or changed what
-- keyring           string  every secret key so far, stretched, and encrypted with the current one
-- link:<digest>     string  an unused sign-in link; it expires
-- session:<digest>  string  a signed-in browser; it expires

-- `args.by` is the name of the caller's key.
function Auth.audit(action, subject)
  if not args.by then return end
  redis.call('XADD', key('audit'), 'MAXLEN', '~', 100000, '*', 'by', args.by, 'action', action, 'subject', subject)
end

local function holds(list, wanted)
  for _, each in ipairs(list) do
    if each == wanted then return true end
  end
end

-- Whether the key named `by` sees a job, as `KeyScope` decides it. `reach` is its limits, if any.
function Auth.reaches(reach, by, job)
  if not reach then return true end
  local spec = Jobs.spec_of(job.id)
  if not spec then return job.submitted_by == by end
  local limits, place = cjson.decode(reach), cjson.decode(spec)
  if place.profile and not holds(limits.profiles, place.profile) then return false end
  if limits.pools == cjson.null then return true end
  return holds(limits.pools, place.pool) and (not place.on_worker or job.submitted_by == by)
end

-- Asked again after a lost reply, it replaces the key that nobody has seen.
function writes.add_api_key()
  local record = cjson.decode(args.record)
  local digest = redis.call('HGET', key('api_key_names'), record.name)
  if digest == args.digest then return redis.call('HGET', key('api_keys'), digest) end
  if digest then
    if cjson.decode(redis.call('HGET', key('api_keys'), digest)).once ~= args.once then
      refuse('conflict', 'There is a key named ' .. record.name .. ' already.')
    end
    redis.call('HDEL', key('api_keys'), digest)
    announce('access')
  end
  -- The request stays text, as cjson would make an object of an empty list.
  local stored = cjson.encode({ request = args.record, once = args.once, created_at = now })
  redis.call('HSET', key('api_keys'), args.digest, stored)
  redis.call('HSET', key('api_key_names'), record.name, args.digest)
  Auth.audit('key.add', record.name)
  return stored
end

function writes.swap_keyring()
  if (redis.call('GET', key('keyring')) or nil) ~= args.was then return false end
  if args.ring then redis.call('SET', key('keyring'), args.ring) else redis.call('DEL', key('keyring')) end
  return true
end

function writes.remove_api_key()
  local digest = redis.call('HGET', key('api_key_names'), args.name)
  if not digest then return end
  redis.call('HDEL', key('api_keys'), digest)
  redis.call('HDEL', key('api_key_names'), args.name)
  Auth.audit('key.remove', args.name)
  announce('access')
  -- Their leases are left to run out, since until then they may still be acting.
  for _, name in ipairs(redis.call('ZRANGE', key('workers'), 0, -1)) do
    if redis.call('HGET', key('worker', name), 'key') == args.name then
      redis.call('HDEL', key('worker', name), 'key', 'owes_sign_off')
      redis.call('ZADD', key('workers'), 'LT', now, name)
      Workers.signal(name)
    end
  end
end
