import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { type Files, ROOT, tempFolder, tidewire, writeFiles } from "../../../../test/support/games.js";
import { programs } from "../../../../test/support/programs.js";
import { BUILD_TIMEOUT_MS, canBind, run } from "./build.js";

const HEADER = "struct Door { int width; void open(Door* other); };";

function project(config: object, files: Files = {}): string {
  const text = JSON.stringify({ module: "house", headers: ["door.h"], ...config });
  return tempFolder({ "house.json": text, "door.h": HEADER, ...files });
}

async function bind(folder: string): Promise<{ status: number | null; stdout: string; stderr: string }> {
  const running = tidewire("bind", join(folder, "house.json"));
  return { status: await running.exited, stdout: running.stdout, stderr: running.stderr };
}

const generated = (folder: string, name: string): string =>
  readFileSync(join(folder, "generated", name), "utf8");

function eachOutput<Fact>(folder: string, read: (path: string) => Fact): Record<string, Fact> {
  const names = readdirSync(join(folder, "generated")).filter((name) => name.includes("."));
  return Object.fromEntries(names.map((name) => [name, read(join(folder, "generated", name))]));
}

describe.skipIf(!canBind)("tidewire bind", () => {
  it("writes the same files anywhere, and leaves them untouched when nothing has changed", async () => {
    const [here, there] = [project({}), project({}, { "generated/house_lua_9.cpp": "stale" })];
    expect((await bind(here)).stdout).toContain("Bound 2 of 2 public members (100%)");
    await bind(there);
    const text = (path: string) => readFileSync(path, "utf8");
    expect(eachOutput(there, text)).toEqual(eachOutput(here, text));
    const changed = (path: string) => statSync(path).mtimeMs;
    const before = eachOutput(here, changed);
    expect((await bind(here)).stdout).toContain("Nothing changed");
    expect(eachOutput(here, changed)).toEqual(before);
  });

  it("binds a C library with thousands of functions and macros", { timeout: BUILD_TIMEOUT_MS }, async () => {
    const lines = Array.from({ length: 7000 }, (_, n) => `int gl${n}(int, float);\n#define GL_${n} ${n}\n`);
    const { stdout, stderr } = await bind(project({}, { "door.h": lines.join("") }));
    expect([stderr, stdout]).toEqual(["", expect.stringContaining("Bound 14000 of 14000")]);
  });

  it("takes flags from compile_commands.json, and files as Windows saves them", async () => {
    const folder = tempFolder({
      "src/my headers/door.h": "\uFEFF#pragma once\r\n// A door.\r\nstruct Door { int WIDTH; };\r\n",
    });
    const command =
      'g++ -I"../src/my headers" -DWIDTH=span -fno-such-flag -std=gnu++11 -o a.o -c ../src/a.cpp';
    writeFiles(folder, {
      "house.json":
        '\uFEFF{ "module": "house", // note\r\n "headers": ["door.h"], "compileCommands": "build/compile_commands.json", }',
      "build/compile_commands.json": JSON.stringify([
        { directory: join(folder, "build"), file: "../src/a.cpp", command },
      ]),
    });
    expect(await bind(folder)).toMatchObject({ status: 0, stderr: "" });
    expect(generated(folder, "house.lua")).toContain("--- A door.\n---@class house.Door\n");
    expect(generated(folder, "house.lua")).toContain("---@field span integer");
  });

  it("takes MSVC's flags from a compile_commands.json", async () => {
    const command = String.raw`C:\VC\cl.exe /nologo /I"..\my headers" /DWIDTH=span /std:c++20 /Foa.obj -c ..\a.cpp`;
    const folder = project(
      { headers: ["gate.h"], compileCommands: "build/commands.json" },
      {
        "my headers/gate.h": "struct Gate { int WIDTH; char8_t mark; };",
        "build/commands.json": JSON.stringify([{ directory: ".", file: "..\\a.cpp", command }]),
      },
    );
    expect(await bind(folder)).toMatchObject({ status: 0, stderr: "" });
    expect(generated(folder, "house.lua")).toContain("---@field span integer");
  });

  it("warns of an instance that the config names and that does not compile", async () => {
    const header = `${HEADER} template <class T> T twice(T value) { return value + value; }`;
    const { status, stderr, stdout } = await bind(
      project({ instances: ["twice<int>", "twice<Door>"] }, { "door.h": header }),
    );
    expect([status, stdout]).toEqual([0, expect.stringContaining("Bound 3 of 4")]);
    expect(stderr).toMatch(
      /^warning: .*"twice<Door>" is left out: it does not compile: invalid operands.*\n$/,
    );
  });

  it("writes the same files whatever the line ends, the comments' encoding and the path", async () => {
    const header = "// A door.\nstruct Door {\n  struct { int x; } at;\n};\n#define WIDE \\\n  2\n";
    const clean = project({}, { "door.h": header });
    const saved = join(tempFolder(), "copy (2) #1 100%");
    const gbk = Buffer.from([0x2f, 0x2f, 0xc3, 0xc5, 0x0d]);
    writeFiles(saved, {
      "house.json":
        '{ // note\r"module": "house",\r"headers": ["door.h"], "compileCommands": "commands.json" }',
      "commands.json": JSON.stringify([
        { directory: saved, file: "A.CPP", command: "clang++ -Xclang -include -Xclang all.h -c A.CPP" },
      ]),
      "all.h": "",
      "door.h": Buffer.concat(
        header
          .split(/(?=  struct)/)
          .flatMap((part, index) => [...(index ? [gbk] : []), Buffer.from(part.replaceAll("\n", "\r"))]),
      ),
    });
    for (const folder of [clean, saved]) expect(await bind(folder)).toMatchObject({ status: 0, stderr: "" });
    const text = (path: string) => readFileSync(path, "utf8");
    expect(eachOutput(saved, text)).toEqual(eachOutput(clean, text));
  });

  it.each<[string, object, Files, RegExp]>([
    ["a header in UTF-16", {}, { "door.h": Buffer.from(`\uFEFF${HEADER}`, "utf16le") }, /UTF-16.*door\.h/],
    [
      "a header that does not compile",
      {},
      { "door.h": "struct Door {\n  Hinge hinge;\n};" },
      /door\.h:2:3: error: unknown type name 'Hinge'/,
    ],
    ["a missing header", { headers: ["gate.h"] }, {}, /house\.json: error: 'gate\.h' file not found/],
    ["a misspelt setting", { clases: [] }, {}, /no setting "clases"; choose from .*classes/],
    ["a module that is no name", { module: "my-house" }, {}, /"module": use letters.*\n$/],
    ["broken JSON", {}, { "house.json": '{\n"module" "house" }' }, /house\.json:2: this is not JSON/],
    [
      "a setting that comes twice",
      {},
      { "house.json": '{ "keeps": [],\n"keeps": [] }' },
      /house\.json:2: "keeps" is set twice/,
    ],
    ["a class that is not there", { classes: ["Gate"] }, {}, /"Gate" under "classes" matches nothing/],
    ["a misspelt rule", { destroys: ["Door::opn"] }, {}, /"Door::opn" under "destroys" matches nothing/],
    [
      "contents that are no objects",
      { contains: { Door: ["width"] } },
      {},
      /Door has no public getter or field "width"/,
    ],
    [
      "an instance of no template",
      { instances: ["Door::as<int>"] },
      {},
      /"Door::as<int>" under "instances" matches no function template/,
    ],
    [
      "a template that is not there",
      { templates: { Ints: "Array<int>" } },
      {},
      /"Array<int>" under "templates" .*no template named 'Array'/,
    ],
    ["a keyword as the module's name", { module: "end" }, {}, /no keyword of Lua/],
    ["a flag that clang refuses", { flags: ["-std=c++99"] }, {}, /-std=c\+\+99/],
  ])("stops at %s", async (_, config, files, message) => {
    const folder = project(config, files);
    expect(await bind(folder)).toMatchObject({ status: 1, stderr: expect.stringMatching(message) });
    expect(existsSync(join(folder, "generated"))).toBe(false);
  });

  it("says what to install when there is no libclang", async () => {
    const folder = project({});
    vi.stubEnv("LIBCLANG_PATH", join(folder, "nowhere"));
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(await bind(folder)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("apt install libclang"),
    });
  });
});

describe.skipIf(!canBind || !programs.cmake)("the page on bindings", () => {
  it(
    "builds with CMake and runs, and a build follows the header",
    { timeout: BUILD_TIMEOUT_MS },
    async () => {
      const page = readFileSync(join(ROOT, "docs/bind.md"), "utf8");
      const files = Object.fromEntries(
        [...page.matchAll(/`([\w.]+)`:\n\n```\w*\n(.*?)```/gs)].map(([, name, text]) => [name, text]),
      );
      const folder = tempFolder({
        ...files,
        "CMakeLists.txt": files["CMakeLists.txt"].replace("node_modules/tidewire", ROOT),
      });
      await run(programs.cmake!, ["-B", "build"], folder);
      await run(programs.cmake!, ["--build", "build"], folder);
      expect(await run(join(folder, "build/game"), [], folder)).toBe(
        /prints:\n\n```\n(.*?)```/s.exec(page)![1],
      );

      writeFiles(folder, { "arena.hpp": `${files["arena.hpp"]}\nnamespace arena { struct Shield {}; }` });
      await run(programs.cmake!, ["--build", "build", "--target", "cmake_check_build_system"], folder);
      expect(readFileSync(join(folder, "build/tidewire_bind/game/engine/engine.lua"), "utf8")).toContain(
        "arena.Shield",
      );
    },
  );
});
