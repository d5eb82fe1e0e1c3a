import { afterAll, describe } from "vitest";
import { LUAS } from "../../../support/luas.js";
import type { Host } from "./host.js";
import { nativeHost } from "./native.js";
import { objectHost } from "./objects.js";
import { stackHost } from "./stack.js";

export const objects = objectHost();

const hosts: Record<string, Host | undefined> = {
  "JavaScript objects": objects,
  "the Lua stack": stackHost(),
  ...Object.fromEntries(LUAS.map((lua) => [lua.name, lua.program ? nativeHost(lua) : undefined])),
};

/** Of the stock Luas, the slowest tests take one with integers and one with doubles. */
export const isMainHost = ({ lua }: Host): boolean =>
  lua === undefined || ["Lua 5.4", "LuaJIT"].includes(lua.name);

export const availableHosts = Object.values(hosts)
  .filter((host) => host !== undefined)
  .filter(isMainHost);

afterAll(() => Object.values(hosts).forEach((host) => host?.close()));

/** Declares the same tests for each adapter, or for each of one language. */
export function onEachHost(declare: (host: Host) => void, language?: Host["language"]): void {
  for (const [name, host] of Object.entries(hosts)) {
    if (language !== undefined && language !== (host?.language ?? "Lua")) continue;
    describe.skipIf(!host)(`on ${name}`, () => {
      declare(host ?? ({ language: "Lua" } as Host));
    });
  }
}
