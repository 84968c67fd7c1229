-- file:<id>  hash  a blob: when it came, and how many records use it

-- `ids` are separated by spaces.
function Files.require(ids)
  for id in (ids or ''):gmatch('%S+') do
    if redis.call('EXISTS', key('file', id)) == 0 then
      refuse('invalid_request', 'files: there is no file with the id ' .. id .. '.')
    end
  end
end

-- A file stays for as long as any record uses it, and then for its own time unless it is deleted.
function Files.use(ids, change, is_deleted)
  for id in (ids or ''):gmatch('%S+') do
    if redis.call('HINCRBY', key('file', id), 'users', change) > 0 then
      redis.call('ZREM', key('ended'), id)
    else
      local kept_from = is_deleted and 0 or redis.call('HGET', key('file', id), 'created_at')
      redis.call('ZADD', key('ended'), kept_from, id)
    end
  end
end

-- A file that only one record could name need not be kept for any time.
function Files.drop(id)
  if id then redis.call('ZADD', key('ended'), 0, id) end
end

function adds.register_file()
  if redis.call('HSETNX', key('file', args.id), 'created_at', now) == 1 then
    redis.call('ZADD', key('ended'), now, args.id)
  end
end
