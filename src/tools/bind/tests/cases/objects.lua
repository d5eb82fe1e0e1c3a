local check, kit, host = require("check"), require("fixture").kit, _G.host
local case, equal, fails, alive = check.case, check.equal, check.fails, check.alive

case("one object is one userdata, through whichever base", function()
  local weighed = kit.crateAsWeighed()
  equal(weighed:weight(), 70)
  equal(weighed.name ~= nil, host.hasRtti == true)
  local crate = kit.theCrate()
  assert(rawequal(weighed, crate) and rawequal(kit.crateAsNamed(), crate))
  equal(
    { crate:name(), crate:weight(), crate:size(), crate:size(1), kit.classify(crate) },
    { "named", 70, 9, 1, "Crate" }
  )
  local own = kit.Crate()
  assert(rawequal(kit.asWeighed(own), own))
  local diamond = kit.Diamond()
  diamond.id = 4
  assert(rawequal(kit.rootOf(diamond), diamond) and diamond.id == 4)
end)

case("a base's method passes itself to a callback as the derived class", function()
  local size
  kit.Crate():visit(function(self)
    size = self:size()
  end)
  equal(size, 9)
end)

case("an object and its first member stay two things", function()
  local body = kit.Body()
  assert(not rawequal(body, body.at) and rawequal(body.at, body:position()))
  local vec = kit.Vec()
  kit.remember(vec)
  assert(rawequal(kit.remembered(), vec))
end)

case("a member, a returned pointer and a cursor keep their owner alive", function()
  local at, position, leaf = kit.Body().at, kit.Body():position(), kit.Tree():grow()
  local tree = kit.Tree()
  tree:grow()
  local cursor = tree:cursor()
  tree = nil -- luacheck: ignore
  equal({ alive(), at.y, position.y, leaf.value, cursor:value() }, { 4, 2, 2, 3, 3 })
end)

case("a member is gone with the owner that the host destroys", function()
  local body = host.createBody()
  local at = body.at
  host.destroyBody(body)
  fails("kit.Vec whose owner is gone", function()
    return at.x
  end)
  fails("kit.Body that was destroyed", body.position, body)
end)

case("a newcomer at the same address is another object", function()
  local old = host.createBody()
  host.destroyBody(old)
  local crate = host.createCrate()
  equal({ crate:weight(), crate.at }, { 70 })
  host.destroyCrate(crate)
  local new = host.createBody()
  equal({ rawequal(old, new), new.at.x, tostring(old) }, { false, 1, "kit.Body: destroyed" })
  host.destroyBody(new)
end)

case("what C++ was handed lives as long as the receiver, and ends after it", function()
  local machine = kit.Machine(kit.Part())
  machine:add(kit.Part())
  machine:addAll({ kit.Part(), kit.Part() })
  machine:setSlot(0, kit.Part())
  machine:setSlot(1, kit.Part())
  machine.spare = kit.Part()
  machine:setTitle(("t"):rep(60))
  machine:setSamples({ 1, 2, 3 }, 3)
  equal({ alive(), machine:sum(), machine:title(), machine:lastSample() }, { 7, 7, ("t"):rep(60), 3 })
  machine = nil -- luacheck: ignore
  equal({ alive(), kit.Machine.lastSum }, { 0, 7 })
end)

case("a setter releases the earlier one, unless it is held otherwise", function()
  local machine, part = kit.Machine(), kit.Part()
  for _ = 1, 5 do
    machine:setMain(kit.Part())
  end
  equal(alive(), 2)
  machine:add(part)
  machine:setMain(part)
  machine:setMain(nil)
  part = nil -- luacheck: ignore
  equal({ alive(), machine:sum() }, { 1, 1 })
  local other = kit.Part()
  machine:add(other)
  machine:remove(other)
  other = nil -- luacheck: ignore
  equal(alive(), 1)
end)

case("a receiver that C++ owns keeps things while Lua has forgotten it", function()
  local tree = kit.Tree()
  tree:machine():setMain(kit.Part())
  equal({ alive(), tree:machine():sum() }, { 1, 1 })
end)

case("a long ring of objects is freed", function()
  collectgarbage("stop")
  local first = kit.Link()
  local last = first
  for _ = 1, 20000 do
    local link = kit.Link()
    link:setNext(last)
    last = link
  end
  first:setNext(last)
  collectgarbage("restart")
end)

case("a call takes an object over, or gives one", function()
  local tree, leaf, moved = kit.Tree(), kit.Leaf(), kit.makeLeaf()
  tree:adopt(leaf)
  fails("kit.Tree.adopt", tree.adopt, tree, leaf)
  tree:graft(moved)
  fails("destroyed", function()
    return moved.value
  end)
  equal({ leaf.value, #tree:all(), rawequal(tree:all()[1], leaf) }, { 3, 2, true })
  tree:pluck()
  equal(alive(), 1)
  assert(rawequal(tree:pluck(), leaf))
  tree = nil -- luacheck: ignore
  equal({ alive(), leaf.value }, { 1, 3 })
end)

case("a call destroys an object, and what goes with it", function()
  for _, tree in ipairs({ kit.plant(), kit.Tree() }) do
    local shed = tree:grow()
    tree:shed()
    fails("kit.Leaf that was destroyed", function()
      return shed.value
    end)
    local leaf = tree:grow()
    kit.fell(tree)
    fails("kit.Leaf.value: cannot take", function()
      return leaf.value
    end)
    fails("kit.Tree that was destroyed", kit.fell, tree)
  end
end)

case("assigning a unique_ptr ends the object that it had", function()
  local pot = kit.Pot()
  pot.leaf = kit.Leaf()
  local old = pot.leaf
  pot.leaf = kit.Leaf()
  fails("kit.Leaf that was destroyed", function()
    return old.value
  end)
  equal({ alive(), pot.leaf.value }, { 1, 3 })
end)

case("a shared object is one handle, and lives while either side has it", function()
  local mixer = kit.Mixer()
  mixer.sound = kit.loadSound()
  local notes = { [mixer.sound] = "found" }
  equal(notes[mixer.sound], "found")
  local own = kit.Sound()
  assert(rawequal(own:self(), own))
  mixer.sound, own, notes = own, nil, nil -- luacheck: ignore
  equal(alive(), 1)
  mixer.sound = nil
  local body = host.shareBody()
  equal({ alive(), body.at.x }, { 1, 1 })
end)

case("an error over a later argument leaks no temporary", function()
  local counted = kit.Counted()
  for _ = 1, 200 do
    fails("kit.combine", kit.combine, counted, ("x"):rep(100), "no integer")
  end
  equal(alive(), 1)
end)

case("running out of memory at any point skips no destructor", function()
  local long, tree = ("x"):rep(100), kit.Tree()
  local function work()
    kit.combine(kit.Counted(), long, 1)
    kit.index({ [long] = { 1 } })
    kit.apply(function(text)
      return text .. long
    end)
    kit.loadSound()
    tree:grow()
    tree:pluck()
  end
  local allowance = 0
  while not host.withAllocationLimit(allowance, work) do
    allowance = allowance + 1
  end
  assert(allowance > 5)
end)
