-- What has been kept long enough. A file is forgotten at once, so that no new job can name it
-- while its bytes are being removed.
local old = due('ended', now - args.keep_ms, 200)
for _, id in ipairs(old) do redis.call('DEL', key('file', id)) end
return old
