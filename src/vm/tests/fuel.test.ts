import { expect, it } from "vitest";
import { list, Op, signed, sized, writeSections } from "../wasmoon/build/binary.js";
import { addFuel, TANK } from "../wasmoon/build/fuel.js";

const I32 = 0x7f;
const name = (text: string) => sized(Buffer.from(text));
const constant = (value: number) => [Op.constant, ...signed(value)];
const ARGUMENT = [0x20, 0];

/** Function 0 is the import `env.double`. The bodies follow, from i32 to i32; 1 is in the table, and the last is `run`. */
function moduleOf(...bodies: number[][]): Uint8Array {
  return writeSections(
    new Map([
      [1, list([[0x60, 1, I32, 1, I32]])],
      [2, list([[...name("env"), ...name("double"), 0, 0]])],
      [3, list(bodies.map(() => [0]))],
      [4, list([[0x70, 0, 1]])],
      [5, list([[0, 16]])],
      [6, list([])],
      [7, list([[...name("run"), 0, bodies.length]])],
      [9, list([[0, ...constant(0), Op.end, ...list([[1]])]])],
      [10, list(bodies.map((body) => sized([0, ...body, Op.end])))],
    ]),
  );
}

function runFuelled(module: Uint8Array, argument: number): { result: number; tanks: number } {
  let tanks = 0;
  const env = { double: (value: number) => value * 2, on_fuel_spent: () => void tanks++ };
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(addFuel(module)), { env });
  return { result: (exports.run as (value: number) => number)(argument), tanks };
}

it("keeps calls, exports and the table pointing at the same functions", () => {
  const callIndirect = [...constant(0), 0x11, 0, 0];
  const module = moduleOf([...ARGUMENT, Op.call, 0], [...ARGUMENT, Op.call, 1, ...callIndirect]);
  expect(runFuelled(module, 5)).toEqual({ result: 20, tanks: 0 });
});

it("burns a unit for each turn of a loop, from a tank that starts empty", () => {
  const [localTee, branchIf] = [0x22, 0x0d];
  const countDown = [
    Op.loop,
    0x40,
    ...ARGUMENT,
    ...constant(1),
    Op.subtract,
    localTee,
    0,
    branchIf,
    0,
    Op.end,
  ];
  expect(runFuelled(moduleOf([...countDown, ...ARGUMENT]), 10 * (TANK + 1))).toEqual({
    result: 0,
    tanks: 10,
  });
});

it("burns fuel for the size of a fill, which it leaves as it was", () => {
  const fill = [...constant(0), ...constant(1), ...ARGUMENT, 0xfc, 0x0b, 0];
  const module = moduleOf([...fill, ...fill, ...ARGUMENT, ...constant(2), Op.subtract, Op.load, 0, 0]);
  expect(runFuelled(module, 1_000_000)).toEqual({ result: 0x0101, tanks: 2 });
  expect(runFuelled(module, 1000)).toEqual({ result: 0x0101, tanks: 1 });
});

it("calls the host from each turn of a safe function's loop, while the host asks for that", () => {
  const loop = [Op.loop, 0x40, Op.end, ...ARGUMENT];
  const calls: number[] = [];
  const env = { double: () => 0, on_fuel_spent: (isSafePoint: number) => void calls.push(isSafePoint) };
  const module = addFuel(moduleOf(loop, [...loop, Op.call, 1]), [1]);
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(module), { env });
  for (const wanted of [0, 1]) {
    (exports.wants_safe_point as WebAssembly.Global).value = wanted;
    (exports.run as () => void)();
  }
  expect(calls).toEqual([0, 1]);
});

it("refuses an instruction that it does not know", () => {
  const vectorConstant = [0xfd, 0x0c, ...Array<number>(16).fill(0), 0x1a];
  expect(() => addFuel(moduleOf([...vectorConstant, ...ARGUMENT]))).toThrow("opcode 0xfd is unknown");
});
