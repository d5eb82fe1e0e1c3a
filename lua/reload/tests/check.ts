import { describe, expect, it } from "vitest";
import { leaveOut, onEachLua } from "../../../test/support/luas.js";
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
  onEachLua(
    (lua) => {
      // These take seconds, and have nothing that depends on the Lua.
      if (lua.version !== 504)
        leaveOut(/1,000 reloads|catches its own errors|and so is while|for any (run|moves)/);
      if (lua.version > 501 && lua.version !== 504) leaveOut(/never ends/);
      // LuaJIT has no floats apart from integers, no finalizers of tables, and no ephemerons.
      if (lua.version === 501) leaveOut(/NaN and 1.0|has its finalizer|without state is freed/);
      suite(onStockLua(lua));
    },
    // The JIT is off in a dry run anyway, and Lua 5.1 cannot reload.
    ({ name }) => name !== "Lua 5.1" && !name.endsWith("off"),
  );
}
