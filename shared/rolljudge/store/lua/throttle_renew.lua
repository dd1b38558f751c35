-- Extend the leases of calls that are still in flight. ARGV: the prefix, the lease, then the tickets.
local lease = tonumber(ARGV[2])
for index = 3, #ARGV do
  redis.call('ZADD', flying, 'XX', now + lease, ARGV[index])
end
redis.call('EXPIRE', flying, math.ceil(lease))

-- A probe may hang for longer than the outage is otherwise remembered.
if number(health, 'level') > 0 then
  for _, key in ipairs({health, trouble}) do
    if redis.call('TTL', key) < 60 then
      redis.call('EXPIRE', key, 60)
    end
  end
end
