local function sizes(index, names)
  local found = {}
  for _, name in ipairs(names) do found[name] = redis.call('ZCARD', key(index, name)) end
  return found
end

return {
  counts = sizes('status', STATUSES),
  errors = sizes('error', args.error_codes),
  retried = read(key('retried')) or {},
  totals = read(key('totals')) or {},
}
