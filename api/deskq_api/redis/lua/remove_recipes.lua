-- One recipe, or some of those that have gone unused.
for _, id in ipairs(args.id and { args.id } or due('recipes', now - args.unused_ms, 100)) do
  drop_blob(redis.call('HGET', key('recipe', id), 'blob'))
  redis.call('DEL', key('recipe', id))
  redis.call('ZREM', key('recipes'), id)
end
