import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { ROOT, writeFiles } from "../../../test/support/games.js";
import { programs } from "../../../test/support/programs.js";
import { buildLibrary, suiteFolder } from "./build.js";
import { compile, hasCxx, luaAsCxx } from "./cxx.js";
import { GAME } from "./game.js";

const SOURCE = join(import.meta.dirname, "header.cpp");
const NAMES = [...readFileSync(SOURCE, "utf8").matchAll(/^ +\{"(.+)", \w+\},\r?$/gm)].map(([, name]) => name);

describe.skipIf(!hasCxx)("the C++ header", () => {
  const folder = suiteFolder();
  const hosts: string[] = [];

  beforeAll(() => {
    writeFiles(join(folder(), "game"), GAME);
    buildLibrary(join(folder(), "game"), join(folder(), "out"));
    const links = [programs.luaDev!.link, luaAsCxx(join(folder(), "probe"))].filter(
      (link) => link !== undefined,
    );
    hosts.push(...compile(SOURCE, folder(), links));
  });

  it.each(NAMES)("%s", (name) => {
    for (const host of hosts) {
      expect(execFileSync(host, [join(folder(), "out"), name], { encoding: "utf8" }).trim()).toBe("passed");
    }
  });

  it("compiles without exceptions or RTTI, as in Unreal", () => {
    const flags = ["-std=c++17", "-Wall", "-Wextra", "-fno-exceptions", "-fno-rtti", "-fsyntax-only"];
    const args = [...flags, `-I${join(ROOT, "native")}`, ...programs.luaDev!.compile, SOURCE];
    expect(spawnSync(programs.cxx!, args, { encoding: "utf8" })).toMatchObject({ status: 0, stderr: "" });
  });
});
