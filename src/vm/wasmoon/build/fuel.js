// Rewrites Lua's WebAssembly so that nothing in it runs for long without calling the host. Each loop
// burns a unit of fuel, and an empty tank calls the import `env.on_fuel_spent` with 0. While the exported
// global `wants_safe_point` is set, the loops from which an error may be raised also call that import, with 1.

import { list, Op, Reader, readSections, Section, signed, sized, unsigned, writeSections } from "./binary.js";

/** @typedef {import("./binary.js").Instruction} Instruction */

/** Some tens of microseconds of work. */
export const TANK = 4096;
/** Copying 2^6 bytes takes about as long as one turn of a loop. */
const BYTES_PER_UNIT_LOG2 = 6;

/** Lua 5.4's interpreter is the one switch with this many different cases. */
const LUA_OPCODES = 83;
/** Of `u.l.trap` in Lua's `CallInfo`. */
const TRAP_OFFSET = 20;

const NO_RESULT = 0x40;
const FUNCTION_KIND = 0;
const GLOBAL_KIND = 3;
const TYPE_WITH_ONE_I32 = [0x60, 1, 0x7f, 0];
const MUTABLE_I32 = [0x7f, 1, Op.constant, 0, Op.end];

/**
 * @param {Uint8Array} module
 * @param {number[]} safeFunctions The indexes of the functions whose loops are safe points.
 * @param {number[]} shortFunctions The indexes of those whose loops end too soon to need fuel.
 */
export function addFuel(module, safeFunctions = [], shortFunctions = []) {
  const original = readSections(module);
  if (original.has(Section.start)) throw new Error("A module with a start function cannot be rewritten");
  const read = (/** @type {number} */ id) => new Reader(original.get(id) ?? Uint8Array.of(0));
  const type = read(Section.type).number();
  const fuel = read(Section.global).number();
  const imports = WebAssembly.Module.imports(new WebAssembly.Module(new Uint8Array(module)));
  const callback = imports.filter(({ kind }) => kind === "function").length;
  // Imports are numbered first, so one more moves all of the module's own functions up.
  const renumber = (/** @type {number} */ index) => unsigned(index < callback ? index : index + 1);

  const names = ["env", "on_fuel_spent"].flatMap((name) => sized(Buffer.from(name)));
  /** @type {Map<number, number[] | Uint8Array>} */
  const sections = new Map(original);
  sections.set(Section.type, append(read(Section.type), [TYPE_WITH_ONE_I32]));
  sections.set(Section.import, append(read(Section.import), [[...names, FUNCTION_KIND, ...unsigned(type)]]));
  sections.set(Section.global, append(read(Section.global), [MUTABLE_I32, MUTABLE_I32, MUTABLE_I32]));
  const flag = [...sized(Buffer.from("wants_safe_point")), GLOBAL_KIND, ...unsigned(fuel + 2)];
  sections.set(Section.export, list([...renumberExports(read(Section.export), renumber), flag]));
  sections.set(Section.element, renumberElements(read(Section.element), renumber));
  const code = read(Section.code);
  const burners = createBurners(fuel, fuel + 1, fuel + 2, callback);
  const safeBurners = { ...burners, once: [...burners.once, ...burners.safePoint] };
  const burnersOf = (/** @type {number} */ index) =>
    safeFunctions.includes(index)
      ? safeBurners
      : shortFunctions.includes(index)
        ? { ...burners, once: [] }
        : burners;
  const bodies = code
    .list(() => new Reader(code.sized()))
    .map((body, index) => rewriteBody(body, burnersOf(callback + index), renumber));
  sections.set(Section.code, list(bodies));
  return writeSections(sections);
}

/**
 * @param {Reader} section
 * @param {number[][]} items
 */
function append(section, items) {
  const count = section.number() + items.length;
  return [...unsigned(count), ...section.bytes.subarray(section.offset), ...items.flat()];
}

/**
 * @param {Reader} section
 * @param {(index: number) => number[]} renumber
 */
function renumberExports(section, renumber) {
  return section.list(() => {
    const [name, kind, index] = [sized(section.sized()), section.number(), section.number()];
    return [...name, kind, ...(kind === FUNCTION_KIND ? renumber(index) : unsigned(index))];
  });
}

/**
 * @param {Reader} section
 * @param {(index: number) => number[]} renumber
 */
function renumberElements(section, renumber) {
  return list(
    section.list(() => {
      if (section.number() !== 0) throw new Error("Only plain element segments can be rewritten");
      const offset = [...section.instruction().bytes, ...section.instruction().bytes];
      return [0, ...offset, ...list(section.list(() => renumber(section.number())))];
    }),
  );
}

/**
 * Instructions that burn fuel, and leave the stack as they found it.
 * @param {number} fuel A global.
 * @param {number} spare Another.
 * @param {number} wantsSafePoint A third.
 * @param {number} callback
 */
function createBurners(fuel, spare, wantsSafePoint, callback) {
  const get = (/** @type {number} */ global) => [Op.globalGet, ...unsigned(global)];
  const set = (/** @type {number} */ global) => [Op.globalSet, ...unsigned(global)];
  const constant = (/** @type {number} */ value) => [Op.constant, ...signed(value)];
  const burn = (/** @type {number[]} */ amount) =>
    [
      [get(fuel), amount, Op.subtract, set(fuel)],
      [get(fuel), constant(0), Op.lessThan, Op.if, NO_RESULT],
      // The tank is filled first, since the host may call Lua's API.
      [constant(TANK), set(fuel), constant(0), Op.call, unsigned(callback), Op.end],
    ].flat(2);
  const unitsOfSize = [...get(spare), ...constant(BYTES_PER_UNIT_LOG2), Op.shiftRight];
  return {
    once: burn(constant(1)),
    safePoint: [
      get(wantsSafePoint),
      Op.if,
      NO_RESULT,
      constant(1),
      Op.call,
      unsigned(callback),
      Op.end,
    ].flat(),
    /** For a size on top of the stack. It is back there before the host can run, and use `spare` again. */
    bySize: [...set(spare), ...get(spare), ...burn(unitsOfSize)],
  };
}

/**
 * @param {Reader} body
 * @param {ReturnType<typeof createBurners>} burners
 * @param {(index: number) => number[]} renumber
 */
function rewriteBody(body, burners, renumber) {
  body.list(() => [body.number(), body.number()]);
  const locals = body.bytes.subarray(0, body.offset);
  /** @type {Instruction[]} */
  const instructions = [];
  while (!body.isAtEnd()) instructions.push(body.instruction());

  // Burning for each of Lua's instructions would be slow. Only its jumps can repeat anything, and each
  // of those reads `trap`, to learn of a new hook. Calls go round outer loops, which burn as usual.
  const dispatchLoop = findDispatchLoop(instructions);
  const rewritten = instructions.flatMap((instruction) => {
    const { op, operands, bytes } = instruction;
    if (op === Op.call) return [op, ...renumber(operands[0])];
    if (op === Op.loop && instruction !== dispatchLoop) return [...bytes, ...burners.once];
    if (op === Op.memoryCopy || op === Op.memoryFill) return [...burners.bySize, ...bytes];
    const readsTrap = dispatchLoop !== undefined && op === Op.load && operands[1] === TRAP_OFFSET;
    return readsTrap ? [...burners.once, ...bytes] : bytes;
  });
  return sized([...locals, ...rewritten]);
}

/**
 * The loop that fetches each of Lua's instructions, if this function is the interpreter.
 * @param {Instruction[]} instructions
 */
function findDispatchLoop(instructions) {
  /** @type {Instruction[]} */
  const open = [];
  for (const instruction of instructions) {
    const { op, operands } = instruction;
    if (op === Op.block || op === Op.loop || op === Op.if) open.push(instruction);
    else if (op === Op.end) open.pop();
    else if (op === Op.branchTable && new Set(operands).size === LUA_OPCODES) {
      return open.findLast((outer) => outer.op === Op.loop);
    }
  }
  return undefined;
}
