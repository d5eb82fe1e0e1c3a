-- `describe`, `it` and their hooks: lists a file's tests, or runs one.
-- As in busted, a block's body runs first, then its `setup`, and then the bodies of the blocks in it.

local errors = require("tidewire.runtime.errors")
local dump = require("tidewire.std.dump")

---A block or a test.
---@class tidewire.Node
---@field name? string
---@field parent? tidewire.Node
---@field body? function A pending test has none.
---@field place? string Of a test.
---@field children? tidewire.Node[] Of a block.
---@field hooks? table<string, function[]> Of a block.

---@class tidewire.Case
---@field name string With the names of its blocks in front.
---@field place string
---@field body? function A pending test has none.
---@field blocks tidewire.Node[] Outermost first.
---@field address integer[] The index of each block around the test, and then its own.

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

---The block whose body is running.
---@type tidewire.Node?
local declaring
---Set while hooks run only so that blocks can be declared.
local isListing = false
---The functions that the running test has passed to `finally`.
---@type function[]?
local finallyCallbacks

local suite = { globals = {} }
local globals = suite.globals

---@param what string
local function expectDeclaring(what)
  if not declaring then
    errors.raise(what .. " belongs at a file's top level or in describe, not in a test or a hook")
  end
end

---@param name string
---@param body function
function globals.describe(name, body)
  expectDeclaring("describe")
  errors.expect(name, "string", "the block's name")
  errors.expect(body, "function", "the block's body")
  table.insert(declaring.children, { name = name, body = body, parent = declaring, children = {} })
end

---@param name string
---@param body? function
function globals.it(name, body)
  expectDeclaring("it")
  errors.expect(name, "string", "the test's name")
  errors.optional(body, "function", "the test's body")
  table.insert(
    declaring.children,
    { name = name, body = body, parent = declaring, place = errors.caller() or "?" }
  )
end

---Tests share no state here, so their order does not matter.
function globals.randomize() end

---@param name? string
function globals.pending(name)
  if not declaring then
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
    table.insert(declaring.hooks[kind], hook)
  end
end

globals.context, globals.insulate, globals.expose = globals.describe, globals.describe, globals.describe
globals.spec, globals.test = globals.it, globals.it

---@return table<string, function[]>
local function newHooks()
  return { setup = {}, before_each = {}, after_each = {}, teardown = {} }
end

---@param node? tidewire.Node
---@return tidewire.Node[] nodes The node and the blocks around it, outermost first.
local function ancestry(node)
  local nodes = {}
  while node do
    table.insert(nodes, 1, node)
    node = node.parent
  end
  return nodes
end

---@param node tidewire.Node
---@return string
local function fullName(node)
  local names = {}
  for _, outer in ipairs(ancestry(node)) do
    names[#names + 1] = outer.name
  end
  return table.concat(names, " ")
end

---@param problem any
---@return any
local function reportOf(problem)
  return problem == PENDING and problem
    or errors.reportHere(type(problem) == "string" and problem or dump(problem))
end

---Runs hooks outside any test. Their errors are left for the tests to report, which run them again.
---@param blocks tidewire.Node[]
---@param kind string
local function tryHooks(blocks, kind)
  isListing = true
  for _, block in ipairs(blocks) do
    for _, hook in ipairs(block.hooks[kind]) do
      pcall(hook)
    end
  end
  isListing = false
end

---Runs a block's body.
---@param block tidewire.Node
---@return string? failure
local function declare(block)
  local function runBody()
    block.children, block.hooks = {}, newHooks()
    declaring = block
    local ok, failure = xpcall(block.body, reportOf)
    declaring = nil
    return not ok and failure or nil
  end
  local failure = runBody()
  if failure and block.parent then
    -- In busted the tests before a block have run by now, and its body may use what their hooks have left.
    tryHooks(ancestry(block.parent), "before_each")
    tryHooks(ancestry(block.parent), "after_each")
    failure = runBody()
  end
  return failure
end

---Raises the report of the first block that fails.
---@param file function Runs a test file.
---@return tidewire.Case[]
function suite.collect(file)
  local cases = {}
  local function visit(block, address)
    local failure, isSetUp = declare(block), false
    for index, child in ipairs(block.children) do
      local inner = table.move(address, 1, #address, 1, { [#address + 1] = index })
      if not child.children then
        local case = { name = fullName(child), place = child.place, body = child.body, address = inner }
        cases[#cases + 1], case.blocks = case, ancestry(block)
      elseif not failure then
        tryHooks({ not isSetUp and block or nil }, "setup")
        isSetUp = true
        failure = visit(child, inner)
      end
    end
    tryHooks({ isSetUp and block or nil }, "teardown")
    return failure
  end
  local failure = visit({ body = file }, {})
  return failure and error(failure, 0) or cases
end

---Whether no test is running, though a hook may be.
---@return boolean
function suite.isDeclaring()
  return declaring ~= nil or isListing
end

---Runs the bodies of the blocks before a child of `block`, which may define something for it, such as an assertion.
---Their own `setup` does not run, so they may fail.
---@param block tidewire.Node
---@param index integer
local function runEarlierBlocks(block, index)
  for earlier = 1, math.min(index - 1, #block.children) do
    if block.children[earlier].children then
      declaring = { children = {}, hooks = newHooks() }
      pcall(block.children[earlier].body)
      declaring = nil
    end
  end
end

---Runs a test with all its hooks. The test and its hooks may yield.
---@param case tidewire.Case If it was collected in another Lua state, it has only its `place` and `address`.
---@param file? function For such a case, runs the test file.
---@param afterBody? function Runs before anything is cleaned up.
---@return string[] failures
---@return boolean isPending
function suite.run(case, file, afterBody)
  local failures, isPending = {}, false
  local function record(failure)
    isPending = isPending or failure == PENDING
    failures[#failures + 1] = failure ~= PENDING and failure or nil
  end
  local function isGoingOn()
    return #failures == 0 and not isPending
  end
  ---@param steps function[]
  ---@param isCleanUp? boolean
  local function perform(steps, isCleanUp)
    for _, step in ipairs(steps) do
      if isCleanUp or isGoingOn() then
        local ok, failure = xpcall(step, reportOf)
        record(not ok and failure or nil)
      end
    end
  end

  finallyCallbacks = {}
  local blocks, body = case.blocks or {}, case.body
  if file then
    local node = { body = file, children = {} }
    for _, index in ipairs(case.address) do
      if isGoingOn() and node and node.children then
        blocks[#blocks + 1] = node
        record(declare(node))
        perform(node.hooks.setup)
        runEarlierBlocks(node, index)
        node = node.children[index]
      end
    end
    if isGoingOn() and not (node and node.place == case.place) then
      record(case.place .. ": the file declares other tests on each run")
    end
    body = node and node.body
  end
  isPending = isPending or isGoingOn() and not body

  for _, kind in ipairs(file and { "before_each" } or { "setup", "before_each" }) do
    for _, block in ipairs(blocks) do
      perform(block.hooks[kind])
    end
  end
  perform({ body })
  perform({ afterBody }, true)
  perform(finallyCallbacks, true)
  for _, kind in ipairs({ "after_each", "teardown" }) do
    for index = #blocks, 1, -1 do
      perform(blocks[index].hooks[kind], true)
    end
  end
  finallyCallbacks = nil
  return failures, isPending
end

return suite
