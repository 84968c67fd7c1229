-- One recipe, or the thousand that were used last.
local recipes = {}
for _, id in ipairs(args.id and { args.id } or redis.call('ZREVRANGE', key('recipes'), 0, 999)) do
  recipes[#recipes + 1] = read(key('recipe', id))
end
return recipes
