-- Plays the steps of hosts.ts in the engine library, on stock Lua.

package.path = arg[1] .. "/?.lua"
local plan, Tidewire = require("plan"), require("Tidewire")

local function say(text)
  io.write(text, "\0")
end

function _G.print(...)
  local parts = { n = select("#", ...), ... }
  for index = 1, parts.n do
    parts[index] = tostring(parts[index])
  end
  say(table.concat(parts, "\t"))
end

Tidewire.StartDS({
  Log = function(_, text)
    say(text)
  end,
})
DS.Network:Attach({
  UID = 1,
  S2C_RspMessageWithBytes = function(_, _, _, errorCode)
    say(errorCode)
  end,
  S2C_NtfMessageWithBytes = function() end,
})
Tidewire.UseScripts(function(name)
  return plan.modules[name] or nil, "server/" .. name .. ".lua"
end)

local now = 0
Tidewire.Tick(now)
require("game")

for _, step in ipairs(plan.steps) do
  if type(step) == "string" then
    Async(assert((rawget(_G, "loadstring") or load)(step)))
  elseif type(step) == "number" then
    for _ = 1, math.floor(step * 100 + 0.5) do
      now = now + 10
      Tidewire.Tick(now)
    end
  elseif step[1] == "ask" then
    DS.Network:ReceiveMessage(1, MessageEnum.E_ASK, 1, "")
  else
    for name, code in pairs(step) do
      plan.modules[name] = code
    end
    local reloaded, problem = Tidewire.Reload()
    if not reloaded then
      say("refused: " .. problem)
    end
  end
end

-- Closing the state would run the finalizers of all that the game still holds.
os.exit(0)
