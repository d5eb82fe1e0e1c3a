import { readFileSync } from "node:fs";
import { DEFAULT_SETTINGS } from "../../src/core/settings.js";
import { luaModule } from "../../src/vm/node.js";
import { Halt, Vm } from "../../src/vm/vm.js";
import { benchPath } from "../lib/paths.js";
import type { Row } from "../lib/suite.js";

const WORKLOADS = {
  "guarded arithmetic": "local x = 0 for i = 1, 3000000 do x = (x + i * 3) % 1000003 end",
  "guarded calls": "local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end fib(28)",
  "guarded tables": `local units = {}
    for i = 1, 1000 do units[i] = { x = i * 7919 % 1000, y = 0, speed = i } end
    for _ = 1, 300 do
      for _, unit in ipairs(units) do unit.y = unit.y + unit.speed * 0.05 end
    end
    table.sort(units, function(a, b) return a.x < b.x end)`,
  "guarded strings": `local parts = {}
    for i = 1, 20000 do parts[i] = ("player %d says hello"):format(i) end
    local text = table.concat(parts, " "):upper():gsub("%d+", "<%0>")
    for word in text:gmatch("%a+") do parts[1] = word:lower() end`,
};

const RUNAWAYS = ["while true do end", '("a"):rep(40):find(("a*"):rep(40) .. "b")'];

function millisecondsOf(vm: Vm, code: string): number {
  vm.load(Buffer.from(code), "=bench");
  const start = performance.now();
  try {
    vm.call(0, 0);
  } catch (error) {
    if (!(error instanceof Halt)) throw error;
  }
  return performance.now() - start;
}

/** What the guards cost a script that only computes, and how long a runaway holds up the process. */
export function guardRows(rounds = 15): Row[] {
  const original = readFileSync(benchPath("../node_modules/wasmoon/dist/glue.wasm"));
  const vms = [new Vm(luaModule()), new Vm(new WebAssembly.Module(original))];
  const rows = Object.entries(WORKLOADS).map(([name, code]): Row => {
    const times = Array.from({ length: rounds }, () => vms.map((vm) => millisecondsOf(vm, code)));
    // The best round, since the first ones run before the optimizing compiler has finished.
    const [ours, unguarded] = vms.map((_, index) => Math.min(...times.map((round) => round[index])));
    return { name, unit: "ms", better: "lower", ours, peers: { unguarded } };
  });
  const pauses = RUNAWAYS.map((code) => millisecondsOf(new Vm(luaModule(), DEFAULT_SETTINGS.guards), code));
  return [
    ...rows,
    { name: "pause by a runaway", unit: "ms", better: "lower", ours: Math.max(...pauses), peers: {} },
  ];
}
