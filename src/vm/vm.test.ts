import { expect, it } from "vitest";
import { luaModule } from "./node.js";
import { Vm } from "./vm.js";
import { LuaType } from "./wasmoon/lua-api.js";

function run(code: Uint8Array, name: string): string {
  const vm = new Vm(luaModule());
  vm.load(code, name);
  vm.call(0, 1);
  return vm.textAt(-1);
}

it("starts with a small memory, which grows as needed", () => {
  expect(new Vm(luaModule()).memory().length).toBeLessThan(2 * 2 ** 20);
  expect(run(Buffer.from('return #("x"):rep(40000000)'), "=large")).toBe("40000000");
});

it("gives code that many VMs load the same names and lines in each, under whichever name", () => {
  const code = Buffer.from("local missing\nreturn select(2, pcall(function() return missing.x end))");
  for (const name of ["a", "a", "a", "a", "b", "b", "b", "a"]) {
    expect(run(code, `@${name}.lua`)).toBe(`${name}.lua:2: attempt to index a nil value (upvalue 'missing')`);
  }
});

it("refuses bytecode and bad syntax however often it is asked", () => {
  const vm = new Vm(luaModule());
  vm.load(Buffer.from("return string.dump(function() end)"), "=dump");
  vm.call(0, 1);
  const [bytecode, broken] = [vm.bytesAt(-1).slice(), Buffer.from("x =")];
  for (let turn = 0; turn < 4; turn++) {
    expect(() => run(bytecode, "=given")).toThrow("attempt to load a binary chunk");
    expect(() => run(broken, "=given")).toThrow("given:1: unexpected symbol");
  }
});

it("pushes text of any length whole", () => {
  const vm = new Vm(luaModule());
  for (const text of ["", "a\0b", "😀", "汐".repeat(1365), "汐".repeat(1366), "x".repeat(5000)]) {
    vm.pushText(text);
    expect(vm.textAt(-1)).toBe(text);
  }
});

it("knows a flat table in every state of its array and its nodes", () => {
  const vm = new Vm(luaModule());
  vm.load(
    Buffer.from(`local isFlat, flat = ..., 0
      local function isObject(value) return type(value) == "table" or type(value) == "function" end
      math.randomseed(1)
      for _ = 1, 300 do
        local t, keys = {}, { "a", "b", 1.5, true, print }
        for step = 1, 60 do
          local key = math.random(4) == 1 and keys[math.random(#keys)] or math.random(math.max(#t + 2, step // 3))
          t[key] = ({ 1, 2.5, "text", false, 3, 4, 5, {} })[math.random(11)]
          local expected = true
          for key, value in pairs(t) do expected = expected and not isObject(key) and not isObject(value) end
          assert(isFlat(t) == expected)
          flat = flat + (expected and 1 or 0)
        end
      end
      return flat`),
    "=flat",
  );
  vm.pushFunction(() => (vm.api.lua_pushboolean(vm.L, vm.isFlat(1) ? 1 : 0), 1));
  vm.call(1, 1);
  expect(vm.numberAt(-1)).toBeGreaterThan(2000);
  expect(vm.numberAt(-1)).toBeLessThan(16_000);
});

it("locates a function as debug.getinfo does", () => {
  const vm = new Vm(luaModule());
  const code = `local locate = ...
    return table.concat({ locate(function()
    end) }, " ") .. ", " .. table.concat({ locate(print) }, " ")`;
  vm.load(Buffer.from(code), "@地图.lua");
  vm.pushFunction(() => (vm.locate(), 3));
  vm.call(1, 1);
  expect(vm.textAt(-1)).toBe("@地图.lua 2 3, =[C] -1 -1");
});

it("reads numbers, booleans and nils off the stack as Lua's own API does", () => {
  const vm = new Vm(luaModule());
  const values = `0, -1, 1 << 31, -(1 << 31), -(1 << 31) - 1, 1 << 32, (1 << 53) + 1, math.maxinteger, math.mininteger,
    0.1, -0.0, 1 / 0, 0 / 0, 3.0, "1", true, false, nil, {}, print`;
  vm.load(Buffer.from(`local host = ... host(${values})`), "@main.lua");
  vm.pushFunction(() => {
    const { api, L } = vm;
    const top = api.lua_gettop(L);
    for (let index = -top; index <= top + 2; index += index === -1 ? 2 : 1) {
      const type = api.lua_type(L, index);
      expect([vm.numberAt(index), vm.booleanAt(index), vm.indexUnlessNil(index)]).toEqual([
        type === LuaType.Number ? api.lua_tonumberx(L, index, 0) : undefined,
        api.lua_toboolean(L, index) !== 0,
        type > LuaType.Nil ? index : undefined,
      ]);
    }
    return 0;
  });
  vm.call(1, 0);
  expect.assertions(42);
});
