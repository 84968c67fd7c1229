-- recipe:<id>  hash  a recipe's version, its steps in words, and the file that holds it
-- recipes      zset  every recipe, by when it was last used
-- batch:<id>:recipes  set  those that have learned from its rows

local function remove(id)
  Files.drop(redis.call('HGET', key('recipe', id), 'blob'))
  redis.call('DEL', key('recipe', id))
  redis.call('ZREM', key('recipes'), id)
end

-- A recipe holds the values of the rows that it has learned from.
function Recipes.remove_those_of(batch_id)
  for _, id in ipairs(redis.call('SMEMBERS', key('batch', batch_id, 'recipes'))) do
    -- It may have been removed since, and learned anew from others.
    if redis.call('HEXISTS', key('recipe', id), 'from:' .. batch_id) == 1 then remove(id) end
  end
end

function writes.use_recipe()
  local recipe = read(key('recipe', args.id))
  if recipe then
    write(key('recipe', args.id), recipe, { used_at = now, uses = number(recipe.uses) + args.rows })
    redis.call('ZADD', key('recipes'), now, args.id)
  end
  return recipe
end

-- Only onto the version that it was made from, so that no worker's lesson undoes another's.
function writes.save_recipe()
  local recipe = read(key('recipe', args.id)) or {}
  if recipe.blob == args.fields.blob then return true end
  if args.fields.version ~= number(recipe.version) + 1 then return false end
  Files.require(args.fields.blob)

  Files.drop(recipe.blob)
  Files.use(args.fields.blob, 1)
  args.fields.id, args.fields.used_at = args.id, now
  write(key('recipe', args.id), recipe, args.fields)
  redis.call('ZADD', key('recipes'), now, args.id)
  local batch = Batches.load(args.batch)
  if batch and not batch.removed then
    Batches.update(batch, { replay_problem = args.problem or false })
    write(key('recipe', args.id), recipe, { ['from:' .. batch.id] = 1 })
    redis.call('SADD', key('batch', batch.id, 'recipes'), args.id)
  end
  return true
end

-- One recipe, or the thousand that were used last.
function reads.list_recipes()
  local recipes = {}
  for _, id in ipairs(args.id and { args.id } or redis.call('ZREVRANGE', key('recipes'), 0, 999)) do
    recipes[#recipes + 1] = read(key('recipe', id))
  end
  return recipes
end

-- One recipe, or some of those that have gone unused.
function writes.remove_recipes()
  for _, id in ipairs(args.id and { args.id } or due('recipes', now - args.unused_ms, 100)) do remove(id) end
end
