import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { tempFolder, tidewire, writeFiles } from "../../../test/support/games.js";
import { onEachLua } from "../../../test/support/luas.js";
import { toLua } from "../../tools/publish/lua-data.js";
import { GAME, openProject, run } from "../../tools/publish/tests/project.js";
import { findSyntaxProblem, type OtherLua } from "./other-luas.js";

const locals = (count: number) => Array.from({ length: count }, (_, index) => `v${index}`);
const using = (count: number) =>
  `local ${locals(count).join(", ")} return function() return function() return ${locals(count).join(" + ")} end end`;

/** Lua 5.4 parses each of these. */
const SAMPLES = [
  "local a = 1 // 2",
  "local a = 1 & 2",
  "local a = ~1",
  "local a = 1 << 2",
  "local a <const> = 1",
  "local a <close> = nil",
  "goto next ::next::",
  "while true do break print(1) end",
  "local a = 1;;",
  "print\n(1)",
  "local a = (print) -- a note\n  (a)(1)",
  "print(\n(1))",
  "local a = (print\n)(1)",
  'local a = "\\u{7FFFFFFF}"',
  "local a = [[ a[[1 ]]",
  "--[[ a[[1 ]]",
  "local a = [=[ a[[1]] ]=]",
  "local a = 0x1.8p1",
  "for i = 1, 2 do i = 3 end",
  "for k in next, {} do local function f() k = 1 end end",
  "for k, v in next, {} do v = 1 end",
  "for i = 1, 2 do local i = i i = 3 end",
  "for i = 1, 2 do function i() end end",
  "for i = 1, 2 do local t = { i = 1 } t.i = 2 end",
  "local global = '<const> // \\\\x 潮' -- a & b",
  using(60),
  using(61),
];

onEachLua(
  (lua) => {
    it("the check refuses what this Lua refuses, at the same line", () => {
      const script = `for _, code in ipairs(${toLua(SAMPLES)}) do
        print((select(2, (loadstring or load)(code, "=")) or ""):match("^:(%d+):") or "parses")
      end`;
      const verdicts = spawnSync(lua.program, ["-"], { input: script, encoding: "utf8" }).stdout.split(
        /\r?\n/,
      );
      const name = lua.name.replace("Lua ", "") as OtherLua;
      expect(
        SAMPLES.map((code) => [code, findSyntaxProblem(code, [name])?.split(":")[0] ?? "parses"]),
      ).toEqual(
        SAMPLES.map((code, index) => [code, verdicts[index]]).map(([code, verdict]) =>
          // Lua 5.1 reads this escape as plain letters. Some builds of LuaJIT take the other two, and LÖVE's does not.
          (name === "5.1" && code.includes("\\u")) || (name === "LuaJIT" && /;;|break print/.test(code))
            ? [code, "1"]
            : [code, verdict],
        ),
      );
    });
  },
  ({ name, flags }) => name !== "Lua 5.4" && flags.length === 0,
);

describe("the setting clientLua", () => {
  const BAD = "\uFEFF#!/usr/bin/env lua\r\nreturn 7 // 2\r\n";
  const REFUSAL = "shared/rules.lua:2: LuaJIT cannot parse this: write math.floor(a / b) in place of a // b";
  const files = { "tidewire.json": '{ "clientLua": "LuaJIT" }', "server/main.lua": "return 7 // 2" };

  it("makes build and release refuse a script of the players'", async () => {
    const { game, outside, attempt } = await openProject({ ...files, "shared/rules.lua": BAD });
    const out = ["--out", join(outside, "package")];
    for (const { status, stderr } of [
      await run("build", game, ...out),
      await run("build", game, ...out, "--target", "lua"),
      await attempt("--first"),
    ]) {
      expect([status, stderr]).toEqual([1, expect.stringContaining(REFUSAL)]);
      expect(stderr).not.toContain("server/main.lua");
    }
  });

  it("makes dev wait for its fix, and refuse such an edit", async () => {
    const game = tempFolder({ ...GAME, ...files, "shared/rules.lua": BAD });
    const dev = tidewire("dev", game, "--port", "0", "--inspector-port", "0");
    await dev.waitFor(/rules\.lua:2: LuaJIT cannot parse/);
    writeFiles(game, { "shared/rules.lua": "" });
    await dev.waitFor(/Inspect at/);
    writeFiles(game, { "client/main.lua": "print(1 & 2)" });
    await dev.waitFor(/main\.lua:1: LuaJIT cannot parse this: it has no bitwise operators/);
    expect(dev.stdout + dev.stderr).not.toContain("Reloaded");
  });
});
