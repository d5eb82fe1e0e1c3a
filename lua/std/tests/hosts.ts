import { describe } from "vitest";
import { programs } from "../../../test/support/programs.js";
import { type Host, inWebAssembly, onStockLua } from "../../reload/tests/hosts.js";

/** Declares the same tests for a real room, and for the engine library. */
export function onBothHosts(suite: (host: Host) => void): void {
  describe("in WebAssembly", () => {
    suite(inWebAssembly);
  });
  describe.skipIf(!programs.lua)("on stock Lua 5.4", () => {
    suite(onStockLua);
  });
}
