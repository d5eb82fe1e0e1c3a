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
---@field copyOf fun(self, library: table): table The dry run's copy of a table such as `package`.
---@field scripts fun(self): table<string, tidewire.TopLevel>

local effects = {
  ---The file that is loading. Hot paths look at this field before they call anything here.
  ---@type tidewire.TopLevel?
  loading = nil,
  ---@type tidewire.DryRunHooks?
  dryRun = nil,
  ---The coroutine that is running a transaction's function.
  ---@type thread?
  transaction = nil,
  ---Told when such a function starts and stops running.
  ---@type fun(isRunning: boolean)?
  onTransaction = nil,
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

---For a declared call that registers.
---@param registration tidewire.Registration
---@param result? any What the call returns, if not what starting the registration returns.
---@return any
function effects.register(registration, result)
  local started = effects.setUp(registration)
  return result or started
end

---For a declared call that unregisters, in a dry run. It takes back the dry run's registrations of this kind
---whose named fields equal the arguments. The name `self` stands for the registration itself.
---@param kind tidewire.RegistrationKind
---@param names string[]
function effects.withdraw(kind, names, ...)
  local values = { ... }
  if names[1] == "self" then
    values[1].withdrawn = true
    return
  end
  for _, script in pairs(effects.dryRun:scripts()) do
    for _, registration in ipairs(script.registrations) do
      local matches = registration.kind == kind
      for index, name in ipairs(names) do
        matches = matches and rawequal(registration[name], values[index])
      end
      registration.withdrawn = matches or registration.withdrawn
    end
  end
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

---True from when `effects.ask` has allowed a stub's call until that stub has been entered again.
local isAllowed = false

---@param stub function
local function allow(stub, ...)
  isAllowed = true
  return stub(...)
end

---While a file loads, a generated stub that acts starts with this, and if it is true returns `effects.ask(...)`.
---That spares every other call the cost of a wrapper.
---@return boolean
function effects.mustAsk()
  local wasAllowed = isAllowed
  isAllowed = false
  return not wasAllowed
end

---@param name string
---@param stub function
---@return any ...
function effects.ask(name, stub, ...)
  return perform(name, false, allow, stub, ...)
end

---Returns `fn` as a call that acts outside Lua.
---@generic F: function
---@param name string
---@param fn F
---@return F
function effects.acting(name, fn)
  return function(...)
    if effects.transaction then
      effects.refuseInTransaction(name)
    end
    if effects.loading then
      return effects.act(name, fn, ...)
    end
    return fn(...)
  end
end

---A transaction's function may run any number of times, so it must have no other effect than on its documents.
---@param name string A call that acts or waits.
function effects.refuseInTransaction(name)
  -- A function that has yielded by itself is no longer running.
  local state = effects.transaction and coroutine.status(effects.transaction)
  if state == "running" or state == "normal" then
    local text = "%s is not allowed in a transaction, whose function may run more than once. "
      .. "Read and write through the transaction, and do the rest before or after it"
    errors.raise(text:format(name))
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
