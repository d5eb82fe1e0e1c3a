import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { PAGE_RUNTIME } from "../../game/page.js";
import { builtFile } from "../../vm/node.js";

const gzipped = (name: string): number => gzipSync(readFileSync(builtFile(name))).length;

it("costs a player under 220 KB beside the game's own files, 36 KB more with updates, and 13 KB with prediction", () => {
  expect(PAGE_RUNTIME.reduce((sum, name) => sum + gzipped(name), 0)).toBeLessThan(220_000);
  expect(gzipped("updater.js")).toBeLessThan(36_000);
  expect(gzipped("prediction.js")).toBeLessThan(13_000);
});

it("has none of a room's Lua", () => {
  const page = readFileSync(builtFile("page.js"), "utf8");
  expect(page).toContain("tidewire.services.messaging.lua.client");
  expect(page).not.toContain("tidewire.services.messaging.lua.room");
});
