-- One batch, or a page of them with the newest first.
if args.id then return { describe(find_batch(args.id)) } end
local batches = {}
for i, id in ipairs(newest(key('batches'))) do batches[i] = describe(load_batch(id)) end
return batches
