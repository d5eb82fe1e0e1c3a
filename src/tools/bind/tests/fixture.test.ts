import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { luaAsCxx } from "../../../../lua/engine_rpc/tests/cxx.js";
import { programs } from "../../../../test/support/programs.js";
import {
  BUILD_TIMEOUT_MS,
  canBind,
  compile,
  generate,
  joinSources,
  run,
  SANITIZERS,
  sourcesIn,
  STRICT,
} from "./build.js";

const FIXTURES = join(import.meta.dirname, "fixtures");
const CASES = ["values", "objects", "callbacks", "pointers", "templates", "conversions"];
const BARE = ["-fno-exceptions", "-fno-rtti"];

const casePath = (name: string): string => join(import.meta.dirname, `cases/${name}.lua`);

describe.skipIf(!canBind)("the bindings of the fixture", { timeout: BUILD_TIMEOUT_MS }, () => {
  const folder = mkdtempSync(join(tmpdir(), "tidewire-bind-"));
  const out = join(folder, "generated");
  const includes = [`-I${out}`, `-I${FIXTURES}`];
  const sources = (): string[] => [...sourcesIn(out), join(FIXTURES, "host.cpp")];
  beforeAll(() => generate(join(FIXTURES, "kit.json"), out), BUILD_TIMEOUT_MS);
  afterAll(() => rmSync(folder, { recursive: true, force: true }));

  async function expectCasesToPass(
    name: string,
    compiler: string,
    flags: string[],
    links: string[][],
  ): Promise<void> {
    const build = join(folder, name);
    mkdirSync(build);
    const object = await compile(compiler, sources(), [...SANITIZERS, ...includes, ...flags], build);
    for (const link of links) {
      await run(compiler, [...SANITIZERS, object, ...link, "-o", "host"], build);
      for (const file of CASES) {
        const count = readFileSync(casePath(file), "utf8").match(/^case\(/gm)!.length;
        expect(await run(join(build, "host"), [casePath("harness"), casePath(file)])).toBe(
          "ok\n".repeat(count),
        );
      }
    }
  }

  it("pass their cases under the sanitizers, against Lua built as C and as C++", async () => {
    const asCxx = luaAsCxx(join(folder, "probe"));
    await expectCasesToPass("full", programs.cxx!, [], [programs.luaDev!.link, ...(asCxx ? [asCxx] : [])]);
  });

  it.skipIf(!programs.clang)("pass them in Clang without exceptions and RTTI", async () => {
    await expectCasesToPass("bare", programs.clang!, BARE, [programs.luaDev!.link]);
  });

  it.skipIf(!programs.clang)("draw no warning in the other two combinations", async () => {
    const check = (compiler: string, flags: string[]) =>
      run(compiler, [...STRICT, ...includes, ...flags, "-fsyntax-only", joinSources(sourcesIn(out), folder)]);
    expect([
      await check(programs.cxx!, BARE),
      await check(programs.clang!, ["-DTIDEWIRE_LUA_AS_CXX", "-std=c++20"]),
    ]).toEqual(["", ""]);
  });

  it("come with the reason for each member that is left out", () => {
    const report = readFileSync(join(out, "fixture_report.txt"), "utf8");
    expect(report).toMatch(/kit::printAll.*\n +it takes a variable number/);
    expect(report).toMatch(/taken for an array[^]*raw::getPoints.*\n +xyz has count items/);
    expect(report).toMatch(/kit::neverDefined.*\n +the config excludes it/);
    expect(report).toMatch(/kit::which\(float\)\n +Lua cannot tell it from .*which\(double\)/);
    expect(report).toMatch(/Shy::hidden\(\)\n +it does not compile: 'Hidden' is a private member/);
    expect(report).toMatch(/Stack<int>::as\(\) const\n +it is a template/);
    expect(report).toMatch(/::negated\(\) const\n +it does not compile: invalid argument type/);
  });

  it.each<[string, RegExp]>([
    ["an array of unknown length", /raw::area.*\n +"points" is an array of unknown length/],
    ["a pointer that C++ may keep", /Watcher::watch.*\n +C\+\+ may keep the pointer "counter"/],
    ["a format that is not printf's", /raw::scan.*\n +it takes a variable number/],
    ["a function template without instances", /generic::neverNamed\(T\)\n +it is a template/],
    [
      "a class template without instances",
      /kit::generic::Unused, with item, clear\n +nothing that is bound uses it/,
    ],
    ["an instance without a definition", /members of kit::generic::Vec9\n +.* is incomplete/],
    ["variable templates", /generic::pi\n +it is a variable template[^]*::zero\n +it is a variable template/],
    ["an enum's operator", /generic::operator\|.*\n +it is an operator/],
    ["a base from the standard library", /generic::List inherits from std::vector<int>\n/],
    [
      "an overload that is never called",
      /Never called.*\n\n(.+\n)*.*loose::put\(short\)\n +.*loose::put\(int\)/,
    ],
    ["the typed enums", /Typed enums.*\n\nkit.loose.Manip\n\n/],
    ["an operator[] that may insert", /loose::Bag::operator\[\] may insert its key/],
  ])("have a report that names %s", (_, pattern) => {
    expect(readFileSync(join(out, "fixture_report.txt"), "utf8")).toMatch(pattern);
  });

  it("count each member that the report says is left out", () => {
    const report = readFileSync(join(out, "fixture_report.txt"), "utf8");
    const [, bound, all] = /Bound (\d+) of (\d+)/.exec(report)!.map(Number);
    expect(/Left out\n\n(.*?)\n\n/s.exec(report)![1].match(/^ /gm)).toHaveLength(all - bound);
  });

  it.skipIf(!programs.luaLanguageServer)("have annotations that catch mistakes, and only those", async () => {
    const text = readFileSync(join(out, "fixture.lua"), "utf8");
    expect(text).toContain(
      '--- A point on the plane.\n--- \\@brief ]] "quoted" \\ text */ stays text\n---@class fixture.kit.Vec',
    );
    expect(text).toContain("--- Across.\n---@field x number");
    const script = `local kit = require("fixture").kit
      local sum = kit.Vec(1, 2) + kit.Vec()
      print(sum.x, sum:dot(sum), kit.Crate():weight(), kit.flip(kit.Mode.On), kit.Listener:Extend()(1))
      print(sum.z)
      sum:dot("text")`;
    writeFileSync(join(out, "script.lua"), script);
    const args = ["--check", out, "--logpath", join(folder, "log"), "--metapath", join(folder, "meta")];
    const output = await run(programs.luaLanguageServer!, args).catch((error: Error) => error.message);
    expect([...new Set(output.match(/\w+\.lua:\d+/g))].sort()).toEqual(["script.lua:4", "script.lua:5"]);
  });
});
