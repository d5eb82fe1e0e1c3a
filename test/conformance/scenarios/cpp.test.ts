import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { beforeAll, describe } from "vitest";
import { suiteFolder } from "../../../lua/engine_rpc/tests/build.js";
import { compile, hasCxx } from "../../../lua/engine_rpc/tests/cxx.js";
import { nativeArguments, SCENARIOS, scenarioSuite } from "./suite.js";

describe.skipIf(!hasCxx)("a C++ program, with a Lua state for each end", () => {
  let program: string;
  const folder = suiteFolder();
  beforeAll(() => {
    [program] = compile(join(SCENARIOS, "hosts/native.cpp"), folder());
  });

  scenarioSuite((scenario) =>
    execFileSync(program, nativeArguments(scenario), { encoding: "utf8" }).split("\n"),
  );
});
