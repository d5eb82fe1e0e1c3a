// The host's half of a declared call in WebAssembly. The generated Lua stub has checked the arguments, and names the
// slots in which they and the results cross: see `slotOf` in src/api/lua-stubs.ts.

import type { Later } from "../api/implementation.js";
import { InputError } from "../core/js/input-error.js";
import type { Scheduler } from "../core/time/scheduler.js";
import { pushValue, readValue } from "../vm/values.js";
import type { HostFunction, Vm } from "../vm/vm.js";
import type { PendingWork } from "./pending-work.js";

/** What a bound call needs of its script. */
export interface Caller {
  readonly vm: Vm;
  readonly scheduler: Scheduler;
  readonly pendingWork: PendingWork;
  /** Gives values to the function or the coroutine that Lua keeps under this handle. */
  deliver(handle: number, values: unknown[]): void;
  /** Returns the handle with which Lua can call this function once. */
  hold(fn: () => void): number;
  /** Ends the running host function with an error at the game's line. */
  raise(text: string): never;
  /** Checks and reads the game's point at an index. The next index has the point's name, for an error. */
  pointAt(index: number): Point;
  readonly onCall?: (name: string, args: unknown[], result: unknown, problem?: string) => void;
}

export type Point = { x: number; y: number; z: number };
type Read = (caller: Caller, index: number) => unknown;
/** Returns how many values it has pushed. */
type Write = (caller: Caller, value: never) => number;

const READERS: Record<string, Read> = {
  value: ({ vm }, index) => readValue(vm, index),
  number: ({ vm }, index) => vm.numberAt(index),
  bytes: ({ vm }, index) => (vm.booleanAt(index) ? vm.bytesAt(index).slice() : undefined),
  message: ({ vm }, index) => vm.indexUnlessNil(index),
  point({ vm }, index) {
    const x = vm.numberAt(index);
    return x === undefined ? undefined : { x, y: vm.numberAt(index + 1), z: vm.numberAt(index + 2) };
  },
  uncheckedPoint: (caller, index) => caller.pointAt(index),
  callback(caller, index) {
    const handle = caller.vm.numberAt(index);
    return handle === undefined ? undefined : (...values: unknown[]) => caller.deliver(handle, values);
  },
};

/** The slots that take more than one place on the stack. */
const WIDTHS: Record<string, number | undefined> = { point: 3, uncheckedPoint: 2 };

const writeValue: Write = ({ vm }, value: unknown) => (pushValue(vm, value), 1);

const WRITERS: Record<string, Write> = {
  value: writeValue,
  bytes: writeValue,
  number: ({ vm }, value: number) => (vm.pushFloat(value), 1),
  message: ({ vm }, index: number) => (vm.api.lua_pushvalue(vm.L, index), 1),
  remover: (caller, remove: () => void) => (caller.vm.pushInteger(caller.hold(remove)), 1),
  points: ({ vm }, points: Point[]) => (
    pushValue(
      vm,
      points.flatMap(({ x, y, z }) => [x, y, z]),
    ),
    1
  ),
  point({ vm }, { x, y, z }: Point) {
    vm.pushFloat(x);
    vm.pushFloat(y);
    vm.pushFloat(z);
    return 3;
  },
};

function writerOf(slot: string): Write {
  const write = WRITERS[slot];
  return (caller, value) => (value === undefined ? writeValue(caller, value) : write(caller, value));
}

/** A call that waits has its coroutine's handle after its arguments. */
function laterWriter(handleIndex: number): Write {
  return (caller, start: Later<unknown>) => {
    const handle = caller.vm.numberAt(handleIndex)!;
    let isInCall = true;
    start((...values) => {
      // The coroutine has yet to suspend itself.
      if (isInCall) caller.scheduler.soon(() => caller.deliver(handle, values));
      else caller.deliver(handle, values);
    });
    isInCall = false;
    caller.pendingWork.addWait(handle);
    return 0;
  };
}

function resultsWriter(results: string): Write {
  if (results === "") return () => 0;
  if (!results.includes(":")) return writerOf(results);
  const fields = results
    .split(" ")
    .map((text) => ({ write: writerOf(text.split(":")[0]), key: text.split(":")[1] }));
  return (caller, record: Record<string, never>) => {
    // Trailing nils are left out, since a script may pass all results on, as in `table.insert(list, Assets.Read(path))`.
    const last = fields.findLastIndex(({ key }) => record[key] !== undefined);
    let count = 0;
    for (let at = 0; at <= last; at++) count += fields[at].write(caller, record[fields[at].key]);
    return count;
  };
}

interface Signature {
  readers: { read: Read; index: number }[];
  write: Write;
}

/** Every room binds the same calls. */
const signatures = new Map<string, Signature>();

function signatureOf(parameters: string, results: string): Signature {
  const key = `${parameters}/${results}`;
  if (!signatures.has(key)) {
    let next = 1;
    const readers = (parameters.match(/\w+/g) ?? []).map((slot) => {
      const index = next;
      next += WIDTHS[slot] ?? 1;
      return { read: READERS[slot], index };
    });
    signatures.set(key, { readers, write: results === "later" ? laterWriter(next) : resultsWriter(results) });
  }
  return signatures.get(key)!;
}

/** `find` is asked for the implementation at the first call, so that a service which is never used is never made. */
export function bindCall(
  caller: Caller,
  name: string,
  parameters: string,
  results: string,
  find: () => (...args: unknown[]) => unknown,
): HostFunction {
  const { readers, write } = signatureOf(parameters, results);
  let body: ((...args: unknown[]) => unknown) | undefined;
  return () => {
    const args = readers.map(({ read, index }) => read(caller, index));
    let result: unknown;
    try {
      result = (body ??= find())(...args);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      caller.onCall?.(name, args, undefined, error.message);
      caller.raise(error.message);
    }
    caller.onCall?.(name, args, result);
    return write(caller, result as never);
  };
}
