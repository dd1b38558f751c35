-- Extend the claims in KEYS that still belong to their tickets. ARGV: the lease, then a ticket for each key.
for index, key in ipairs(KEYS) do
  if redis.call('GET', key) == ARGV[index + 1] then
    redis.call('PEXPIRE', key, ARGV[1])
  end
end
