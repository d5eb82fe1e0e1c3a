import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { registerLuaTests } from "../../src/tools/testing/index.js";
import { expectText, useBrowser } from "../support/browser.js";
import { ROOT, serveGame, tempFolder } from "../support/games.js";
import { programs } from "../support/programs.js";

const ARENA = join(ROOT, "examples/arena");

await registerLuaTests(it, ARENA, { timeout: 60 });

describe.skipIf(!programs.chromium)("in a browser", () => {
  const openTab = useBrowser();

  it("buys a hat, fires in a match, and still has the hat after a reload", async () => {
    const server = await serveGame(ARENA, "--store", join(tempFolder(), "arena.db"));
    const { page, problems } = await openTab(server.url, { viewport: { width: 480, height: 360 } });
    await page.click("#shop button:enabled");
    await expectText(page, "#coins", "10");

    await page.click("#play");
    await page.waitForSelector('#ammo[data-count="12"]');
    await page.mouse.move(400, 150);
    await page.mouse.down();
    await page.waitForSelector('#ammo:not([data-count="12"])', { state: "attached" });
    await page.mouse.up();

    await page.reload();
    await expectText(page, "#shop .worn", "cap");
    expect([problems, server.stderr.match(/^error.*/gm)]).toEqual([[], null]);
  }, 120_000);
});
