-- Brings the handlers, listeners and timers that top levels set up in line with the new code.

local align = require("tidewire.reload.align")
local graph = require("tidewire.reload.graph")
local port = require("tidewire.port")

local fixtures = {}

---Calls `test` with each argument of two fixtures, and returns whether it always held.
---@param old tidewire.Fixture
---@param new tidewire.Fixture
---@param test fun(old: any, new: any, name: any): boolean
---@return boolean
local function everyArgument(old, new, test)
  for _, fixture in ipairs({ old, new }) do
    for name in next, fixture do
      if name ~= "place" and not test(rawget(old, name), rawget(new, name), name) then
        return false
      end
    end
  end
  return true
end

---Pairs the fixtures of one file. Those whose functions have no name go by their looks, then by their order.
---@param pairing tidewire.Pairing
---@param before tidewire.Fixture[]
---@param after tidewire.Fixture[]
function fixtures.pair(pairing, before, after)
  local function isUnnamed(old, new)
    return pairing:canPair(old, new) and pairing:isHeldOnce(old, new)
  end
  local function looksSame(old, new)
    return pairing:isSame(old, new)
      or isUnnamed(old, new) and align.fingerprint(old) == align.fingerprint(new)
  end
  local function hasSameValues(old, new)
    return pairing:isSame(old, new) or isUnnamed(old, new)
  end
  local function hasSameObjects(old, new)
    return hasSameValues(old, new) or not (graph.IS_OBJECT[type(old)] or graph.IS_OBJECT[type(new)])
  end

  for _, test in ipairs({ looksSame, hasSameValues, hasSameObjects }) do
    local first = 1
    for _, old in ipairs(before) do
      while pairing.oldOf[after[first]] do
        first = first + 1
      end
      for index = first, pairing.newOf[old] and 0 or #after do
        if pairing:canPair(old, after[index]) and everyArgument(old, after[index], test) then
          pairing:pair(old, after[index])
          break
        end
      end
    end
  end
end

---Stops what the edit has removed or changed.
---@param merge tidewire.Merge
---@param before tidewire.Fixture[] Of all files, in order.
---@param after tidewire.Fixture[]
---@return fun() start Starts what it has added or changed. Call it when the game has its new values.
function fixtures.stop(merge, before, after)
  local pairing, liveOf = merge.pairing, merge.liveOf
  local function isSame(old, new)
    return pairing:isSame(old, new)
  end

  local restarts = {}
  for _, old in ipairs(before) do
    local live, new = liveOf[old], pairing.newOf[old]
    if live and not (new and everyArgument(old, new, isSame)) then
      -- One that the game has stopped, or that has run its course, stays so.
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

return fixtures
