-- Loads a part of the library at its first use. A server may have a thousand rooms, and most use little of it.

local late = {
  ---Only a room sets this. A client is one script, and has little to gain.
  isOn = false,
  ---`scripts.pristine`: the fields that `_G` and its tables had before the game ran.
  ---@type table<table, table>?
  pristine = nil,
}

local LIBRARIES = { coroutine = true, math = true, os = true, string = true, table = true, utf8 = true }
local realGlobals, gmatch, rawget = _G, string.gmatch, rawget

---The globals of a module that loads late. By then the game may have replaced or removed any of Lua's own.
late.globals = setmetatable({}, {
  __index = function(globals, name)
    local pristine = late.pristine
    if not pristine then
      return rawget(realGlobals, name)
    end
    local value = pristine[realGlobals][name]
    value = LIBRARIES[name] and pristine[value] or value
    globals[name] = value
    return value
  end,
})

---@generic F: function
---@param load fun(): F
---@return F
function late.call(load)
  if not late.isOn then
    return load()
  end
  local fn
  return function(...)
    fn = fn or load()
    return fn(...)
  end
end

---Stands in for a service, until one of its calls is made or one of its events comes.
---@param load fun(): function Returns the service's generated stubs.
---@param bind function
---@return fun(path: string): function forwarder For a call such as `DS.World.Spawn`, or an event such as `events.onInput`.
function late.service(load, bind)
  local loaded
  local stubs = setmetatable({}, {
    __index = function(stubs, path)
      if not loaded then
        local globals = { events = {} }
        load()(bind, globals, globals.events)
        loaded = globals
      end
      local stub = loaded
      for name in gmatch(path, "[^.]+") do
        stub = stub[name]
      end
      stubs[path] = stub
      return stub
    end,
  })
  return function(path)
    return function(...)
      return stubs[path](...)
    end
  end
end

return late
