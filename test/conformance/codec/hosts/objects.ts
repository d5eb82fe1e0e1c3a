import { createCodec } from "../../../../src/core/codec/codec.js";
import type { Fault } from "../../../../src/core/codec/fault.js";
import { Protocol } from "../../../../src/core/codec/protocol.js";
import { objectAdapter } from "../../../../src/core/js/object-adapter.js";
import type { Message } from "../oracle.js";
import { schema, typeIndex } from "../protos.js";
import { type Host, type Options, ROOMY } from "./host.js";

export function objectHost(): Host {
  const protocol = new Protocol(schema);
  const warnings: string[] = [];
  const codecs = {
    error: createCodec(objectAdapter, "error", () => {}),
    warn: createCodec(objectAdapter, "warn", (_level, text) => warnings.push(text)),
  };
  const type = (name?: string) => (name === undefined ? undefined : protocol.messageType(typeIndex(name)));
  const text = (fault: Fault, name = "raw") => `${fault.kind} ${fault.describe(name)}`;

  async function encode(name: string | undefined, value: unknown, options: Options = {}) {
    const codec = codecs[options.unknownKeys ?? "error"];
    return codec.encode(type(name), value, { ...ROOMY, ...options }) ?? text(codec.encodeFault(), name);
  }

  async function decode(name: string | undefined, bytes: Uint8Array, options: Options = {}) {
    const message = codecs.error.decode(type(name), bytes, { ...ROOMY, ...options }) as Message | undefined;
    return message ?? text(codecs.error.decodeFault(), name);
  }

  return {
    language: "JavaScript",
    encode,
    decode,
    resend: async (name, bytes) => encode(name, await decode(name, bytes)),
    warnings: async () => warnings.splice(0),
    close() {},
  };
}
