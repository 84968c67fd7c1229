-- Only onto the version that it was made from, so that no worker's lesson undoes another's.
local recipe = read(key('recipe', args.id)) or {}
if recipe.blob == args.fields.blob then return true end
if args.fields.version ~= number(recipe.version) + 1 then return false end
require_files(args.fields.blob)

drop_blob(recipe.blob)
use_files(args.fields.blob, 1)
args.fields.id, args.fields.used_at = args.id, now
write(key('recipe', args.id), recipe, args.fields)
redis.call('ZADD', key('recipes'), now, args.id)
local batch = load_batch(args.batch)
if batch then update_batch(batch, { replay_problem = args.problem or false }) end
return true
