import { describe, expect, it } from "vitest";
import { programs } from "../../../test/support/programs.js";
import { type Host, inWebAssembly, type Modules, onStockLua, type Step } from "./hosts.js";

export const NOT_TAKEN = "The game has changed these values, so their edits were not taken: ";

/** Each `<old|new>` in a module is the edit. */
export function versions(modules: Record<string, string>): [Modules, Modules] {
  const pick = (side: string) =>
    Object.fromEntries(
      Object.entries(modules).map(([name, code]) => [name, code.replace(/<([^<>|]*)\|([^<>|]*)>/g, side)]),
    );
  return [pick("$1"), pick("$2")];
}

export function checkerFor(host: Host) {
  /** Loads the old version, plays `before`, takes the edit, plays `after`, and expects these lines. */
  return function check(
    name: string,
    modules: Record<string, string>,
    before: Step[],
    after: Step[],
    expected: (string | RegExp)[],
  ) {
    it.each([name])("%s", async () => {
      const [old, edited] = versions(modules);
      const lines = await host(old, [...before, edited, ...after]);
      const spaced = lines.map((line) => line.replaceAll("\t", " "));
      const fits = (line: string, wanted?: string | RegExp) => wanted instanceof RegExp && wanted.test(line);
      expect(spaced.map((line, index) => (fits(line, expected[index]) ? expected[index] : line))).toEqual(
        expected,
      );
    });
  };
}

export function describeOnEachHost(suite: (host: Host) => void): void {
  describe("in WebAssembly", () => {
    suite(inWebAssembly);
  });
  describe.skipIf(!programs.lua)("on stock Lua 5.4", () => {
    suite(onStockLua);
  });
}
