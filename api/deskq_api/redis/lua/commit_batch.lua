-- The one small write that accepts a batch.
local batch, chunks = args.batch, key('batch', args.batch.id, 'staged')
if load_batch(batch.id) then return batch.id end

local is_whole = staged(batch) == batch.total
redis.call('EXPIRE', chunks, 2) -- so that a refused batch frees its memory
local earlier = made_before()
if earlier then return earlier end
if not is_whole then refuse('unavailable', 'Redis lost a part of the batch.') end
require_room(batch.total)
require_files(args.files)

redis.call('PERSIST', chunks)
batch.once, batch.created_at = args.once, now
batch.sequence = redis.call('INCRBY', key('sequence'), batch.total) - batch.total
update_batch({ id = batch.id }, batch)
if args.shared then write(key('batch', batch.id, 'shared'), {}, args.shared) end
use_files(args.files, 1)
redis.call('SET', key('batch', batch.id, 'files'), args.files)
redis.call('SADD', key('batch', batch.id, 'queues'), unpack(args.queues))
redis.call('ZADD', key('batches'), batch.sequence, batch.id)
redis.call('SADD', key('busy_batches'), batch.id)
remember_made(batch.id)
return batch.id
