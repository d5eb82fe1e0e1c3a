import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { tempFolder } from "../../../../test/support/games.js";
import { programs } from "../../../../test/support/programs.js";
import { BUILD_TIMEOUT_MS, canBind, compile, generate, run, SANITIZERS, sourcesIn } from "./build.js";

const path = (name: string): string => join(import.meta.dirname, "libraries", name);

for (const name of ["box2d", "tinyxml2", "bullet"] as const) {
  const library = programs[name];

  describe.skipIf(!canBind || !library)(`the library ${name}`, () => {
    it(
      "is bound to 95%, and a Lua program gives what its C++ twin gives",
      { timeout: BUILD_TIMEOUT_MS },
      async () => {
        const folder = tempFolder();
        const config = readFileSync(path(`${name}.json`), "utf8");
        expect(config.trimEnd().split("\n").length).toBeLessThanOrEqual(30);
        const summary = await generate(path(`${name}.json`), folder);
        expect(Number(/\(([\d.]+)%\)/.exec(summary)![1])).toBeGreaterThanOrEqual(95);

        const cxx = programs.cxx!;
        // Instrumenting the largest would double the suite's time. Its allocations are still watched.
        const flags = [
          ...(name === "bullet" ? [] : SANITIZERS),
          ...library!.compile,
          `-DMODULE=${JSON.parse(config).module}`,
        ];
        const objects = await compile(cxx, [...sourcesIn(folder), path("interpreter.cpp")], flags, folder);
        await run(
          cxx,
          [...SANITIZERS, ...objects, ...library!.link, ...programs.luaDev!.link, "-o", "interpreter"],
          folder,
        );
        await run(cxx, [path(`${name}.cpp`), ...library!.compile, ...library!.link, "-o", "twin"], folder);

        const expected = await run(join(folder, "twin"), []);
        expect(expected).toMatch(/\d.*\n.*\d/);
        expect(await run(join(folder, "interpreter"), [path(`${name}.lua`)])).toBe(expected);
      },
    );
  });
}
