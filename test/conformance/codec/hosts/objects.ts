import { createCodec } from "../../../../src/core/codec/codec.js";
import type { Fault } from "../../../../src/core/codec/fault.js";
import { Protocol } from "../../../../src/core/codec/protocol.js";
import { objectAdapter } from "../../../../src/core/js/object-adapter.js";
import type { Message } from "../oracle.js";
import { schema, typeIndex } from "../protos.js";
import { type Host, type Options, ROOMY } from "./host.js";

/** Takes away, at any depth, the prototypes that hold declared defaults, as the Lua hosts' dump leaves out metatables. */
function withoutDefaults(value: unknown): unknown {
  if (typeof value !== "object" || value === null || value instanceof Uint8Array) return value;
  for (const item of value instanceof Map ? value.values() : Object.values(value)) withoutDefaults(item);
  const isMessage = !(value instanceof Map || Array.isArray(value));
  if (isMessage && Object.getPrototypeOf(Object.getPrototypeOf(value)) === Object.prototype)
    Object.setPrototypeOf(value, Object.prototype);
  return value;
}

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
    async decode(name, bytes, options) {
      const message = await decode(name, bytes, options);
      return withoutDefaults(message) as Message | string;
    },
    async read(name, bytes) {
      const message = (await decode(name, bytes)) as Message;
      const entries = type(name)!.fields.map((field) => [field.name, message[field.name]]);
      return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as Message;
    },
    resend: async (name, bytes) => encode(name, await decode(name, bytes)),
    warnings: async () => warnings.splice(0),
    close() {},
  };
}
