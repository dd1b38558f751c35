-- Read steps or batches, each with its webhook. One that is missing or another owner's reads as false.

local function read(id)
  local found = fields(record(id), 'format', 'owner', 'status', 'env', 'task_id', 'episode_id', 'metadata', 'result',
    'code', 'message', 'accepted', 'started', 'finished', 'webhook', 'size', 'remaining')
  if not found.owner or args.owner and found.owner ~= args.owner then
    return false
  end
  found.id = id
  found.action = args.with_action and call('HGET', record(id), 'action')
  found.webhook = found.webhook and fields(record('hook_' .. id), 'url', 'status', 'token', 'message')
  if found.size then
    found.steps = {}
    each_step(id, function(step)
      found.steps[#found.steps + 1] = read(step)
    end)
  end
  return found
end

local found = {}
for index, id in ipairs(args.ids) do
  found[index] = read(id)
end
return cjson.encode(found)
