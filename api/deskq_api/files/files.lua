-- file:<id>   hash  a blob: when it came, how many records use it, and whose quota it counts towards
-- file_bytes  hash  by a key's name, the size of its files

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

local function refund(id)
  local file = read(key('file', id))
  if not (file and file.owner) then return end
  if redis.call('HINCRBY', key('file_bytes'), file.owner, '-' .. file.size) <= 0 then
    redis.call('HDEL', key('file_bytes'), file.owner)
  end
  redis.call('HDEL', key('file', id), 'owner', 'size')
end

function Files.forget(id)
  refund(id)
  redis.call('DEL', key('file', id))
end

function writes.refund_file() refund(args.id) end

function adds.register_file()
  if args.by and redis.call('HEXISTS', key('file', args.id), 'owner') == 0 then
    if number(redis.call('HGET', key('file_bytes'), args.by)) + args.size > args.quota then
      refuse('over_quota', 'The files of the key ' .. args.by .. ' would take over ' .. args.quota_in_words
        .. '. Wait until old ones are removed, or raise DESKQ_FILE_QUOTA.')
    end
    redis.call('HINCRBY', key('file_bytes'), args.by, args.size)
    redis.call('HSET', key('file', args.id), 'owner', args.by, 'size', args.size)
  end
  if redis.call('HSETNX', key('file', args.id), 'created_at', now) == 1 then
    redis.call('ZADD', key('ended'), now, args.id)
  end
end
