-- Assets from a game's own folder, for `tidewire dev`. The server sends no pictures or sounds, so those that the game
-- has read are looked at again, in turn.

local PERIOD_SECONDS = 0.25
local BUDGET_MS = 2

---@param primitives tidewire.Primitives
---@param scheduler table
---@param folder string
---@param onChange fun()
---@return fun(path: string): string? read
return function(primitives, scheduler, folder, onChange)
  ---@type string[], table<string, string>
  local paths, contents = {}, {}
  local turn = 0

  local function look()
    local startedAt, hasChanged = scheduler.now(), false
    for _ = 1, #paths do
      turn = turn % #paths + 1
      local path = paths[turn]
      -- Comparing the bytes is far quicker than hashing them.
      local bytes = primitives.ReadFile(folder .. "/" .. path) or ""
      hasChanged, contents[path] = hasChanged or bytes ~= contents[path], bytes
      if scheduler.now() > startedAt + BUDGET_MS then
        break
      end
    end
    scheduler:after(PERIOD_SECONDS, look)
    if hasChanged then
      onChange()
    end
  end
  look()

  return function(path)
    local bytes = not path:find("/%.") and primitives.ReadFile(folder .. "/" .. path) or nil
    if bytes and not contents[path] then
      paths[#paths + 1], contents[path] = path, bytes
    end
    return bytes
  end
end
