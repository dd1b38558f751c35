-- Pause a queue. A short back-off must not cut a longer pause short.
local prefix, queue, ms, reason = ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4]
local key = prefix .. 'pause:' .. queue
if redis.call('PTTL', key) < ms then
  redis.call('SET', key, reason, 'PX', ms)
end
if ARGV[5] == '1' then
  redis.call('SET', prefix .. 'trouble:' .. queue, reason, 'PX', ms + 60000)
end
