import { type DeltaStep, writeDeltaHead } from "../../core/update/format-delta.js";

/** A shorter match would save less than its step costs. */
const BLOCK = 24;
const MULTIPLIER = 0x01000193;
/** The weight that a block's first byte has in its hash. */
const FIRST_WEIGHT = Array.from({ length: BLOCK - 1 }).reduce<number>(
  (power) => Math.imul(power, MULTIPLIER),
  1,
);

function hashBlock(bytes: Uint8Array, start: number): number {
  let hash = 0;
  for (let at = start; at < start + BLOCK; at++) hash = (Math.imul(hash, MULTIPLIER) + bytes[at]) | 0;
  return hash;
}

/** Returns a function that gives the offset of a block that may have this hash. */
function indexBlocks(old: Uint8Array): (hash: number) => number {
  const bits = Math.ceil(Math.log2(old.length / BLOCK + 1)) + 1;
  const slotOf = (hash: number): number => Math.imul(hash, 0x9e3779b1) >>> (32 - bits);
  const offsets = new Uint32Array(2 ** bits);
  // Backwards, so that of equal blocks the first stays, whose match can run furthest.
  for (let at = old.length - (old.length % BLOCK) - BLOCK; at >= 0; at -= BLOCK)
    offsets[slotOf(hashBlock(old, at))] = at;
  return (hash) => offsets[slotOf(hash)];
}

function matchLength(old: Uint8Array, offset: number, next: Uint8Array, at: number): number {
  const most = Math.min(old.length - offset, next.length - at);
  let length = 0;
  while (length < most && old[offset + length] === next[at + length]) length++;
  return length;
}

/** Finds the old file's blocks in the new one with a rolling hash, as rsync does, and widens each match. */
export function createDelta(old: Uint8Array, next: Uint8Array): Uint8Array {
  const findBlock = indexBlocks(old);
  const steps: DeltaStep[] = [];
  const literals: Uint8Array[] = [];
  let done = 0;
  /** From the new file to the old, at the last match. Edits in place leave it the same. */
  let shift = 0;

  function addStep(start: number, offset: number, copied: number): void {
    steps.push({ literal: start - done, offset, copied });
    literals.push(next.subarray(done, start));
    done = start + copied;
    shift = offset - start;
  }

  for (let at = 0, hash = 0; at + BLOCK <= next.length;) {
    if (at === done) hash = hashBlock(next, at);
    else {
      const rest = hash - Math.imul(next[at - 1], FIRST_WEIGHT);
      hash = (Math.imul(rest, MULTIPLIER) + next[at + BLOCK - 1]) | 0;
    }
    let offset = at + shift;
    let length = matchLength(old, offset, next, at);
    if (length < BLOCK) {
      offset = findBlock(hash);
      length = matchLength(old, offset, next, at);
    }
    if (length < BLOCK) {
      at++;
      continue;
    }
    let back = 0;
    while (back < Math.min(offset, at - done) && old[offset - back - 1] === next[at - back - 1]) back++;
    addStep(at - back, offset - back, back + length);
    at = done;
  }
  addStep(next.length, 0, 0);
  return Buffer.concat([Buffer.from(writeDeltaHead(steps)), ...literals]);
}
