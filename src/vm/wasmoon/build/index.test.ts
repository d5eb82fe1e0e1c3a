import { expect, it } from "vitest";
import { buildLuaWasm } from "./index.js";

it("refuses any binary but the one whose layout this folder knows", () => {
  expect(() => buildLuaWasm(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0]))).toThrow(/update the hash/);
});
