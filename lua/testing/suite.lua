-- `describe`, `it` and their hooks: collects a file's tests, and runs one.

local errors = require("tidewire.runtime.errors")
local dump = require("tidewire.std.dump")

---@class tidewire.Block
---@field name? string
---@field hooks table<string, function[]>

---@class tidewire.Case
---@field name string With the names of its blocks in front.
---@field place string
---@field body? function A pending test has none.
---@field blocks tidewire.Block[] Outermost first.

local HOOKS = {
  setup = "setup",
  lazy_setup = "setup",
  strict_setup = "setup",
  before_each = "before_each",
  after_each = "after_each",
  teardown = "teardown",
  lazy_teardown = "teardown",
  strict_teardown = "teardown",
}

---The error with which `pending` ends a running test.
local PENDING = {}

---@type tidewire.Case[]?, tidewire.Block[]
local collected, blocks
---The functions that the running test has passed to `finally`.
---@type function[]?
local finallyCallbacks

local suite = { globals = {} }
local globals = suite.globals

---@param what string
local function expectDeclaring(what)
  if not collected then
    errors.raise(what .. " belongs at a file's top level or in describe, not in a test or a hook")
  end
end

---@param name? string
---@return tidewire.Block
local function newBlock(name)
  return { name = name, hooks = { setup = {}, before_each = {}, after_each = {}, teardown = {} } }
end

---@param name string
---@param body function
function globals.describe(name, body)
  expectDeclaring("describe")
  errors.expect(name, "string", "the block's name")
  errors.expect(body, "function", "the block's body")
  table.insert(blocks, newBlock(name))
  body()
  table.remove(blocks)
end

---@param name string
---@param body? function
function globals.it(name, body)
  expectDeclaring("it")
  errors.expect(name, "string", "the test's name")
  errors.optional(body, "function", "the test's body")
  local names = {}
  for _, block in ipairs(blocks) do
    names[#names + 1] = block.name
  end
  names[#names + 1] = name
  local case = { name = table.concat(names, " "), place = errors.caller() or "?", body = body }
  case.blocks = table.move(blocks, 1, #blocks, 1, {})
  table.insert(collected, case)
end

---@param name? string
function globals.pending(name)
  if not collected then
    error(PENDING)
  end
  globals.it(name or "pending")
end

---@param callback function
function globals.finally(callback)
  errors.expect(callback, "function", "finally's argument")
  table.insert(finallyCallbacks or errors.raise("finally belongs in a test"), 1, callback)
end

for name, kind in pairs(HOOKS) do
  globals[name] = function(hook)
    expectDeclaring(name)
    errors.expect(hook, "function", name .. "'s argument")
    table.insert(blocks[#blocks].hooks[kind], hook)
  end
end

globals.context, globals.insulate, globals.expose = globals.describe, globals.describe, globals.describe
globals.spec, globals.test = globals.it, globals.it

---@param declare function Runs a test file.
---@return tidewire.Case[]
function suite.collect(declare)
  local cases = {}
  collected, blocks = cases, { newBlock() }
  declare()
  collected = nil
  return cases
end

---@return boolean
function suite.isDeclaring()
  return collected ~= nil
end

---Runs a test with all its hooks. The test and its hooks may yield.
---@param case tidewire.Case
---@param afterBody? function Runs before anything is cleaned up.
---@return string[] failures
---@return boolean isPending
function suite.run(case, afterBody)
  local failures, isPending = {}, case.body == nil
  local function recordFailure(problem)
    if problem == PENDING then
      isPending = true
    else
      failures[#failures + 1] = errors.reportHere(type(problem) == "string" and problem or dump(problem))
    end
  end
  ---@param steps function[]
  local function prepare(steps)
    for _, step in ipairs(steps) do
      if #failures == 0 and not isPending then
        xpcall(step, recordFailure)
      end
    end
  end
  ---@param steps function[]
  local function cleanUp(steps)
    for _, step in ipairs(steps) do
      xpcall(step, recordFailure)
    end
  end

  finallyCallbacks = {}
  for _, kind in ipairs({ "setup", "before_each" }) do
    for _, block in ipairs(case.blocks) do
      prepare(block.hooks[kind])
    end
  end
  prepare({ case.body })
  cleanUp({ afterBody })
  cleanUp(finallyCallbacks)
  for _, kind in ipairs({ "after_each", "teardown" }) do
    for index = #case.blocks, 1, -1 do
      cleanUp(case.blocks[index].hooks[kind])
    end
  end
  finallyCallbacks = nil
  return failures, isPending
end

return suite
