import { afterAll, describe } from "vitest";
import { programs } from "../../../support/programs.js";
import type { Host } from "./host.js";
import { nativeHost } from "./native.js";
import { objectHost } from "./objects.js";
import { stackHost } from "./stack.js";

export const objects = objectHost();

const hosts: Record<string, Host | undefined> = {
  "JavaScript objects": objects,
  "the Lua stack": stackHost(),
  "plain Lua": programs.lua ? nativeHost() : undefined,
};

export const availableHosts = Object.values(hosts).filter((host) => host !== undefined);

afterAll(() => availableHosts.forEach((host) => host.close()));

/** Declares the same tests for each adapter, or for each of one language. */
export function onEachHost(declare: (host: Host) => void, language?: Host["language"]): void {
  for (const [name, host] of Object.entries(hosts)) {
    if (language !== undefined && language !== (host?.language ?? "Lua")) continue;
    describe.skipIf(!host)(`on ${name}`, () => {
      declare(host ?? ({ language: "Lua" } as Host));
    });
  }
}
