import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, it } from "vitest";
import { TESTING_MODULE } from "../../../src/tools/testing/tests/module.js";
import { onBothHosts } from "./hosts.js";

const read = (path: string) => readFileSync(join(import.meta.dirname, path), "utf8");

onBothHosts(
  (host) => {
    describe.each(readdirSync(join(import.meta.dirname, "cases")))("%s", (file) => {
      const module = basename(file, ".lua");
      const modules = {
        testing: TESTING_MODULE,
        harness: read("harness.lua"),
        [module]: read(`cases/${file}`),
      };
      const names = [...read(`cases/${file}`).matchAll(/^ {2}test\(\s*"(.+)",/gm)].map(([, name]) => name);
      it.each(names)("%s", async (name) => {
        // While a game starts, a slow machine does not pass for a script that runs away.
        const game = `Async(require("harness").run, "${module}", "${name}")`;
        expect(await host({ ...modules, game }, [1])).toEqual(["passed"]);
      });
    });

    it("logs text as it is, and anything else as its dump", async () => {
      const game = 'Log("a", 1, nil, { x = "b" }) Log.Warn("\\255", Vector()) Log.Error({}) Log()';
      expect(await host({ game }, [])).toEqual(['a 1 nil { x = "b" }', '"\\xFF" Vector(0, 0, 0)', "{}", ""]);
    });
  },
  {
    "Lua 5.3": undefined,
    "Lua 5.5": undefined,
    // It has no integers, no ephemerons, and fewer metamethods.
    LuaJIT:
      /^(metamethods are|pairs shows|a class that nothing|a small table|integers keep|a vector has|operators take|methods work)/,
  },
);
