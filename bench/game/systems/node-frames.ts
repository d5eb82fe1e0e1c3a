// Bare Node's wire: on TCP, each frame is its length in two bytes and then 16-bit integers. The first of those is its type.

import type { Socket } from "node:net";
import { type Kind } from "../rules.js";

export const KINDS: Kind[] = ["arena", "town", "table"];

export const enum Frame {
  /** The kind's index and the room's number. The answer has the player's seat. */
  Join,
  /** For each input: x, z and the aim. */
  Inputs,
  /** For each entity in view: its id, x, z and its heading. A hero's id is its seat. */
  Poses,
  /** The turn and the card. */
  Move,
}

export const STEPS_PER_METRE = 100;
export const STEPS_PER_RADIAN = 1000;

export function frameOf(values: number[]): Buffer {
  const frame = Buffer.allocUnsafe(2 + 2 * values.length);
  frame.writeUInt16LE(frame.length);
  for (let index = 0; index < values.length; index++) frame.writeInt16LE(values[index], 2 + 2 * index);
  return frame;
}

export function readFrames(socket: Socket, onFrame: (values: number[]) => void): void {
  let rest: Buffer | undefined;
  socket.setNoDelay();
  socket.on("data", (chunk: Buffer) => {
    const bytes = rest === undefined ? chunk : Buffer.concat([rest, chunk]);
    let at = 0;
    while (at + 2 <= bytes.length && at + bytes.readUInt16LE(at) <= bytes.length) {
      const end = at + bytes.readUInt16LE(at);
      const values = [];
      for (at += 2; at < end; at += 2) values.push(bytes.readInt16LE(at));
      onFrame(values);
    }
    rest = at < bytes.length ? bytes.subarray(at) : undefined;
  });
}
