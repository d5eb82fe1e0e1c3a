import type { Lua } from "../../../support/luas.js";
import { descriptor, typeIndex } from "../protos.js";
import { fromHex } from "../wire.js";
import { type Host, type Options, ROOMY } from "./host.js";
import { type Dump, luaLiteral, readMessage } from "./lua-values.js";

function text(dump: Dump): string {
  return new TextDecoder("utf-8", { fatal: true }).decode(fromHex(dump.string!));
}

/** The arguments that `host.encode` and `host.decode` take before the value or the bytes. */
function settings(name: string | undefined, options: Options = {}): string {
  const { bytes, nested, depth, unknownKeys = "error" } = { ...ROOMY, ...options };
  return `${name === undefined ? "nil" : typeIndex(name)}, "${unknownKeys}", ${bytes}, ${nested}, ${depth}`;
}

/** `run` passes a chunk to `harness.lua`. */
export function luaHost(run: (code: string) => Promise<string>, close: () => void, lua?: Lua): Host {
  async function ask<Result>(code: string, read: (value: Dump) => Result): Promise<Result | string> {
    const [value, fault, ok] = JSON.parse(await run(code)) as [Dump, Dump, boolean];
    if (!ok) throw new Error(text(value));
    return fault.string === undefined ? read(value) : text(fault);
  }
  const bytesOf = (value: Dump) => fromHex(value.string!);

  return {
    language: "Lua",
    lua,
    encode: (name, value, options) =>
      ask(`return host.encode(${settings(name, options)}, ${luaLiteral(value)})`, bytesOf),
    decode: (name, bytes, options) =>
      ask(`return host.decode(${settings(name, options)}, ${luaLiteral(bytes)})`, (value) =>
        readMessage(descriptor(name), value),
      ),
    read: (name, bytes) =>
      ask(
        `local message, fields = host.decode(${settings(name)}, ${luaLiteral(bytes)}), {}
        for _, key in ipairs(${luaLiteral(descriptor(name).fields.map((field) => field.name))}) do fields[key] = message[key] end
        return fields`,
        (value) => readMessage(descriptor(name), value),
      ),
    resend: (name, bytes) =>
      ask(
        `return host.encode(${settings(name)}, (host.decode(${settings(name)}, ${luaLiteral(bytes)})))`,
        bytesOf,
      ),
    warnings: async () => (await ask("return host.warnings()", text)).split("\n").filter(Boolean),
    close,
  };
}
