-- An engine with modules, files and a loop of its own, which has the native client as a guest. It runs in piped-host.lua.
-- Arguments: the client's options as Lua, and the names of the primitives that it gives, or "all".

local host, optionsText, given = ...

local options = assert((rawget(_G, "loadstring") or load)("return " .. optionsText))()
local primitives = {}
for name, primitive in pairs(host.primitives) do
  primitives[name] = (given == "all" or given:find(name)) and primitive or nil
end

package.loaded.main = "the engine's main"
function package.preload.physics()
  return { gravity = 10 }
end
_G.Engine = { frames = 0 }
function _G.Update()
  error("the client has called the engine's Update")
end
setmetatable(_G, {
  __index = function(_, name)
    error("the engine has no global " .. name)
  end,
})

---Each global, and each field of Lua's libraries.
local function listGlobals()
  local values = { metatable = getmetatable(_G) }
  for name, value in next, _G do
    values[name] = value
    for key, field in next, name ~= "Engine" and name ~= "_G" and type(value) == "table" and value or {} do
      values[name .. "." .. tostring(key)] = field
    end
  end
  values.searchers = #(package.searchers or rawget(package, "loaders"))
  return values
end

local before = listGlobals()

---Runs the client in a coroutine, as LÖVE runs its loop, and starts it afresh in the same state when it asks.
local play = coroutine.wrap(function()
  repeat
    local client = dofile(options.Package .. "/tidewire/client.lua")(primitives, options)
    repeat
      coroutine.yield("frame")
      _G.Engine.frames = _G.Engine.frames + 1
      options.Carried = client.Pump()
      client.Update()
    until options.Carried
  until type(options.Carried) == "number"
  return "ended"
end)
for step in play do
  if step == "ended" then
    break
  end
  assert(step == "frame", "the game has suspended the engine's loop")
  host.awaitFrame()
end

local after = listGlobals()
for _, values in ipairs({ before, after }) do
  for name in pairs(values) do
    assert(rawequal(before[name], after[name]), "the client has changed " .. name)
  end
end
assert(require("main") == "the engine's main")
os.exit(options.Carried)
