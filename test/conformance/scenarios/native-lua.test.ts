import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { onEachLua } from "../../support/luas.js";
import { nativeArguments, SCENARIOS, scenarioSuite } from "./suite.js";

onEachLua(({ program, flags }) => {
  scenarioSuite((scenario) => {
    const args = [...flags, join(SCENARIOS, "hosts/native.lua"), ...nativeArguments(scenario)];
    return execFileSync(program, args, { encoding: "utf8" }).split("\n");
  });
});
