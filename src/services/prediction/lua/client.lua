-- `Predict` on a client, and what a `Step` can do to its entity there.

local errors = require("tidewire.runtime.errors")
local logError = require("tidewire.runtime.error_log")
local registry = require("tidewire.services.prediction.lua.registry")
local world = require("tidewire.services.world.lua.exports")

local checkOutcome, run = errors.checkOutcome, registry.run

---@param fn function The game's function that has made a message.
---@param what string
---@param problem? string
local function logProblem(fn, what, problem)
  if problem then
    logError(("%s: %s: %s"):format(errors.definition(fn), what, problem))
  end
end

---@param host table<string, function> The internal calls of declaration.ts.
---@return table
return function(host)
  local predict, byKind = registry.create(host)
  local prediction = { classes = { ["Client.Entity"] = world } }

  ---@param kind string
  ---@param definition table
  ---@return tidewire.Prediction
  function prediction.predict(kind, definition)
    errors.expect(definition.sample, "function", "Sample")
    return predict(kind, definition)
  end

  ---@param entity any
  ---@return integer
  function prediction.idOf(entity)
    return type(entity) == "table" and entity.Id
      or errors.raise("expected an entity; call its methods with a colon")
  end

  function prediction.setPosition(id, x, y, z)
    checkOutcome(host.place(id, x, y, z, false) or 0)
  end

  function prediction.teleport(id, x, y, z)
    checkOutcome(host.place(id, x, y, z, true) or 0)
  end

  function prediction.slide(id, x, y, z)
    checkOutcome(host.slideBy(id, x, y, z) or 0)
  end

  function prediction.setHeading(id, heading)
    checkOutcome(host.turn(id, heading) or 0)
  end

  ---@param id integer
  ---@param options table With the keys that the host has.
  function prediction.launch(id, options)
    local state = options.state
    options.state = nil
    checkOutcome(host.addProjectile(id, options, state) or 0)
  end

  ---@param id integer
  ---@param kind string
  function prediction.sampleInput(id, kind)
    local sample = byKind[kind].sample --[[@as function]]
    logProblem(sample, "Sample has returned a wrong input", host.writeInput((run(sample, world.byId[id]))))
  end

  ---The step gets a copy of the state, so that the table which the game holds changes only with `OnEntityChanged`.
  ---@param id integer
  ---@param kind string
  ---@param seconds number
  ---@param isResimulating boolean
  function prediction.stepInput(id, kind, seconds, isResimulating)
    local entity, step, input = world.byId[id], byKind[kind].step, host.readInput()
    local shown = entity.State
    if input then
      entity.State = host.readState()
      run(step, entity, input, seconds, isResimulating)
      logProblem(step, "Step has left a wrong State", host.writeState(entity.State))
      entity.State = shown
    end
  end

  return prediction
end
