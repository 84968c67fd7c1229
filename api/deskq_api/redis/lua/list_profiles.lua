local profiles = {}
for i, name in ipairs(redis.call('SMEMBERS', key('profiles'))) do profiles[i] = read(key('profile', name)) end
return profiles
