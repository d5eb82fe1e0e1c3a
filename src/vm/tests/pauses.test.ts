import { expect, it, onTestFinished, vi } from "vitest";
import { luaModule } from "../node.js";
import { Stopwatch } from "../stopwatch.js";
import { Vm } from "../vm.js";

function runWith(hostFunction: () => void, code: string): void {
  const vm = new Vm(luaModule(), { runSeconds: 0.15, memoryBytes: Infinity });
  vm.load(Buffer.from(`local host = ...\n${code}`), "@main.lua");
  vm.pushFunction(() => (hostFunction(), 0));
  vm.call(1, 0);
}

/** As at a breakpoint, the thread stands still and the clock does not. */
function standStill(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

function work(ms: number): void {
  for (const end = performance.now() + ms; performance.now() < end;);
}

it("takes breakpoints in a host function for no runaway", () => {
  const code = "for _ = 1, 5 do for _ = 1, 1e5 do end host() end";
  expect(() => runWith(() => standStill(200), code)).not.toThrow();
});

it("takes no single gap for a runaway, even one that looks like work", () => {
  expect(() => runWith(() => work(400), "for _ = 1, 1e5 do end host() for _ = 1, 1e5 do end")).not.toThrow();
});

it.each([work, standStill])("stops a loop around a slow host function within a few calls (%o)", (spend) => {
  let calls = 0;
  const host = () => (calls++, spend(20));
  expect(() => runWith(host, "while true do host() end")).toThrow(
    "main.lua:2: the script has run for too long",
  );
  expect(calls).toBeLessThan(40);
});

/** A stopwatch on a core where the script works for 3 ms at a time, and then waits for others. */
function contendedStopwatch(idleMs: number) {
  let [wall, processor] = [0, 0];
  vi.spyOn(performance, "now").mockImplementation(() => wall);
  const cpuUsage = vi
    .spyOn(process, "cpuUsage")
    .mockImplementation(() => ({ user: processor * 1000, system: 0 }));
  onTestFinished(() => void vi.restoreAllMocks());
  const stopwatch = new Stopwatch();
  stopwatch.read();
  function count(totalMs: number, stepMs: number): number {
    for (let step = 1; step * stepMs <= totalMs; step++) {
      processor += stepMs;
      wall += stepMs + ((step * stepMs) % 3 === 0 ? idleMs : 0);
      stopwatch.read();
    }
    return stopwatch.ms;
  }
  return { count, cpuUsage };
}

it.each([
  [3, 1 / 16],
  [12, 1 / 16],
  [12, 1],
  [12, 3],
])("counts only the work on a contended core: idle for %d ms, readings %d ms apart", (idleMs, stepMs) => {
  const counted = contendedStopwatch(idleMs).count(240, stepMs);
  expect(counted).toBeGreaterThan(230);
  expect(counted).toBeLessThan(265);
});

it("makes no system call for a script that is not held up", () => {
  const { count, cpuUsage } = contendedStopwatch(0);
  expect([count(20, 1 / 16), cpuUsage.mock.calls.length]).toEqual([20, 0]);
});
