import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { tempFolder } from "../games.js";
import { programs } from "../programs.js";
import { BUILD_TIMEOUT_MS, canBind, generate, run, SANITIZERS, sourcesIn, STRICT } from "./build.js";

const HEADER = `#pragma once
struct Unit { int health; };
class Squad {
 public:
  void setFlank(bool isLeft, Unit* unit) { flanks[isLeft] = unit; }
  void setTarget(Unit* attacker, Unit* target) { targets[attacker->health] = target; }
  int flankHealth() const { return flanks[0]->health + flanks[1]->health; }
  int targetHealth() const { return targets[0]->health + targets[1]->health; }
 private:
  Unit* flanks[2] = {};
  Unit* targets[2] = {};
};`;

const SCRIPT = `local war = require("war")
local squad = war.Squad()
squad:setFlank(true, war.Unit(1))
squad:setFlank(false, war.Unit(2))
squad:setTarget(war.Unit(0), war.Unit(10))
squad:setTarget(war.Unit(1), war.Unit(20))
collectgarbage()
collectgarbage()
print(squad:flankHealth(), squad:targetHealth())`;

describe.skipIf(!canBind)("a setter that stores several objects", { timeout: BUILD_TIMEOUT_MS }, () => {
  it("keeps them all if a flag comes first, or if the config says so", async () => {
    const folder = tempFolder({
      "war.json": JSON.stringify({ module: "war", headers: ["war.h"], keeps: ["Squad::setTarget"] }),
      "war.h": HEADER,
      "war.lua": SCRIPT,
    });
    const out = join(folder, "generated");
    await generate(join(folder, "war.json"), out);
    const sources = [...sourcesIn(out), join(import.meta.dirname, "libraries/interpreter.cpp")];
    const flags = [...STRICT, ...SANITIZERS, "-I.", "-DMODULE=war"];
    await run(programs.cxx!, [...flags, ...sources, ...programs.luaDev!.link, "-o", "war"], folder);
    expect(await run(join(folder, "war"), ["war.lua"], folder)).toBe("3\t30\n");
  });
});
