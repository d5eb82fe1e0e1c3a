import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { builtFile } from "../../../../src/vm/node.js";
import type { Lua } from "../../../support/luas.js";
import { schema } from "../protos.js";
import type { Host } from "./host.js";
import { luaHost } from "./lua-host.js";
import { luaLiteral } from "./lua-values.js";

export function nativeHost(lua: Lua): Host {
  const here = import.meta.dirname;
  const args = [
    ...lua.flags,
    join(here, "native.lua"),
    fileURLToPath(builtFile("Tidewire.lua")),
    join(here, "harness.lua"),
  ];
  const child = spawn(lua.program, args, { stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const send = (code: string) => child.stdin.write(`${Buffer.byteLength(code)}\n${code}`);
  send(`return ${luaLiteral(schema)}`);
  return luaHost(
    async (code) => {
      send(code);
      const line = await lines.next();
      if (line.done) throw new Error("Lua has exited");
      return line.value;
    },
    () => child.kill(),
    lua,
  );
}
