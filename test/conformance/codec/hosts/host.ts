import type { MessageLimits } from "../../../../src/core/codec/fault.js";
import type { Lua } from "../../../support/luas.js";
import type { Message } from "../oracle.js";

export interface Options extends Partial<MessageLimits> {
  unknownKeys?: "error" | "warn";
}

/**
 * One adapter behind a common face. A message without a name is raw. A fault comes back as text:
 * its kind, a space, and its description.
 */
export interface Host {
  readonly language: "JavaScript" | "Lua";
  /** The program of a native host. */
  readonly lua?: Lua;
  encode(name: string | undefined, value: unknown, options?: Options): Promise<Uint8Array | string>;
  decode(name: string, bytes: Uint8Array, options?: Options): Promise<Message | string>;
  /** Reads each field of a decoded message by its name, as a script does, so that inherited defaults show. */
  read(name: string, bytes: Uint8Array): Promise<Message | string>;
  /** Encodes the very value that was decoded. */
  resend(name: string | undefined, bytes: Uint8Array): Promise<Uint8Array | string>;
  /** Those since the last call. */
  warnings(): Promise<string[]>;
  close(): void;
}

export const ROOMY: MessageLimits = { bytes: 1024 * 1024, nested: 2 ** 31 - 1, depth: 100 };

/** Stands for the value that a Lua function with this body returns. */
export class LuaCode {
  constructor(readonly body: string) {}
}

export function lua(body: string): LuaCode {
  return new LuaCode(body);
}
