-- Brings the handlers, listeners and timers that top levels set up in line with the new code.

local align = require("tidewire.reload.align")
local graph = require("tidewire.reload.graph")
local port = require("tidewire.runtime.port")

local registrations = {}

---Calls `test` with each argument of two registrations, and returns whether it always held.
---@param old tidewire.Registration
---@param new tidewire.Registration
---@param test fun(old: any, new: any, name: any): boolean
---@return boolean
local function everyArgument(old, new, test)
  for _, registration in ipairs({ old, new }) do
    for name in next, registration do
      if name ~= "place" and not test(rawget(old, name), rawget(new, name), name) then
        return false
      end
    end
  end
  return true
end

---How closely an old and a new registration must agree to be paired, strictest first: in all arguments and
---the contents of anonymous objects; the same with their fingerprints; in all arguments; or only in the
---arguments that are objects.
local MATCH_LEVELS = { "contents", "fingerprints", "values", "objects" }

---Equal for an old registration and a new one whose arguments agree.
---@param pairing tidewire.Pairing
---@param registration tidewire.Registration
---@param level "contents"|"fingerprints"|"values"|"objects"
---@return string
local function signature(pairing, registration, level)
  local parts = {}
  for name, value in next, registration do
    local kind, part = type(value), nil
    if pairing:isUnnamed(value) then
      local summary = level == "contents" and pairing:describe(value)
        or level == "fingerprints" and align.fingerprint(value)
      part = ("%q"):format(summary or "") .. kind
    elseif graph.IS_OBJECT[kind] then
      part = graph.textOf(pairing.newOf[value] or value)
    elseif level ~= "objects" and name ~= "place" then
      part = graph.textOf(value)
    end
    parts[#parts + 1] = part and tostring(name) .. "=" .. part
  end
  table.sort(parts)
  return table.concat(parts, " ")
end

---Pairs the registrations of one file. Anonymous functions are matched by their code, and then by order.
---@param pairing tidewire.Pairing
---@param before tidewire.Registration[]
---@param after tidewire.Registration[]
function registrations.pair(pairing, before, after)
  for _, level in ipairs(before[1] and MATCH_LEVELS or graph.NOTHING) do
    ---The unpaired new registrations by signature, each list in reverse order.
    local stacks = {}
    for index = #after, 1, -1 do
      if not pairing.oldOf[after[index]] then
        local key = signature(pairing, after[index], level)
        stacks[key] = stacks[key] or {}
        table.insert(stacks[key], after[index])
      end
    end
    for _, old in ipairs(before) do
      local stack = not pairing.newOf[old] and stacks[signature(pairing, old, level)]
      if stack then
        pairing:pair(old, table.remove(stack))
      end
    end
  end
end

---Stops what the edit has removed or changed.
---@param changes tidewire.Changes
---@param before tidewire.Registration[] Of all files, in order.
---@param after tidewire.Registration[]
---@return fun() start Starts what the edit has added or changed. Call it when the game has its new values.
function registrations.stop(changes, before, after)
  local pairing, liveOf = changes.pairing, changes.liveOf
  local function isSame(old, new)
    return pairing:isSame(old, new)
  end

  local restarts = {}
  for _, old in ipairs(before) do
    local live, new = liveOf[old], pairing.newOf[old]
    if live and not (new and everyArgument(old, new, isSame)) then
      -- A registration that the game has stopped, or a timer that has fired, is not started again.
      restarts[live] = live.kind.stop(live) or old.withdrawn
      everyArgument(old, new or old, function(was, value, name)
        if new and not isSame(was, value) then
          live[name] = value
        end
        return true
      end)
    end
  end

  return function()
    for _, new in ipairs(after) do
      local old = pairing.oldOf[new]
      local live = liveOf[old] or new
      local hasMoved = live.place ~= new.place
      live.place = new.place
      if (not old or restarts[live]) and not new.withdrawn then
        local ok, problem = pcall(live.kind.start, live)
        if not ok then
          port.log("error", tostring(problem))
        end
      elseif hasMoved and live.kind.moved then
        live.kind.moved(live)
      end
    end
  end
end

return registrations
