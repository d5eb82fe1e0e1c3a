import { execFileSync } from "node:child_process";
import { describe, expect, it } from "vitest";
import type { Files } from "../../test/support/games.js";
import { programs } from "../../test/support/programs.js";
import { stageOf } from "../../test/support/stage.js";

function printed(main: string, files: Files = {}): string[] {
  return stageOf({ "server/main.lua": main, ...files }).server.printed;
}

describe("require", () => {
  it("looks in the script's own side, then in shared/, and never in the other side", () => {
    const files = {
      "server/a.lua": 'return "server"',
      "shared/a.lua": 'return "shared"',
      "shared/b/c.lua": "return ...",
      "shared/d/init.lua": 'return "init"',
      "shared/物品 表.LUA": 'return "items"',
      "client/e.lua": "",
    };
    const main =
      'for _, name in ipairs({ "a", "b.c", "d", "物品 表" }) do print((require(name))) end print((pcall(require, "e")))';
    expect(printed(main, files)).toEqual(["server", "b.c", "init", "items", "false"]);
  });

  it.each([
    ["a byte-order mark", "\uFEFF-- one\nreturn debug.getinfo(1).currentline + 0"],
    ["CRLF", "-- one\r\nreturn debug.getinfo(1).currentline + 0\r\n"],
    ["a #! line", "#!/usr/bin/env lua\nreturn debug.getinfo(1).currentline + 0"],
    ["a GBK comment", Buffer.from("-- \xd6\xd0\xce\xc4\nreturn debug.getinfo(1).currentline + 0", "latin1")],
  ])("loads a file with %s, with the same line numbers", (_, code) => {
    expect(printed('print((require("a")))', { "shared/a.lua": code })).toEqual(["2"]);
  });

  it("shows the real spelling when the letter case differs", () => {
    expect(() => printed('require("rules")', { "shared/Rules.lua": "" })).toThrow(
      /server\/main\.lua:1: .*did you mean "Rules"/s,
    );
  });

  it("gives the file and line of a syntax error", () => {
    expect(() => printed('require("a")', { "shared/a.lua": "\nlocal = 1" })).toThrow("shared/a.lua:2:");
  });

  it("runs the id tables before main.lua", () => {
    const files = {
      "proto/game.proto": 'syntax = "proto3"; message Note {}',
      "shared/MessageEnum.lua": "MessageEnum = { E_NONE = 0, E_NOTE = 5, E_MAX = 9 }",
      "shared/MessageName.lua": 'MessageName = { [MessageEnum.E_NOTE] = "Note" }',
      "shared/MessageError.lua": "return { E_SUCCESS = 0, E_POOR = 1 }",
    };
    expect(printed("print(MessageEnum.E_MAX, MessageName[5], MessageError.E_POOR)", files)).toEqual([
      "9\tNote\t1",
    ]);
  });
});

it("gives each handler a coroutine that no other has had", () => {
  const { stage, server } = stageOf({
    "server/main.lua": `local seen = {}
      DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, message)
        if message.n == 1 then
          print(seen[coroutine.running()])
          seen[coroutine.running()] = true
        end
      end)`,
  });
  const client = stage.addClient();
  for (const n of [0, 1, 1, 0, 0, 1]) client.send("E_ASK", { n });
  stage.time.advance(1);
  expect(server.printed).toEqual(["nil", "nil", "nil"]);
});

describe("the standard library", () => {
  it("has no files, processes or bytecode, and cannot end a server", () => {
    const main = `print(io.popen, os.execute, os.remove, dofile, loadfile, package.loadlib, debug.getregistry, require("io").lines)
      print(load(string.dump(function() end)))
      print(pcall(os.exit, 0))
      print(load("return x", "chunk", "t", { x = 1 })(), load("return type(print)")())`;
    expect(printed(main)).toEqual([
      Array(8).fill("nil").join("\t"),
      expect.stringContaining("attempt to load a binary chunk"),
      expect.stringMatching(/^false.*os\.exit ends a bot/),
      "1\tfunction",
    ]);
  });

  it("survives endless recursion, through Lua and through C", () => {
    const main = `local function dive() return 1 + dive() end
      local function nest() return assert(pcall(nest)) end
      print((pcall(dive)), (pcall(nest)), (pcall(string.rep, "x", 1 << 31)))`;
    expect(printed(main)).toEqual(["false\tfalse\tfalse"]);
  });

  it.skipIf(!programs.lua)("formats dates as native Lua does", () => {
    const main = `for day = -800, 4000, 7.3 do
      local time = math.floor(day * 86400)
      local format = "%a %A %b %B %c %C %d %D %e %F %g %G %h %H %I %j %m %M %p %r %R %S %T %u %U %V %w %W %x %X %y %Y %z %% %Ey %Od"
      print(os.date("!" .. format, time), os.date(format, time), os.time(os.date("*t", time)) == time)
    end
    print(os.time({ year = 2024, month = 14, day = -3, hour = 25 }))`;
    expect(`${printed(main).join("\n")}\n`).toBe(
      execFileSync(programs.lua!, ["-e", main], { encoding: "utf8" }),
    );
  });
});
