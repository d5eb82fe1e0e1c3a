// Lua's calls, coroutines and compiled functions in the pinned 32-bit build, for the profiler and the debugger.

import { LuaType, type Pointer, type State } from "./lua-api.js";
import { CallField, GlobalField, StateField, Tag, tagOf, TYPE_MASK } from "./state-layout.js";

const ObjectField = { next: 0, tag: 4 };
const ClosureField = { prototype: 12 };
const PrototypeField = {
  isVararg: 7,
  lineCount: 24,
  childCount: 28,
  lineDefined: 40,
  children: 56,
  lineSteps: 64,
  absoluteLines: 68,
};
const INSTRUCTION_BYTES = 4;
/** In place of a step that is too large for a byte. The line is then the next of the absolute ones. */
const ABSOLUTE_LINE = -128;

/**
 * The addresses of a coroutine's calls, innermost first, so that an index is a level of Lua's `debug` library. It may
 * be asked at any moment, and finds none while Lua is moving the stack.
 */
export function callsOf(words: Uint32Array, thread: State, most = Infinity): Pointer[] {
  const calls: Pointer[] = [];
  const [start, end] = [StateField.stack, StateField.stackEnd].map((field) => words[(thread + field) >> 2]);
  let call = words[(thread + StateField.call) >> 2];
  for (
    let caller;
    calls.length < most && (caller = words[(call + CallField.previous) >> 2]) !== 0;
    call = caller
  ) {
    const slot = words[(call + CallField.function) >> 2];
    if (slot < start || slot >= end || (tagOf(words, slot) & TYPE_MASK) !== (LuaType.Function as number))
      return [];
    calls.push(call);
  }
  return calls;
}

/** The address of the function that a call runs. */
export function functionOf(words: Uint32Array, call: Pointer): Pointer {
  return words[words[(call + CallField.function) >> 2] >> 2];
}

/** `LUA_OK` for a coroutine that is new, running or finished; `LUA_YIELD`; or the kind of its error. */
export function statusOf(bytes: Uint8Array, thread: State): number {
  return bytes[thread + StateField.status];
}

/** Every coroutine but the main one. Unless a whole collection has just run, some may be garbage. */
export function coroutinesOf(words: Uint32Array, main: State): State[] {
  const coroutines: State[] = [];
  let object = words[(words[(main + StateField.global) >> 2] + GlobalField.allObjects) >> 2];
  for (; object !== 0; object = words[(object + ObjectField.next) >> 2])
    if ((words[(object + ObjectField.tag) >> 2] & 0xff) === Tag.thread && object !== main)
      coroutines.push(object);
  return coroutines;
}

/**
 * When a hook yields, this version of Lua steps back by one instruction at once, so its line and its locals are those
 * of the line before. Moving forward for the time of the stop, and back before the resume, mends that.
 */
export function moveProgramCounter(words: Uint32Array, thread: State, instructions: number): void {
  words[(words[(thread + StateField.call) >> 2] + CallField.programCounter) >> 2] +=
    instructions * INSTRUCTION_BYTES;
}

/** The lines at which a line hook can run, in a Lua function and in all that it defines. */
export function codeLinesOf({ buffer }: Uint8Array, closure: Pointer): Set<number> {
  const view = new DataView(buffer);
  const word = (address: Pointer): number => view.getInt32(address, true);
  const lines = new Set<number>();
  const prototypes = [word(closure + ClosureField.prototype)];
  for (const prototype of prototypes) {
    let line = word(prototype + PrototypeField.lineDefined);
    let absolute = word(prototype + PrototypeField.absoluteLines);
    for (let index = 0; index < word(prototype + PrototypeField.lineCount); index++) {
      const step = view.getInt8(word(prototype + PrototypeField.lineSteps) + index);
      // An absolute line is a pair of an instruction's index and its line.
      line = step === ABSOLUTE_LINE ? word((absolute += 8) - 4) : line + step;
      // No hook runs for the instruction that sets up the varargs.
      if (index > 0 || view.getUint8(prototype + PrototypeField.isVararg) === 0) lines.add(line);
    }
    for (let index = 0; index < word(prototype + PrototypeField.childCount); index++)
      prototypes.push(word(word(prototype + PrototypeField.children) + index * 4));
  }
  return lines;
}
