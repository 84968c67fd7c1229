local recipe = read(key('recipe', args.id))
if recipe then
  write(key('recipe', args.id), recipe, { used_at = now, uses = number(recipe.uses) + args.rows })
  redis.call('ZADD', key('recipes'), now, args.id)
end
return recipe
