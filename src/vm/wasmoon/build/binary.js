// As much of WebAssembly's binary format as it takes to add instructions to a module.

export const Section = {
  type: 1,
  import: 2,
  function: 3,
  memory: 5,
  global: 6,
  export: 7,
  start: 8,
  element: 9,
  code: 10,
};

export const Op = {
  block: 0x02,
  loop: 0x03,
  if: 0x04,
  end: 0x0b,
  branchTable: 0x0e,
  call: 0x10,
  globalGet: 0x23,
  globalSet: 0x24,
  load: 0x28,
  constant: 0x41,
  lessThan: 0x48,
  subtract: 0x6b,
  shiftRight: 0x76,
  memoryCopy: 0xfc0a,
  memoryFill: 0xfc0b,
};

const HEADER_BYTES = 8;

/**
 * Ranges of opcodes, with the numbers that follow each. Any other is refused, and never guessed at.
 * @type {[first: number, last: number, operands: number][]}
 */
const OPERANDS = [
  [0x00, 0x01, 0],
  [0x02, 0x04, 1],
  [0x05, 0x05, 0],
  [0x0b, 0x0b, 0],
  [0x0c, 0x0d, 1],
  [0x0f, 0x0f, 0],
  [0x10, 0x10, 1],
  [0x11, 0x11, 2],
  [0x1a, 0x1b, 0],
  [0x20, 0x24, 1],
  [0x28, 0x3e, 2],
  [0x3f, 0x42, 1],
  [0x45, 0xc4, 0],
  [Op.memoryCopy, Op.memoryCopy, 2],
  [Op.memoryFill, Op.memoryFill, 1],
];

const FLOAT_BYTES = new Map([
  [0x43, 4],
  [0x44, 8],
]);

/** @typedef {{ op: number, operands: number[], bytes: number[] }} Instruction */

export class Reader {
  offset = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  isAtEnd() {
    return this.offset >= this.bytes.length;
  }

  /** Reads LEB128 as unsigned. A signed number has the same length. */
  number() {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.offset++];
      value += (byte & 0x7f) * scale;
      if ((byte & 0x80) === 0) return value;
    }
  }

  /** @param {number} count */
  take(count) {
    return this.bytes.subarray(this.offset, (this.offset += count));
  }

  /** Bytes behind their count. */
  sized() {
    return this.take(this.number());
  }

  /**
   * @template Item
   * @param {() => Item} readItem
   */
  list(readItem) {
    return Array.from({ length: this.number() }, readItem);
  }

  /** @returns {Instruction} */
  instruction() {
    const start = this.offset;
    const [first] = this.take(1);
    const op = first === 0xfc ? 0xfc00 + this.number() : first;
    const operands = this.operands(op);
    return { op, operands, bytes: [...this.bytes.subarray(start, this.offset)] };
  }

  /** @param {number} op */
  operands(op) {
    if (op === Op.branchTable) return [...this.list(() => this.number()), this.number()];
    const floatBytes = FLOAT_BYTES.get(op);
    if (floatBytes !== undefined) return [...this.take(floatBytes)];
    const range = OPERANDS.find(([first, last]) => op >= first && op <= last);
    if (range === undefined) throw new Error(`The WebAssembly opcode 0x${op.toString(16)} is unknown here`);
    return Array.from({ length: range[2] }, () => this.number());
  }
}

/**
 * @param {number} value
 * @returns {number[]} LEB128.
 */
export function unsigned(value) {
  return value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...unsigned(value >>> 7)];
}

/**
 * @param {number} value
 * @returns {number[]} Signed LEB128.
 */
export function signed(value) {
  return value >= -0x40 && value < 0x40 ? [value & 0x7f] : [(value & 0x7f) | 0x80, ...signed(value >> 7)];
}

/** @param {number[] | Uint8Array} bytes */
export function sized(bytes) {
  return [...unsigned(bytes.length), ...bytes];
}

/** @param {number[][]} items */
export function list(items) {
  return [...unsigned(items.length), ...items.flat()];
}

/**
 * @param {Uint8Array} module
 * @returns {Map<number, Uint8Array>} In order, without the custom sections: names would go out of date.
 */
export function readSections(module) {
  const reader = new Reader(module.subarray(HEADER_BYTES));
  /** @type {Map<number, Uint8Array>} */
  const sections = new Map();
  while (!reader.isAtEnd()) sections.set(reader.number(), reader.sized());
  sections.delete(0);
  return sections;
}

/** @param {Map<number, number[] | Uint8Array>} sections */
export function writeSections(sections) {
  const header = [...Buffer.from("\0asm"), 1, 0, 0, 0];
  return Uint8Array.from([header, ...[...sections].map(([id, bytes]) => [id, ...sized(bytes)])].flat());
}
