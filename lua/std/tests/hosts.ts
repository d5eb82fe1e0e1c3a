import { describe } from "vitest";
import { leaveOut, onEachLua } from "../../../test/support/luas.js";
import { type Host, inWebAssembly, onStockLua } from "../../reload/tests/hosts.js";

/**
 * Declares the same tests for a real room, and for the engine library on Lua 5.4 and on each of `others`.
 * A pattern there matches the tests that need what that Lua lacks.
 */
export function onBothHosts(
  suite: (host: Host) => void,
  others: Record<string, RegExp | undefined> = {},
): void {
  describe("in WebAssembly", () => {
    suite(inWebAssembly);
  });
  onEachLua(
    (lua) => {
      const leftOut = others[lua.name];
      if (leftOut !== undefined) leaveOut(leftOut);
      suite(onStockLua(lua));
    },
    ({ name }) => name === "Lua 5.4" || name in others,
  );
}
