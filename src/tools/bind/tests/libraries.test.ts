import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { tempFolder } from "../../../../test/support/games.js";
import { programs } from "../../../../test/support/programs.js";
import { BUILD_TIMEOUT_MS, canBind, compile, generate, run, SANITIZERS, sourcesIn } from "./build.js";

const path = (name: string): string => join(import.meta.dirname, "libraries", name);

type Library = NonNullable<typeof programs.luaDev>;

/** Binds a library by its config. Returns the summary, and what its Lua program prints under the sanitizers. */
async function runScript(
  name: string,
  library: Library,
  folder: string,
): Promise<{ summary: string; output: string }> {
  const config = readFileSync(path(`${name}.json`), "utf8");
  expect(config.trimEnd().split("\n").length).toBeLessThanOrEqual(30);
  const summary = await generate(path(`${name}.json`), folder);
  const cxx = programs.cxx!;
  // Instrumenting the largest would double the suite's time. Its allocations are still watched.
  const flags = [
    ...(name === "bullet" ? [] : SANITIZERS),
    ...library.compile,
    `-DMODULE=${JSON.parse(config).module}`,
  ];
  const object = await compile(cxx, [...sourcesIn(folder), path("interpreter.cpp")], flags, folder);
  await run(
    cxx,
    [...SANITIZERS, object, ...library.link, ...programs.luaDev!.link, "-o", "interpreter"],
    folder,
  );
  return { summary, output: await run(join(folder, "interpreter"), [path(`${name}.lua`)], folder) };
}

for (const name of ["box2d", "tinyxml2", "bullet"] as const) {
  const library = programs[name];

  describe.skipIf(!canBind || !library)(`the library ${name}`, { timeout: BUILD_TIMEOUT_MS }, () => {
    it("is bound to 95%, and a Lua program gives what its C++ twin gives", async () => {
      const folder = tempFolder();
      const { summary, output } = await runScript(name, library!, folder);
      expect(Number(/\(([\d.]+)%\)/.exec(summary)![1])).toBeGreaterThanOrEqual(95);
      await run(
        programs.cxx!,
        [path(`${name}.cpp`), ...library!.compile, ...library!.link, "-o", "twin"],
        folder,
      );
      const expected = await run(join(folder, "twin"), []);
      expect(expected).toMatch(/\d.*\n.*\d/);
      expect(output).toBe(expected);
    });
  });
}

const EVERYDAY_OUTPUT = {
  glm: [
    "5.5\t0.5\t7.5",
    "-4.0\t0.0\t3.0",
    "-0.6\t0.0\t-0.8",
    "13.0\t12.0\ttrue\t4.0",
    "2.0\t2.0\t0.0",
    "0.0\t0.0\t1.0",
    "1.0\t2.0\t0.0",
    "0.5\t0.5\t0.688",
  ],
  yaml: [
    "Ann\t10\trope",
    "false\t7\t2",
    "hp\t10",
    "size\t2",
    "name: Ann",
    "stats: {hp: 30, size: 2}",
    "items: [sword, rope, lamp]",
    "title: Sir",
    "level: 30",
    "bad conversion",
    "end of sequence",
  ],
  jsoncpp: [
    "true\t",
    "Ann\t2.5\t2\t10",
    "nil\t3\ttrue",
    "alive items name place scores size",
    '{"alive":true,"items":["lamp"],"name":"Bob","place":{"x":0.5},"scores":[1,2.5,6],"size":6}',
    "false\tLine 1, Column 5",
  ],
  imgui: ["true\ttrue\tAnnabel\t1\t0.5", "true\ttrue"],
};

for (const name of ["glm", "yaml", "jsoncpp", "imgui"] as const) {
  const library = programs[name];

  describe.skipIf(!canBind || !library)(`the library ${name}`, { timeout: BUILD_TIMEOUT_MS }, () => {
    it("does its everyday job from Lua", async () => {
      const { output } = await runScript(name, library!, tempFolder());
      expect(output).toBe(`${EVERYDAY_OUTPUT[name].join("\n")}\n`);
    });
  });
}
