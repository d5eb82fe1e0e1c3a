// Replaces sequences of instructions in a module's functions. Patches are written in WebAssembly's text format.

import { list, Reader, readSections, Section, signed, sized, unsigned, writeSections } from "./binary.js";

/**
 * @typedef {object} Patch
 * @property {number} target The function's index, as `wasm2wat` shows it for wasmoon's binary.
 * @property {string} [find] Instructions, separated by `;` or lines. Without it, the function's start is patched.
 * @property {string} replace `...` stands for the instructions that were found.
 * @property {number} [count] How often `find` must occur, if that is not once.
 */

/**
 * @typedef {object} NewFunction
 * @property {number} index The index that it must get.
 * @property {number} typeOf The index of a function with the same parameters and results.
 * @property {number} locals How many `i32` it has besides those.
 * @property {string} body
 */

const NO_RESULT = 0x40;
const I32 = 0x7f;

const none = () => [];
const memory = (/** @type {number} */ alignment) => (/** @type {number} */ offset) => [
  alignment,
  ...unsigned(offset),
];

/** @type {Record<string, [opcode: number, encodeOperand: (operand: number) => number[]]>} */
const INSTRUCTIONS = {
  if: [0x04, () => [NO_RESULT]],
  end: [0x0b, none],
  br: [0x0c, unsigned],
  return: [0x0f, none],
  call: [0x10, unsigned],
  select: [0x1b, none],
  "local.get": [0x20, unsigned],
  "local.set": [0x21, unsigned],
  "local.tee": [0x22, unsigned],
  "global.set": [0x24, unsigned],
  "i32.load": [0x28, memory(2)],
  "i64.load": [0x29, memory(3)],
  "f64.load": [0x2b, memory(3)],
  "i32.load8_s": [0x2c, memory(0)],
  "i32.load8_u": [0x2d, memory(0)],
  "i32.load16_u": [0x2f, memory(1)],
  "i64.load32_s": [0x34, memory(2)],
  "i64.load32_u": [0x35, memory(2)],
  "i32.store": [0x36, memory(2)],
  "i64.store": [0x37, memory(3)],
  "f64.store": [0x39, memory(3)],
  "i32.store8": [0x3a, memory(0)],
  "i32.store16": [0x3b, memory(1)],
  "i32.const": [0x41, signed],
  "i64.const": [0x42, signed],
  "i32.eqz": [0x45, none],
  "i32.eq": [0x46, none],
  "i32.ne": [0x47, none],
  "i32.gt_s": [0x4a, none],
  "i64.eq": [0x51, none],
  "i64.lt_u": [0x54, none],
  "f64.lt": [0x63, none],
  "f64.gt": [0x64, none],
  "i32.add": [0x6a, none],
  "i32.sub": [0x6b, none],
  "i32.mul": [0x6c, none],
  "i32.and": [0x71, none],
  "i32.or": [0x72, none],
  "i32.xor": [0x73, none],
  "i32.shl": [0x74, none],
  "i32.shr_u": [0x76, none],
  "i64.add": [0x7c, none],
  "f64.abs": [0x99, none],
  "f64.floor": [0x9c, none],
  "f64.sqrt": [0x9f, none],
  "i64.trunc_f64_s": [0xb0, none],
  "f64.convert_i32_s": [0xb7, none],
};

/**
 * @param {string} text
 * @returns {number[][]} The bytes of each instruction.
 */
function assemble(text) {
  return [...text.matchAll(/([a-z][\w.]*)(?: (?:offset=)?(-?\d+))?/g)].map(([, name, operand]) => {
    if (!(name in INSTRUCTIONS)) throw new Error(`The instruction ${name} is unknown here`);
    const [opcode, encodeOperand] = INSTRUCTIONS[name];
    return [opcode, ...encodeOperand(Number(operand ?? 0))];
  });
}

/**
 * @param {Uint8Array} bytes A function's body.
 * @param {Patch} patch
 */
function patchBody(bytes, { target, find = "", replace, count = 1 }) {
  const body = new Reader(bytes);
  body.list(() => [body.number(), body.number()]);
  const locals = bytes.subarray(0, body.offset);
  const starts = [];
  for (; !body.isAtEnd(); body.instruction()) starts.push(body.offset);

  const pattern = assemble(find).flat();
  const matches = (/** @type {number} */ start) =>
    pattern.every((byte, index) => bytes[start + index] === byte);
  const found = find === "" ? [locals.length] : starts.filter(matches);
  if (found.length !== count)
    throw new Error(`Function ${target} has "${find}" ${found.length} times, not ${count}`);

  const replacement = Uint8Array.from(assemble(replace.replace("...", ` ; ${find} ; `)).flat());
  const ends = [0, ...found.map((start) => start + pattern.length)];
  const parts = found.flatMap((start, index) => [bytes.subarray(ends[index], start), replacement]);
  return Buffer.concat([...parts, bytes.subarray(ends.at(-1))]);
}

/**
 * @param {Uint8Array} module
 * @param {Patch[]} patches
 * @param {NewFunction[]} newFunctions
 */
export function applyPatches(module, patches, newFunctions) {
  const original = readSections(module);
  const imports = WebAssembly.Module.imports(new WebAssembly.Module(new Uint8Array(module)));
  const imported = imports.filter(({ kind }) => kind === "function").length;
  const code = new Reader(original.get(Section.code) ?? Uint8Array.of(0));
  const bodies = code.list(() => code.sized());
  const declared = new Reader(original.get(Section.function) ?? Uint8Array.of(0));
  const types = declared.list(() => declared.number());
  for (const { index, typeOf, locals, body } of newFunctions) {
    if (index !== imported + bodies.length) throw new Error(`A new function cannot have the index ${index}`);
    types.push(types[typeOf - imported]);
    bodies.push(Uint8Array.from([...list([[locals, I32]]), ...assemble(`${body}; end`).flat()]));
  }
  for (const patch of patches)
    bodies[patch.target - imported] = patchBody(bodies[patch.target - imported], patch);
  /** @type {Map<number, number[] | Uint8Array>} */
  const sections = new Map(original);
  sections.set(Section.function, list(types.map(unsigned)));
  return writeSections(sections.set(Section.code, list(bodies.map(sized))));
}
