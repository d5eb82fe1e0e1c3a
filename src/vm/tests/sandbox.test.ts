import { expect, it } from "vitest";
import { stageOf } from "../../../test/support/stage.js";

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
  expect(printed).toContain("rawget");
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
    print((pcall(debug.setmetatable, 1, {})))
    warn("@on")
    warn("old ", "call")`);
  expect(printed).toEqual([
    "nil\tsave.txt: scripts have no files; use Assets.Read\t2",
    "file\tfile\tnil\ttrue",
    "nil\t/\tstring\t0",
    "locked\tnil",
    "false",
  ]);
  expect(logs).toEqual(["[main] old call"]);
});
