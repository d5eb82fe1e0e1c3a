import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { tempFolder } from "../../../../test/support/games.js";
import { programs } from "../../../../test/support/programs.js";
import {
  BUILD_TIMEOUT_MS,
  canBind,
  generate,
  joinSources,
  run,
  SANITIZERS,
  sourcesIn,
  STRICT,
} from "./build.js";

const HEADER = `#pragma once
#include <memory>
#include <vector>
struct Unit { int health; };
struct Order { Unit* unit; };
struct Plan { int turn; Order order; };
struct Tent { std::unique_ptr<Unit> guard = std::make_unique<Unit>(Unit{7}); };
class Camp {
 public:
  std::shared_ptr<Unit> chief = std::make_shared<Unit>(Unit{8});
  std::vector<Unit> crew = {Unit{9}};
  Order standing = {};
  void give(Order order) { units.push_back(order.unit); }
  void addPlan(const Plan& plan) { units.push_back(plan.order.unit); }
  int health() const { int sum = 0; for (Unit* unit : units) sum += unit->health; return sum; }
  Unit& guardOf(const Tent& tent) const { return *tent.guard; }
  Unit* rawChief() { return chief.get(); }
  Unit& firstOfCrew() { return crew[0]; }
 private:
  std::vector<Unit*> units;
};
inline void camp_enlist(Camp* camp, Unit* unit) { camp->give({unit}); }
inline void add_visitor(Camp*, Unit*) {}
inline void remove_visitor(Camp*, Unit*) {}
class Squad {
 public:
  void setFlank(bool isLeft, Unit* unit) { flanks[isLeft] = unit; }
  void setTarget(Unit* target) { targets[targets[0] != nullptr] = target; }
  int flankHealth() const { return flanks[0]->health + flanks[1]->health; }
  int targetHealth() const { return targets[0]->health + targets[1]->health; }
 private:
  Unit* flanks[2] = {};
  Unit* targets[2] = {};
};`;

const SETTERS_HEADER = `#pragma once
#include <functional>
#include <map>
#include <vector>
struct Unit { int health; };
struct Flag { int colour; };
class Squad {
 public:
  void setTarget(Unit* attacker, Unit* target) { targets[attacker] = target; }
  void setRank(Unit* unit, int rank) const { ranks[rank] = unit; }
  void setLead(Unit* unit) { leader = unit; }
  void setLead(Flag* given) { flag = given; }
  void setScout(Unit*, bool) {}
  void setName(const char* text, int length) { name = text + length - 1; }
  int targetHealth() const { int sum = 0; for (auto [a, b] : targets) sum += a->health + b->health; return sum; }
  int rankHealth() const { return ranks[0]->health + ranks[1]->health; }
  int lead() const { return leader->health + flag->colour; }
 private:
  std::map<Unit*, Unit*> targets;
  mutable Unit* ranks[2] = {};
  Unit* leader = nullptr;
  Flag* flag = nullptr;
  const char* name = nullptr;
};
inline int muster(const std::function<Unit*(int)>& recruit) {
  const std::vector<Unit*> units = {recruit(1), recruit(2), recruit(3)};
  return units[0]->health + units[1]->health + units[2]->health;
}`;

const SETTERS_SCRIPT = `local war = require("war")
local squad = war.Squad()
local given = setmetatable({}, { __mode = "v" })
for index = 1, 2 do
  squad:setTarget(war.Unit(index), war.Unit(10 * index))
  squad:setRank(war.Unit(index), index - 1)
  local leader, scout = war.Unit(100 * index), war.Unit(index)
  squad:setLead(leader)
  squad:setScout(scout, true)
  given["leader" .. index], given["scout" .. index] = leader, scout
end
squad:setLead(war.Flag(7))
collectgarbage()
collectgarbage()
print(squad:targetHealth(), squad:rankHealth(), squad:lead())
print(given.leader1, given.leader2.health, given.scout1, given.scout2.health)
local before = collectgarbage("count")
for index = 1, 100 do
  squad:setName(("x"):rep(10000) .. index, 1)
end
collectgarbage()
print(collectgarbage("count") - before < 100)
print(war.muster(function(health)
  collectgarbage()
  return war.Unit(health)
end))`;

const SCRIPT = `local war = require("war")
local squad = war.Squad()
squad:setFlank(true, war.Unit(1))
squad:setFlank(false, war.Unit(2))
squad:setTarget(war.Unit(10))
squad:setTarget(war.Unit(20))
local camp, order, plan = war.Camp(), war.Order(), war.Plan()
for health = 1, 2 do
  order.unit, plan.order.unit = war.Unit(health), war.Unit(10 * health)
  camp:give(order)
  camp:addPlan(plan)
end
order.unit = war.Unit(5)
camp.standing = order
order.unit, plan.order.unit = nil, nil
war.camp_enlist(camp, war.Unit(100))
local guard = camp:guardOf(war.Tent())
local chief, hand = camp:rawChief(), camp:firstOfCrew()
camp.chief, camp.crew = nil, {}
local visitors = setmetatable({}, { __mode = "v" })
for index = 1, 2 do
  local visitor = war.Unit(index)
  visitors[index] = visitor
  war.add_visitor(camp, visitor)
end
war.remove_visitor(camp, visitors[1])
collectgarbage()
collectgarbage()
print(squad:flankHealth(), squad:targetHealth(), camp:health(), camp.standing.unit.health, guard.health)
for _, gone in ipairs({ chief, hand }) do
  print(select(2, pcall(function() return gone.health end)):match("destroyed"))
end
print((pcall(function() camp.crew = { first = war.Unit(1) } end)))
print(visitors[1], visitors[2].health)`;

/** What the script prints under the sanitizers. */
async function runBound(header: string, script: string, rules: object): Promise<string> {
  const folder = tempFolder({
    "war.json": JSON.stringify({ module: "war", headers: ["war.h"], ...rules }),
    "war.h": header,
    "war.lua": script,
  });
  const out = join(folder, "generated");
  await generate(join(folder, "war.json"), out);
  const sources = [...sourcesIn(out), join(import.meta.dirname, "libraries/interpreter.cpp")];
  const flags = [...STRICT, ...SANITIZERS, "-I.", "-DMODULE=war"];
  await run(
    programs.cxx!,
    [...flags, joinSources(sources, folder), ...programs.luaDev!.link, "-o", "war"],
    folder,
  );
  return run(join(folder, "war"), ["war.lua"], folder);
}

describe.skipIf(!canBind)("the default rules of ownership", { timeout: BUILD_TIMEOUT_MS }, () => {
  it("keep what keyed setters, copies, C-style functions and results point to, and notice what is freed", async () => {
    const rules = { keeps: ["Squad::setTarget"], releases: ["remove_visitor(2)"] };
    expect(await runBound(HEADER, SCRIPT, rules)).toBe(
      "3\t30\t133\t5\t7\ndestroyed\ndestroyed\nfalse\nnil\t2\n",
    );
  });

  it("release only what a setter has surely replaced, and keep each object that a callback has made", async () => {
    expect(await runBound(SETTERS_HEADER, SETTERS_SCRIPT, { replaces: ["Squad::setScout"] })).toBe(
      "33\t3\t207\nnil\t200\tnil\t2\ntrue\n6\n",
    );
  });
});
