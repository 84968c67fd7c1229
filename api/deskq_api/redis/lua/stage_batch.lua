-- Adds a chunk of jobs to a batch that nobody can see yet, and that expires unless committed.
if load_batch(args.id) then return end -- a delayed copy, which the commit has overtaken
local chunks = key('batch', args.id, 'staged')
if redis.call('LLEN', chunks) == args.offset then
  redis.call('RPUSH', chunks, unpack(args.jobs))
  redis.call('EXPIRE', chunks, 600)
end
