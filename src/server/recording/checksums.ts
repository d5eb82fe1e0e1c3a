// Checksums of what a room does, by which a replay knows that it does the same. They are stored, so they must not change.

import { crc32 } from "node:zlib";
import type { ToClient } from "../../core/rpc/calls.js";
import type { World } from "../../services/world/world.js";
import { Checked } from "./format.js";
import type { Mask } from "./values.js";

/** Up to this many bytes, a loop is quicker than a call into zlib. */
const SHORT_BYTES = 96;

const float = new Float32Array(1);
const floatBits = new Int32Array(float.buffer);

function mix(checksum: number, word: number): number {
  const mixed = Math.imul(checksum ^ word, 0x9e3779b1) + 1;
  return mixed ^ (mixed >>> 15);
}

function ofBytes(bytes: Uint8Array): number {
  if (bytes.length > SHORT_BYTES) return crc32(bytes) | 0;
  let checksum = bytes.length;
  for (let at = 0; at < bytes.length; at++) checksum = Math.imul(checksum ^ bytes[at], 0x01000193);
  return checksum;
}

/** The order of an object's keys does not count, since it comes from the order of a Lua table. */
export function checksumOf(value: unknown, mask?: Mask, idOf?: (object: object) => unknown): number {
  if (typeof value === "number") {
    float[0] = value;
    return mix(floatBits[0], value | 0);
  }
  if (typeof value === "string") return crc32(mask?.text(value) ?? value) | 0;
  if (typeof value === "boolean" || typeof value === "bigint") return crc32(String(value)) | 0;
  if (typeof value !== "object" || value === null) return 0;
  if (value instanceof Uint8Array) return ofBytes(mask?.bytes(value) ?? value);
  const id = idOf?.(value);
  if (id !== undefined) return checksumOf(id);
  let sum = 0;
  for (const [key, item] of Object.entries(value))
    if (item !== undefined) sum = (sum + mix(crc32(key), checksumOf(item, mask, idOf))) | 0;
  return sum;
}

/** The checksums of one step. */
export class Checksums {
  /** Indexed by `Checked`. */
  readonly values = new Int32Array(3);
  private readonly states = new WeakMap<object, { version: number; checksum: number }>();
  private entities = 0;

  /** Counts what the room itself sends to a player. The library's own messages do not count, since a later version may send others. */
  tap(uid: number, peer: ToClient<Uint8Array>, room: { readonly isInRoom: boolean }): ToClient<Uint8Array> {
    const add = (id: number, code: number, bytes: Uint8Array | undefined): void => {
      if (id < 0 || !room.isInRoom) return;
      const head = mix(mix(mix(this.values[Checked.Messages], uid), id), code);
      this.values[Checked.Messages] = bytes === undefined ? head : mix(head, ofBytes(bytes));
    };
    return {
      push: (id, bytes, unreliable) => (add(id, 0, bytes), peer.push(id, bytes, unreliable)),
      reply: (id, replyId, code, bytes) => (add(id, code, bytes), peer.reply(id, replyId, code, bytes)),
    };
  }

  addOutput(bytes: Uint8Array): void {
    this.values[Checked.Output] = mix(this.values[Checked.Output], ofBytes(bytes));
  }

  /** Call this after a tick. The checksum stays 0 if no entity has changed. */
  addEntities({ scene }: World): void {
    let checksum = 0;
    for (const { id, pose, state } of scene.bodies.values()) {
      checksum = mix(mix(mix(mix(mix(checksum, id), pose.x), pose.y), pose.z), pose.heading);
      if (state !== undefined) checksum = mix(checksum, this.ofState(state));
    }
    this.values[Checked.Entities] = checksum ^ this.entities;
    this.entities = checksum;
  }

  private ofState(state: { version: number; bytes(): Uint8Array }): number {
    let known = this.states.get(state);
    if (known === undefined) this.states.set(state, (known = { version: -1, checksum: 0 }));
    if (known.version !== state.version) {
      known.version = state.version;
      known.checksum = ofBytes(state.bytes());
    }
    return known.checksum;
  }
}
