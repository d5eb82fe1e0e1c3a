-- What a file's top level does beyond making values. A reload runs top levels again, as a dry run,
-- so whatever reaches outside Lua asks here first.

local errors = require("tidewire.runtime.errors")

---Something that a top level sets up and a reload can replace: a handler, a listener, a timer.
---Its other fields are its arguments; two with the same arguments are the same registration.
---@class tidewire.Registration
---@field kind tidewire.RegistrationKind
---@field place? string Where it was made, which is no argument.
---@field withdrawn? true The top level took it back itself.

---@class tidewire.RegistrationKind
---@field start fun(registration: any): any
---@field stop fun(registration: any): boolean Returns whether it was still in force.
---@field moved? fun(registration: any) Its `place` has changed.

---One run of a file's top level.
---@class tidewire.TopLevel
---@field path string
---@field thread thread
---@field registrations tidewire.Registration[]
---@field acts table<string, table[]> By name, the results of each call that acted outside Lua.

---@class tidewire.DryRunHooks
---@field act fun(self, name: string, isReplaceable: boolean): ... Returns what the call returned when the file really ran, or raises.
---@field setMetatable fun(self, set: function, object: any, metatable: any): any Leaves its finalizer out of force.
---@field scripts fun(self): table<string, tidewire.TopLevel>

local effects = {
  ---The file that is loading. Hot paths look at this field before they call anything here.
  ---@type tidewire.TopLevel?
  loading = nil,
  ---@type tidewire.DryRunHooks?
  dryRun = nil,
  ---Each moves what is registered by message id, when an edit of the protocol has changed ids.
  ---@type fun(moves: table<integer, integer>)[]
  renumberers = {},
  ---Run when the game has its new code, before the game's own hooks.
  ---@type fun()[]
  afterReload = {},
}

---A task that a top level starts is not part of it.
---@return tidewire.TopLevel?
local function runningTopLevel()
  local loading = effects.loading
  return loading and loading.thread == coroutine.running() and loading or nil
end

---@param registration tidewire.Registration
---@return any result What starting it returns; true in a dryRun, which starts nothing.
function effects.setUp(registration)
  local topLevel = effects.loading and (effects.dryRun and effects.loading or runningTopLevel())
  if topLevel then
    table.insert(topLevel.registrations, registration)
  end
  if effects.dryRun then
    return true
  end
  return registration.kind.start(registration)
end

---In a dry run, takes back its registrations of this kind that match, and returns true.
---@param kind tidewire.RegistrationKind
---@param matches fun(registration: any): boolean
---@return boolean isDryRun
function effects.withdraw(kind, matches)
  if not effects.dryRun then
    return false
  end
  for _, script in pairs(effects.dryRun:scripts()) do
    for _, registration in ipairs(script.registrations) do
      if registration.kind == kind and matches(registration) then
        registration.withdrawn = true
      end
    end
  end
  return true
end

---Has registrations of a kind follow their message when its id changes.
---@param kind tidewire.RegistrationKind
---@param all fun(): { id: integer }[] Those that are in force, in order.
function effects.followIds(kind, all)
  table.insert(effects.renumberers, function(moves)
    local moved = {}
    for _, registration in ipairs(all()) do
      moved[#moved + 1] = moves[registration.id] and kind.stop(registration) and registration or nil
    end
    for _, registration in ipairs(moved) do
      registration.id = moves[registration.id]
      kind.start(registration)
    end
  end)
end

---@param results table
---@return any ...
local function record(results, ...)
  results.n = select("#", ...)
  table.move({ ... }, 1, results.n, 1, results)
  return ...
end

---@param name string
---@param isReplaceable boolean
---@param fn function
---@return any ...
local function perform(name, isReplaceable, fn, ...)
  if effects.dryRun then
    return effects.dryRun:act(name, isReplaceable)
  end
  local topLevel = runningTopLevel()
  if not topLevel then
    return fn(...)
  end
  local results = { n = 0 }
  topLevel.acts[name] = topLevel.acts[name] or {}
  table.insert(topLevel.acts[name], results)
  return record(results, fn(...))
end

---Makes a call that acts outside Lua, such as a send. In an edited file's top level it refuses the reload.
---@param name string
---@param fn function
---@return any ...
function effects.act(name, fn, ...)
  return perform(name, false, fn, ...)
end

---As `setUp`, for a registration whose start has results. A dry run gets those of the real start, if there was one.
---@param name string
---@param registration tidewire.Registration
---@return any ...
function effects.setUpWithResults(name, registration)
  if effects.dryRun then
    effects.setUp(registration)
  end
  return perform(name, true, effects.setUp, registration)
end

---Returns `fn` as a call that acts outside Lua.
---@generic F: function
---@param name string
---@param fn F
---@return F
function effects.acting(name, fn)
  return function(...)
    if effects.loading then
      return effects.act(name, fn, ...)
    end
    return fn(...)
  end
end

---@param name string
---@return string
function effects.refusal(name)
  local text =
    "%s: %s acts outside Lua, and a reload runs a file's top level again. Move the call into OnStart."
  return text:format(errors.caller() or effects.loading.path, name)
end

return effects
