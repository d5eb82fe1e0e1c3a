import { LuaFactory } from "wasmoon";
import { Counter, luaCode, luaLoops, summing, type Workloads } from "./workloads.js";

export default async function wasmoon(): Promise<Workloads> {
  const lua = await new LuaFactory().createEngine();
  lua.global.set("Add", (a: number, b: number) => a + b);
  lua.global.set("Total", ({ x, y, z }: Record<string, number>) => x + y + z);
  lua.global.set("counter", new Counter());
  await lua.doString(luaCode());
  return { "call-in": summing(lua.global.get("Sum")), ...luaLoops((name) => lua.global.get(name)) };
}
