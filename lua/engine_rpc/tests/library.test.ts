import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { writeFiles } from "../../../test/support/games.js";
import { onEachLua } from "../../../test/support/luas.js";
import { buildLibrary, suiteFolder } from "./build.js";
import { GAME } from "./game.js";

const CASES = join(import.meta.dirname, "cases");

const SETTINGS = { default: {}, tight: { maxInFlight: 3, limits: { rpcBytes: 100, waitingMessages: 4 } } };

describe("the Lua library", () => {
  const folder = suiteFolder();

  beforeAll(() => {
    for (const [name, settings] of Object.entries(SETTINGS)) {
      writeFiles(join(folder(), "game"), { ...GAME, "tidewire.json": JSON.stringify(settings) });
      buildLibrary(join(folder(), "game"), join(folder(), name));
    }
  });

  onEachLua(({ program, flags }) => {
    describe.each(readdirSync(CASES))("%s", (file) => {
      const source = readFileSync(join(CASES, file), "utf8");
      it.each([...source.matchAll(/^test\(\s*"(.+)",/gm)].map(([, name]) => name))("%s", (name) => {
        const args = [join(import.meta.dirname, "harness.lua"), folder(), join(CASES, file), name];
        const { stdout, stderr } = spawnSync(program, [...flags, ...args], {
          encoding: "utf8",
          timeout: 50_000,
        });
        expect((stderr + stdout).trim()).toBe("passed");
      });
    });
  });
});
