local fails = require("helpers").fails

describe("assert", function()
  it("holds or fails in each form, and the other way round when negated", function()
    -- A name, arguments for which it holds, others for which it does not, and what it says then.
    for _, row in ipairs({
      {
        "same",
        "{ a = { 1 } }, { a = { 1.0 } }",
        "{ a = { 1 } }, { a = { 2 } }",
        "the tables differ\n  .a[1]: expected 1, got 2",
      },
      {
        "same",
        "{ 1 }, setmetatable({ 1 }, {})",
        "{}, { x = false }",
        "the tables differ\n  .x: expected nil, got false",
      },
      {
        "same",
        "{ match.is_number() }, { 4 }",
        "{ match.is_number() }, {}",
        "the tables differ\n  [1]: expected match.number(), got nil",
      },
      { "exactly", "{ 1 }, { 1 }", "1, 1.0", "expected 1, got 1.0" },
      { "equal", "'a', 'a'", "{}, {}", "expected {}, got {}; assert.same compares" },
      { "equals", "nil, nil", "0.3, 0.1 + 0.2", "expected 0.29999999999999999, got 0.30000000000000004" },
      {
        "equal",
        "1, 1",
        "('a'):rep(300) .. 'b', ('a'):rep(300) .. 'c'",
        'expected "b" from byte 301, got "c"',
      },
      { "equal", "1, 1, 'why'", "1, 2, 'why'", "why: expected 1, got 2" },
      { "True", "true", "1", "expected true, got 1" },
      { "False", "false", "nil", "expected false, got nil" },
      { "Nil", "nil", "false", "expected nil, got false" },
      { "truthy", "0", "false", "expected a truthy value, got false" },
      { "falsy", "nil", "''", 'expected false or nil, got ""' },
      { "table", "{}", "print", "expected a table, got <function>" },
      { "near", "1, 1.05, 0.1", "1, 0 / 0, 0.1", "expected 1 +/- 0.1, got nan" },
      { "matches", "'^a%d', 'a1'", "'a%d', 'a1', 1, true", 'expected a match for "a%d", got "a1"' },
      { "unique", "{ {}, {} }", "{ {}, {} }, true", "expected items that all differ" },
      { "error", "function() error('a') end", "function() end", "expected an error, got none" },
      {
        "errors",
        "function() error('ab') end, 'ab'",
        "function() error('ab') end, 'a'",
        'expected an error "a", got "ab"',
      },
      {
        "error",
        "function() error({ 1 }) end, { 1 }",
        "function() error({ 2 }) end, { 1 }",
        "expected an error { 1 }, got { 2 }",
      },
      {
        "error_matches",
        "function() error('ab') end, '^a'",
        "function() end, 'nil'",
        'expected an error that matches "nil", got none',
      },
    }) do
      local name, right, wrong, text = table.unpack(row)
      for _, form in ipairs({ "%s", "is_%s", "are.%s", "has_%s", "is_not.no.%s" }) do
        load(("assert.%s(%s)"):format(form:format(name), right))()
        fails(("assert.%s(%s)"):format(form:format(name), wrong), text)
      end
      for _, form in ipairs({ "not_%s", "is_not_%s", "are_not.%s", "has_no.%s", "has.no.%s", "is.Not.%s" }) do
        load(("assert.%s(%s)"):format(form:format(name), wrong))()
        fails(("assert.%s(%s)"):format(form:format(name), right), "")
      end
    end
  end)

  it("is still Lua's own function", function()
    assert.same({ 1, 2 }, { assert(1, 2) })
    fails("assert(nil, 'why')", "why")
    assert.is_true(require("luassert") == assert)
  end)

  it("refuses what would check nothing", function()
    fails("assert.is_tru(true)", 'there is no assertion "is_tru"')
    fails("assert.same(nil)", "assert.same needs more arguments")
    fails("assert.has_error(nil)", "what should fail must be a function, not nil")
    fails("assert.spy(print).was_not.called()", "assert.spy needs a spy or a stub")
    fails("assert:is_not_nil(nil)", "call is_not_nil with a dot")
    fails("assert.spy(spy.new()).was_not:called()", "call called with a dot")
    fails("assert.spy(spy.new()).was_not.called('why')", "the count of calls must be a number")
    fails("assert.is_nil(Test.Join().room)", "a client has no room; write Room")
    fails("Test:Join()", "call Test's functions with a dot")
    fails("it('late', print)", "it belongs at a file's top level or in describe")
  end)

  it("takes a suite's own assertions and matchers", function()
    require("say"):set("has_table.positive", "%s lacks a table at %s, 100%%")
    assert:register("assertion", "has_table", function(state, arguments)
      state.failure_message = arguments[3] and "mod is " .. tostring(state.mod)
      return type(arguments[1][arguments[2]]) == "table"
    end, "has_table.positive")
    load("assert.has_table({ a = {} }, 'a') assert.not_has_table({}, 'a') assert.is_table({})")()
    fails("assert.has_table({ a = 1 }, 'a')", '{ a = 1 } lacks a table at "a", 100%')
    fails("assert.is_not.has_table({ {} }, 1)", "expected has_table not to hold")
    fails("assert.is_not.has_table({ {} }, 1, true)", "mod is false")

    assert:register("matcher", "over", function(_, arguments)
      return function(value)
        return value > arguments[1] or nil
      end
    end)
    load("assert.same({ match.is_over(1), match.is_not_over(1) }, { 2, 1 })")()
    fails("assert.same(match.is_over(1), 1)", "expected match.over(1), got 1")
    fails("assert.register('assertion', 'a', print)", "write assert:register(")
  end)

  it("compares tables that contain themselves", function()
    local first, second = { n = 1 }, { n = 1 }
    first.self, second.self = first, second
    assert.same(first, second)
    second.n = 2
    assert.not_same(first, second)
  end)
end)

describe("a spy", function()
  it("keeps each call as it was made, and calls through", function()
    local owner, list = { count = rawlen }, { 1 }
    local counting = spy.on(owner, "count")
    assert.spy(counting).was_not.called()
    assert.equal(1, owner.count(list))
    list[2] = 2
    assert.spy(owner.count).was.called(1)
    assert.spy(counting).was_called_with({ 1 })
    assert.spy(counting).was.called_with(match.is_ref(list))
    assert.spy(counting).was.called_with(match.any_of(match.is_nil(), match.is_table()))
    assert.spy(counting).was_not.called_with(match.is_not_table())
    assert.spy(counting).was_not.called_with()
    assert.spy(counting).was_not.called_with({ 1 }, nil)
    local trailing = spy.new(function() end)
    trailing(1, nil)
    assert.spy(trailing).was.called_with(1, nil)
    assert.spy(trailing).was_not.called_with(1)
    assert.spy(counting).was.returned_with(match.is_near(1.1, 0.2))
    assert.spy(counting).was.called_at_least(1)
    assert.spy(counting).was_not.called_more_than(1)
    counting:revert()
    assert.equal(rawlen, owner.count)
    fails(
      "local s = spy.new() s(1, 'a') assert.spy(s).was.called_with(2)",
      'expected a call with (2), got (1, "a")'
    )
    fails("assert.spy(spy.new()).was.called(2)", "expected it to be called 2 time(s), and it was called 0")
  end)

  it("as a stub, answers in place of the function", function()
    local owner = { roll = print }
    local roll = stub(owner, "roll", 4).on_call_with(match._, "loaded").returns(6, 6)
    assert.same({ 4, 6, 6 }, { owner.roll(1), owner.roll(1, "loaded") })
    roll.invokes(math.abs)
    assert.equal(2, owner.roll(-2))
    assert.stub(owner.roll).was.called(3)
  end)

  it("as a mock, covers a whole table", function()
    local owner = mock({ inner = { fail = error } }, true)
    owner.inner.fail("x")
    assert.stub(owner.inner.fail).was.called_with("x")
    assert.equal(error, mock.revert(owner).inner.fail)
  end)
end)

describe("as in luassert", function()
  it("same compares raw fields, and a proxy by what it presents", function()
    local Quiet = {
      __pairs = function()
        return next, {}
      end,
    }
    assert.not_same(setmetatable({ gold = 1 }, Quiet), setmetatable({ gold = 2 }, Quiet))
    local proxy = setmetatable({}, {
      __pairs = function()
        return next, { gold = 1 }
      end,
    })
    assert.same({ gold = 1 }, proxy)
    assert.not_same({}, proxy)
    assert.same({}, setmetatable({}, { __pairs = error }))
  end)

  it("same reads inherited fields, and asks __eq of the tables inside", function()
    assert.same({ gold = 1 }, setmetatable({}, { __index = { gold = 1 } }))
    assert.not_same({ gold = 1 }, setmetatable({}, { __index = error }))
    local ById = {
      __eq = function(first, second)
        return first.id == second.id
      end,
    }
    local first, second = setmetatable({ id = 1, seen = 1 }, ById), setmetatable({ id = 1, seen = 2 }, ById)
    assert.same({ first }, { second })
    assert.not_same(first, second)
  end)

  it("a spy takes an object that cannot be iterated", function()
    local door = setmetatable({ open = rawlen }, { __pairs = error })
    local open = spy.on(door, "open")
    open(door)
    assert.spy(door.open).was.called_with(match.is_ref(door))
    load("assert.spy(...).was.called.at_least(1) assert.spy(...).was_not.called.more_than(1)")(door.open)
    assert.spy(door.open).was_not.called_with(match._, match._)
    assert.equal(rawlen, open:revert())
    assert.equal(rawlen, mock.revert(mock(door)).open)
  end)

  it("a spy gives a class its method back", function()
    local Door = Class("Door")
    Door.Open = rawlen
    local snapshot = assert:snapshot()
    stub(Door, "Open", 7)
    assert.equal(7, Door:New():Open())
    snapshot:revert()
    assert.equal(rawlen, Door.Open)
  end)

  it("a stub keeps the arguments of a case as they were", function()
    local order = { count = 1 }
    local price = stub().on_call_with(order).returns(5)
    order.count = 2
    assert.same({ 5 }, { price({ count = 1 }), price(order) })
  end)

  it("has the rarer assertions", function()
    assert.array({ 1, 2 }).has.no.holes()
    assert.equal(2, assert.array({ 1, nil, 3 }).has.holes())
    assert.returned_arguments(2, nil, nil)
    assert.not_returned_arguments(1)
    load("assert.error.matches(function() error('no gold') end, 'gold')")()
    assert.is_true(match.is_string()("text"))
  end)
end)

it("spies on a function that spies use themselves, and counts its calls", function()
  local pack = spy.on(table, "pack")
  local before = pack:called()
  local _ = table.pack(1)
  pack:revert()
  assert.same({ false, true, false }, { before, pack:called(), (pack:called(2)) })
end)
