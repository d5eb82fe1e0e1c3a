import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describe } from "vitest";
import { programs } from "../../support/programs.js";
import { nativeArguments, SCENARIOS, scenarioSuite } from "./suite.js";

describe.skipIf(!programs.lua)("stock Lua 5.4, on the core compiled to Lua", () => {
  scenarioSuite((scenario) => {
    const args = [join(SCENARIOS, "hosts/native.lua"), ...nativeArguments(scenario)];
    return execFileSync(programs.lua!, args, { encoding: "utf8" }).split("\n");
  });
});
