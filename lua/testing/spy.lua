-- Spies, stubs and mocks, and the assertions of `assert.spy(s)`.

local errors = require("tidewire.runtime.errors")
local compare = require("tidewire.testing.compare")
local dump = require("tidewire.std.dump")

-- A test may spy on these, and its spy must not then call itself.
local getRawMetatable, pack, unpack = debug.getmetatable, table.pack, table.unpack

---The arguments or the results of one call.
---@class tidewire.Values
---@field vals table Copies, as the values were at that moment.
---@field refs table The values themselves.

---@class tidewire.Spy
---@field calls tidewire.Values[]
---@field returnvals tidewire.Values[]
---@field callback function
---@field package replaced any
---@field package undo? fun()
local Spy = { __name = "spy" }
Spy.__index = Spy

local MOST_CALLS_SHOWN = 5

---@param value any
---@return boolean
local function isSpy(value)
  return rawequal(getRawMetatable(value), Spy)
end

---@param value any
---@param copies table<table, table>
---@return any
local function copyOf(value, copies)
  if type(value) ~= "table" or isSpy(value) or compare.isMatcher(value) then
    return value
  elseif not copies[value] then
    copies[value] = {}
    for key, item in next, compare.fieldsOf(value) do
      copies[value][key] = copyOf(item, copies)
    end
    -- The copy keeps its methods and its `__eq`, but must not run a finalizer.
    local metatable = getRawMetatable(value)
    if metatable and not compare.isProxy(value) and not rawget(metatable, "__gc") then
      setmetatable(copies[value], metatable)
    end
  end
  return copies[value]
end

---@param list tidewire.Values[]
---@return any ...
local function record(list, ...)
  local refs = pack(...)
  list[#list + 1] = { refs = refs, vals = copyOf(refs, {}) }
  return ...
end

function Spy:__call(...)
  return record(self.returnvals, self.callback(record(self.calls, ...)))
end

function Spy:__tostring()
  return "<spy>"
end

---@return tidewire.Spy
function Spy:clear()
  self.calls, self.returnvals = {}, {}
  return self
end

---@param times? integer
---@return boolean isCalled That many times, or else at least once.
---@return integer count
function Spy:called(times)
  return #self.calls == times or times == nil and #self.calls > 0, #self.calls
end

---Restores the function that the spy has replaced.
---@return any replaced
function Spy:revert()
  if self.undo then
    self.undo()
    self.undo = nil
  end
  return self.replaced
end

---@param value any
---@return boolean
local function isCallable(value)
  return type(value) == "function" or rawget(getRawMetatable(value) or {}, "__call") ~= nil
end

---The spies that were made since each snapshot, innermost last.
---@type tidewire.Spy[][]
local snapshots = {}

---As luassert's `assert:snapshot()`.
---@return { revert: fun() } snapshot Reverts the spies that were made since.
local function snapshot()
  local depth = #snapshots + 1
  snapshots[depth] = {}
  local function revert()
    while snapshots[depth] do
      local made = table.remove(snapshots)
      for index = #made, 1, -1 do
        made[index]:revert()
      end
    end
  end
  return { revert = revert }
end

---@param callback? function
---@return tidewire.Spy
local function newSpy(callback)
  if callback ~= nil and not isCallable(callback) then
    errors.raise("a spy needs a function, not " .. dump(callback))
  end
  callback = callback or function() end
  local spy = setmetatable({ callback = callback, replaced = callback }, Spy):clear()
  table.insert(snapshots[#snapshots] or {}, spy)
  return spy
end

---@param owner table
---@param key any
---@param replacement tidewire.Spy
---@return tidewire.Spy
local function install(owner, key, replacement)
  local original, isRead, replaced = rawget(owner, key), pcall(function()
    return owner[key]
  end)
  owner[key], replacement.replaced = replacement, isRead and replaced or nil
  -- An owner with `__newindex`, such as a class, keeps the function elsewhere. Assigning nil would delete it there.
  if not rawequal(rawget(owner, key), replacement) then
    original = replacement.replaced
  end
  function replacement.undo()
    owner[key] = original
  end
  return replacement
end

---@param owner table
---@param key any
---@return tidewire.Spy
local function spyOn(owner, key)
  errors.expect(owner, "table", "what is spied on")
  if owner[key] == nil then
    errors.raise(("there is no function %s to spy on"):format(dump(key)))
  end
  return install(owner, key, newSpy(owner[key]))
end

---@param expected table Packed; may hold matchers.
---@param values tidewire.Values
---@return boolean
local function matchesValues(expected, values)
  -- As in busted, a nil at the end counts as an argument.
  if expected.n ~= values.refs.n then
    return false
  end
  for index = 1, expected.n do
    local wanted, copy, original = expected[index], values.vals[index], values.refs[index]
    if compare.isMatcher(wanted) then
      if not wanted.accepts(copy, original) then
        return false
      end
    elseif not compare.isSame({ wanted }, { copy }) then
      return false
    end
  end
  return true
end

---@param owner? table
---@param key any
---@param ... any The stub's results, or one function that returns them.
---@return tidewire.Spy
local function newStub(owner, key, ...)
  local default, cases, stub = {}, {}, nil
  ---@param case { implementation?: function }
  ---@param target table Gets `invokes` and `returns`, which set the case's implementation.
  local function addSetters(case, target)
    function target.invokes(fn)
      case.implementation = fn
      return stub
    end
    function target.returns(...)
      local results = pack(...)
      return target.invokes(function()
        return unpack(results, 1, results.n)
      end)
    end
    return target
  end
  stub = newSpy(function(...)
    local given = pack(...)
    for _, case in ipairs(cases) do
      if case.implementation and matchesValues(case.arguments, { vals = given, refs = given }) then
        return case.implementation(...)
      end
    end
    return default.implementation(...)
  end)
  addSetters(default, stub)[select("#", ...) == 1 and isCallable((...)) and "invokes" or "returns"](...)
  stub.by_default = addSetters(default, {})
  function stub.on_call_with(...)
    cases[#cases + 1] = { arguments = copyOf(pack(...), {}) }
    return addSetters(cases[#cases], {})
  end
  if owner == nil and key == nil then
    stub.replaced = nil
    return stub
  end
  errors.expect(owner, "table", "what is stubbed")
  return install(owner, key, stub)
end

---Calls `action` for each function and spy in a table, at any depth.
---@param owner table
---@param action fun(owner: table, key: any, value: any)
---@param seen? table<table, true>
---@return table owner
local function eachFunction(owner, action, seen)
  seen = seen or {}
  seen[owner] = true
  for key, value in next, compare.fieldsOf(owner) do
    if type(value) == "function" or isSpy(value) then
      action(owner, key, value)
    elseif type(value) == "table" and not seen[value] then
      eachFunction(value, action, seen)
    end
  end
  return owner
end

---@param method fun(spy: tidewire.Spy)
---@return fun(mocked: table): table
local function forEachSpy(method)
  return function(mocked)
    if isSpy(mocked) then
      return method(mocked)
    end
    return eachFunction(mocked, function(_, _, value)
      return isSpy(value) and method(value)
    end)
  end
end

---@param owner table|function
---@param withStubs? boolean
---@param implementation? function Of every stub.
---@return table owner
local function newMock(owner, withStubs, implementation)
  if type(owner) == "function" then
    return withStubs and newStub(nil, nil, unpack({ implementation })) or newSpy(owner)
  end
  return eachFunction(owner, function(inner, key, value)
    return isSpy(value) or withStubs and newStub(inner, key, unpack({ implementation })) or spyOn(inner, key)
  end)
end

---@param values table Packed.
---@return string
local function showValues(values)
  local parts = {}
  for index = 1, values.n do
    parts[index] = dump(values[index])
  end
  return "(" .. table.concat(parts, ", ") .. ")"
end

---The first argument of each of these assertions is the spy.
---@type table<string, tidewire.Check>
local checks = {}

for name, acceptsCount in pairs({
  called = function(count, wanted)
    return count == wanted or wanted == nil and count > 0
  end,
  called_at_least = function(count, wanted)
    return count >= wanted
  end,
  called_at_most = function(count, wanted)
    return count <= wanted
  end,
  called_more_than = function(count, wanted)
    return count > wanted
  end,
  called_less_than = function(count, wanted)
    return count < wanted
  end,
}) do
  checks[name] = {
    minArguments = name == "called" and 1 or 2,
    maxArguments = 2,
    test = function(spy, wanted)
      errors.optional(wanted, "number", "the count of calls")
      return acceptsCount(#spy.calls, wanted),
        function(isNegated)
          local claim = name:gsub("_", " ") .. (wanted and (" %s time(s)"):format(wanted) or "")
          local text = "expected it %sto be %s, and it was called %d time(s)"
          return text:format(isNegated and "not " or "", claim, #spy.calls)
        end
    end,
  }
end

for name, field in pairs({ called_with = "calls", returned_with = "returnvals" }) do
  checks[name] = {
    minArguments = 1,
    maxArguments = math.maxinteger - 1,
    test = function(spy, ...)
      local expected, list, isFound = pack(...), spy[field], false
      for _, values in ipairs(list) do
        isFound = isFound or matchesValues(expected, values)
      end
      return isFound,
        function(isNegated)
          local shown = {}
          for index = math.max(#list - MOST_CALLS_SHOWN + 1, 1), #list do
            shown[#shown + 1] = showValues(list[index].vals)
          end
          return ("expected %s %s %s, got %s"):format(
            isNegated and "no" or "a",
            field == "calls" and "call with" or "return of",
            showValues(expected),
            #list == 0 and "none" or (#list > #shown and "..., " or "") .. table.concat(shown, ", ")
          )
        end
    end,
  }
end

---@param members { new: function }
---@return table
local function callable(members)
  return setmetatable(members, {
    __call = function(_, ...)
      return members.new(...)
    end,
  })
end

return {
  spy = callable({ new = newSpy, on = spyOn, is_spy = isSpy }),
  stub = callable({ new = newStub }),
  mock = callable({ new = newMock, revert = forEachSpy(Spy.revert), clear = forEachSpy(Spy.clear) }),
  checks = checks,
  snapshot = snapshot,
}
