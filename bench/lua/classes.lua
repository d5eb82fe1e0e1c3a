-- Nanoseconds per operation, with a class and with plain metatables.

local SECONDS = 0.03

local function step(self, amount)
  self.Health = self.Health + amount
end

local function init(self)
  self.Health = 0
end

local function classOfDepth(depth)
  local class = Class("Actor")
  class.Speed, class.Step, class.Init = 3, step, init
  class.Checked = Typed({ "integer" }, step)
  for level = 2, depth do
    class = Class("Level" .. level, class)
  end
  return class
end

-- The usual hand-written class, whose parents are a chain of `__index` tables.
local function plainOfDepth(depth)
  local class = { Speed = 3, Step = step, Init = init }
  function class:New(...)
    local instance = setmetatable({}, self)
    instance:Init(...)
    return instance
  end
  function class:Checked(amount)
    assert(type(self) == "table" and math.type(amount) == "integer")
    return step(self, amount)
  end
  class.__index = class
  for _ = 2, depth do
    class = setmetatable({}, class)
    class.__index = class
  end
  return class
end

local function timer(class, statement)
  local loop = load("local class, object, count = ... for _ = 1, count do " .. statement .. " end")
  local object = class:New()
  return function()
    local count, startedAt = 0, os.clock()
    repeat
      loop(class, object, 10000)
      count = count + 10000
    until os.clock() - startedAt >= SECONDS
    return (os.clock() - startedAt) / count * 1e9
  end
end

local function measure(name, depth, statement, rounds)
  local timers =
    { ours = timer(classOfDepth(depth), statement), plain = timer(plainOfDepth(depth), statement) }
  local result = { name = name, ours = {}, plain = {} }
  for round = 1, rounds do
    for system, time in pairs(timers) do
      result[system][round] = time()
      -- A room may not run for long at a stretch.
      Wait(0)
    end
  end
  print(Json.Encode(result))
end

return function(rounds)
  measure("class-method", 1, "object:Step(1)", rounds)
  measure("class-method-depth-8", 8, "object:Step(1)", rounds)
  measure("class-default", 1, "local _ = object.Speed", rounds)
  measure("class-new", 1, "class:New()", rounds)
  measure("class-typed", 1, "object:Checked(1)", rounds)
end
