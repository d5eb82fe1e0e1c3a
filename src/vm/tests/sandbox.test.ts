import { expect, it } from "vitest";
import { toBytes } from "../../../test/support/games.js";
import { PROTO, stageOf } from "../../../test/support/stage.js";
import { createGame } from "../../game/game.js";

const run = (main: string) => stageOf({ "server/main.lua": main }).server;

it("leaves none of Lua's functions for files, processes or hooks anywhere that a script can reach", () => {
  const { printed } = run(`local seen, names = {}, {}
    local function visit(value, name)
      if type(value) == "function" and debug.getinfo(value, "S").what == "C" then names[name] = true end
      if type(value) == "userdata" then names.userdata = true end
      if type(value) ~= "table" or seen[value] then return end
      seen[value] = true
      for key, item in next, value do visit(item, tostring(key)) end
      visit(debug.getmetatable(value))
    end
    visit({ _G, package.loaded, debug.getmetatable("") })
    for name in pairs(names) do print(name) end
    print(#package.searchers, pcall(require, "tidewire.runtime.port"))`);
  const dangerous =
    `load loadfile dofile loadlib searchpath open popen lines input output read tmpfile execute exit
    rename tmpname setlocale sethook gethook getinfo getlocal setlocal getupvalue setupvalue upvaluejoin getregistry
    getuservalue debug warn userdata`.split(/\s+/);
  expect(printed).toContain("rawequal");
  expect(printed.filter((name) => dangerous.includes(name))).toEqual([]);
  expect(printed.at(-1)).toMatch(/^2\tfalse/);
});

it("shows a script its own functions on the stack, and no others", () => {
  const { printed } = run(`local function look()
      local found = {}
      for level = 0, 100 do
        for _, info in pairs({ debug.getinfo(level), debug.getinfo(coroutine.running(), tostring(level), "f") }) do
          if info.func then found[debug.getinfo(info.func, "S").short_src] = true end
        end
      end
      for source in pairs(found) do print(source) end
      print(debug.getinfo(1, "f").func == look, debug.getinfo(1, "l").currentline, debug.getinfo(print).func == print)
    end
    load(look)
    local waiting = coroutine.create(function() coroutine.yield() end)
    coroutine.resume(waiting)
    print(debug.getinfo(waiting, 0).func, debug.getinfo(waiting, 1).currentline)`);
  expect(printed).toEqual(["server/main.lua", "true\t9\ttrue", "nil\t12"]);
});

it("loads no bytecode, as text, from a reader or as a module", () => {
  const main = `local code = string.dump(function() end)
    print(load(code, "code", "b"))
    print(load(function() local part = code code = nil return part end, "code", "bt"))
    print(pcall(require, "compiled"))`;
  const { server } = stageOf({ "server/main.lua": main, "server/compiled.lua": "\x1bLuaT\0" });
  expect(server.printed).toEqual(Array(3).fill(expect.stringContaining("attempt to load a binary chunk")));
});

it("has the harmless things that libraries touch as they load", () => {
  const { printed, logs } = run(`print(io.open("save.txt"))
    print(io.type(io.stdout), io.type(io.stderr), io.type({}), io.output() == io.stdout)
    print(os.getenv("PATH"), package.config:sub(1, 1), type(package.path), #arg)
    local locked = setmetatable({}, { __metatable = "locked" })
    print(debug.getmetatable(locked).__metatable, getmetatable(debug.setmetatable(locked, nil)))
    print(debug.setmetatable(1, { __index = math }), (2.5):floor())
    warn("@on")
    warn("old ", "call")`);
  expect(printed).toEqual([
    "nil\tsave.txt: scripts have no files; use Assets.Read\t2",
    "file\tfile\tnil\ttrue",
    "nil\t/\tstring\t0",
    "locked\tnil",
    "1\t2",
  ]);
  expect(logs).toEqual(["[main] old call"]);
});

it("lets a script read and change its own functions' upvalues and locals", () => {
  const { printed } = run(`local secret = 1
    local function read() return secret end
    print(debug.getupvalue(read, 1))
    print(debug.setupvalue(read, 1, 2), secret)
    local other = 3
    local function readOther() return other end
    debug.upvaluejoin(read, 1, readOther, 1)
    print(read(), debug.upvalueid(read, 1) == debug.upvalueid(readOther, 1))
    local function inner(first, ...)
      print(debug.setlocal(1, 1, "set"), first, debug.getlocal(1, -1))
      print(debug.getlocal(2, 1))
      print(debug.getlocal(inner, 1), debug.getlocal(1, 2))
    end
    inner("given", "extra")
    local function caller() return debug.getinfo(2, "l") end
    print(caller().currentline)`);
  expect(printed).toEqual([
    "secret\t1",
    "secret\t2",
    "3\ttrue",
    "first\tset\t(vararg)\textra",
    "secret\t2",
    "first\tnil",
    "16",
  ]);
});

it("shows a script no upvalue, local or hook of the library", () => {
  const { printed } =
    run(`for _, fn in ipairs({ print, load, Wait, debug.getinfo, require, coroutine.wrap(print) }) do
      assert(not debug.getupvalue(fn, 1) and not debug.setupvalue(fn, 1, 1) and not debug.upvalueid(fn, 1))
      assert(not pcall(debug.upvaluejoin, function() return fn end, 1, fn, 1))
    end
    local level = 2
    while debug.getinfo(level) do
      assert(not debug.getlocal(level, 1) and not debug.setlocal(level, 1, 1))
      level = level + 1
    end
    print(level > 3, debug.gethook())
    debug.sethook()
    print(pcall(debug.sethook, print, "l"))`);
  expect(printed).toEqual([
    "true\tnil",
    expect.stringMatching(/^false.*main.lua:12: scripts cannot set a hook/),
  ]);
});

it("finds a module by any path that stock Lua would, also after an edit", async () => {
  const main = (
    size: number,
  ) => `package.path = package.path .. ";vendor/?.lua;./server/lib/?/init.lua;lib/../extra/?.lua"
    for _, name in ipairs({ "./lib/a", "/lib/a", "lib//a", "lib..a", "b", "deep.c", "d", "e" }) do
      Sum = (Sum or 0) + require(name)
    end
    function OnReload() print(Sum) end print(pcall(require, "./none")) Size = ${size}`;
  const files = (size: number) => ({
    "proto/game.proto": PROTO,
    "server/main.lua": main(size),
    "server/lib/a.lua": "return 1",
    "shared/vendor/b.lua": `return ${size * 10}`,
    "server/vendor/deep/c.lua": "return 100",
    "server/lib/d/init.lua": "return 1000",
    "server/extra/e.lua": "return 10000",
  });
  const { stage, server } = stageOf(files(1));
  stage.rooms.reload(createGame(toBytes(files(2)), stage.rooms.game), () => undefined);
  await stage.advance(0);
  expect(server.printed[0]).toContain("no file 'server/none.lua'");
  expect(server.printed.at(-1)).toBe("11124");
});

it("finds the game's scripts with package.searchpath", () => {
  const { printed } = stageOf({
    "server/main.lua": `print(package.searchpath("a.b", package.path))
      print(package.searchpath("a_b", "?.so;shared/?/init.lua", "_"))
      print(package.searchpath("none", "?.lua;x/?.lua"))`,
    "shared/a/b/init.lua": "",
  }).server;
  expect(printed).toEqual([
    "./a/b/init.lua",
    "shared/a/b/init.lua",
    "nil\tno file 'none.lua'\n\tno file 'x/none.lua'",
  ]);
});

it.each(["load(nil)", "load('', {})", "debug.getinfo(1, 'X')", "io.write({})"])(
  "blames the script's line for %s",
  (call) => {
    expect(run(`Async(function()\n${call} end)`).logs[0]).toMatch(
      /^\[main] server\/main\.lua:2: (bad argument|invalid value)/,
    );
  },
);
