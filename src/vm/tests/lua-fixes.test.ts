import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { programs } from "../../../test/support/programs.js";
import { luaModule } from "../node.js";
import { Vm } from "../vm.js";

/** Returns the script's result as text, or its error. */
function run(code: string): string {
  const vm = new Vm(luaModule());
  try {
    vm.load(Buffer.from(code), "=test");
    vm.call(0, 1);
    return vm.textAt(-1);
  } catch (error) {
    return (error as Error).message;
  }
}

describe("bugs that Lua has fixed since wasmoon's snapshot", () => {
  it.each([
    "n > 0",
    "n >= 5",
    "0 < n",
    "n == 5",
    "n ~= 4",
    "not (n < 0)",
    "(n > 0)",
    "n > 0 and n < 9",
    "n < n + 1",
  ])("an upvalue is indexed by %s", (key) => {
    const code = `local LABEL = { [true] = "yes", [false] = "no" }
        local function read(n) return LABEL[${key}] end
        local function write(n) LABEL[${key}] = "set" end
        local before = read(5) write(5) return before .. " " .. LABEL[true] .. " " .. LABEL[false]`;
    expect(run(code)).toBe("yes set no");
  });

  it.each(["n % zero", "n // zero", "n % 0", "n // 0"])("%s fails at its own line", (expression) => {
    const code = `local n, zero = math.abs(1), 0\nlocal kept = "kept"\nlocal result = ${expression}`;
    expect(run(code)).toMatch(/^test:3: attempt to (perform 'n%0'|divide by zero)$/);
  });

  it("a call in a chain fails at its own line", () => {
    expect(run('local text = "a"\nreturn text\n:upper()\n:missing()')).toMatch(/^test:4: .*method 'missing'/);
  });

  it.each([
    ["local a = { _ENV = {} } return a._ENV.x + 1", "field 'x'"],
    ["return ('_ENV').x + 1", "field 'x'"],
    ["return x + 1", "global 'x'"],
    ["local _ENV = {} return x + 1", "global 'x'"],
    [`return _ENV["${"x".repeat(50)}"] + 1`, `global '${"x".repeat(50)}'`],
    ["local a = { b = {} } return a.b.c.d", "field 'c'"],
  ])("the error of %s names the right variable", (code, name) => {
    expect(run(code)).toContain(`(${name})`);
  });

  it("an error after a long chain of fields is an ordinary one", () => {
    expect(run(`local a = {} a.a = a return a${".a".repeat(30_000)}.b.c`)).toContain("(field 'b')");
  });

  it("a concatenation of just under 4 GiB is refused", () => {
    const code = `local long = ("x"):rep(1 << 25) local last = long:sub(11) return ${"long .. ".repeat(127)}last`;
    expect(run(code)).toBe("test:1: string length overflow");
  });

  it("closing a coroutine inside xpcall gives the error of its __close", () => {
    const code = `local thread = coroutine.create(function()
        local _ <close> = setmetatable({}, { __close = function() local text = "from close" error(text, 0) end })
        xpcall(coroutine.yield, function() return "from the handler" end)
      end)
      coroutine.resume(thread)
      return select(2, coroutine.close(thread))`;
    expect(run(code)).toBe("from close");
  });

  it("a weak table keeps a metatable that it gets during a collection", () => {
    const code = `collectgarbage("stop") collectgarbage("incremental", 100, 1, 1)
      local weak, freed = setmetatable({}, { __mode = "kv" }), 0
      local watcher = { __gc = function(metatable) freed = freed + (metatable.isInUse and 1 or 0) end }
      local function replaceMetatable()
        getmetatable(weak).isInUse = false
        setmetatable(weak, setmetatable({ __mode = "kv", isInUse = true }, watcher))
      end
      for steps = 1, 60 do
        collectgarbage()
        for _ = 1, steps do collectgarbage("step", 0) end
        replaceMetatable()
        repeat until collectgarbage("step", 0)
      end
      return freed`;
    expect(run(code)).toBe("0");
  });
});

describe("what a default build has", () => {
  const LESS_OR_EQUAL = `local function value(side) return type(side) == "table" and side.n or side end
    local meta = { __lt = function(a, b) if coroutine.isyieldable() then coroutine.yield() end return value(a) < value(b) end }
    local function compare()
      local one, two, results = setmetatable({ n = 1 }, meta), setmetatable({ n = 2 }, meta), {}
      for _, holds in ipairs({ one <= two, two <= one, one <= one, one < one, one >= 1, one >= 2, 2.0 <= two, one < two }) do
        results[#results + 1] = holds and "T" or "F"
      end
      return table.concat(results)
    end
    local resume, result = coroutine.wrap(compare), nil
    repeat result = resume() until result
    return compare() .. " " .. result .. " " .. select(2, pcall(function() return {} <= {} end)):match("attempt.*")`;

  it("computes <= from __lt, also across a yield", () => {
    expect(run(LESS_OR_EQUAL)).toBe("TFTFTFTT TFTFTFTT attempt to compare two table values");
  });

  it("names the bad argument of a function of math", () => {
    expect(run("local _ = math.pow(2, {})")).toBe(
      "test:1: bad argument #2 to 'pow' (number expected, got table)",
    );
  });

  it("gives a native client whose C types are smaller the same formats", () => {
    const module = readFileSync(new URL("../../../lua/standalone/pack_sizes.lua", import.meta.url), "utf8");
    const code = `local narrow = { packsize = function() return 8 end, pack = function(format) return format end }
      ;(function() ${module} end)()(narrow)
      return narrow.pack("<!lLT s s2 !4 Xl i4")`;
    expect(run(code)).toBe("<!8i8I8I8 s8 s2 !4 Xi8 i4");
  });

  const AGAINST_NATIVE = {
    "the older functions of math": `local lines = {}
      local function add(format, ...) lines[#lines + 1] = format:format(...):gsub("%-nan", "nan") end
      for _, x in ipairs({ 0, -0.0, 1, -1, 0.5, 3, 1000, 1e-9, 2^52, 2^53 - 1, 1e308, 5e-324, 1/0, -1/0, 0/0, "8" }) do
        add("%.13g %.13g %.13g %.13g", math.cosh(x), math.sinh(x), math.tanh(x), math.log10(x))
        add("%.17g %d", math.frexp(x))
        for _, y in ipairs({ 0, 3, -2, 1074, -1074, -2000, 2097, 1e6 }) do
          add("%.13g %.13g %.17g", math.pow(x, y), math.atan2(x, y), math.ldexp(x, y))
        end
        add("%s %s", math.pow(x, 1/0), math.type(math.pow(x, 1)))
      end
      return table.concat(lines, "\\n")`,
    "the bytes of string.pack": `local lines = {}
      for option in ("b B h H i I l L j J T f d n s s2 z i3"):gmatch("%S+") do
        for _, prefix in ipairs({ "", ">", "!b", "!4b" }) do
          local format, value = prefix .. option, option:find("[sz]") and "text" or 100
          local isPacked, bytes = pcall(string.pack, format, prefix:find("b") and 1 or value, value)
          lines[#lines + 1] = format .. " " .. (isPacked and table.concat({ bytes:byte(1, -1) }, " ") or "refused")
        end
      end
      return table.concat(lines, "\\n") .. string.unpack("l", string.pack("l", -1 << 40))`,
  };

  describe.skipIf(!programs.lua)("as native Lua 5.4 gives them", () => {
    it.each(Object.entries(AGAINST_NATIVE))("%s", (_, code) => {
      const input = `io.write((function() ${code} end)())`;
      expect(run(code)).toBe(execFileSync(programs.lua!, ["-"], { input, encoding: "utf8" }));
    });
  });
});
