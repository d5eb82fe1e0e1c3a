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
  });

  it("takes two players from the chat to a party's rated match, and shows their text as text", async () => {
    const server = await serveGame(ARENA, "--store", join(tempFolder(), "arena.db"));
    const options = { viewport: { width: 390, height: 500 } };
    const tabs = [await openTab(server.url, options), await openTab(server.url, options)];
    const [ann, bob] = tabs.map(({ page }) => page);
    const markup = "<img src=x onerror=alert(1)>";
    await expectText(ann, "#party", "You are");
    await ann.fill("#say input", markup);
    await ann.click("#say button");
    await expectText(bob, "#lines", markup);

    await bob.click("#lines .name");
    await ann.click('[data-tab="friends"]');
    await ann.click("#contacts >> text=Accept");
    await ann.click("#contacts .online >> text=Invite");
    await bob.click("#party >> text=Join");

    await ann.click('[data-tab="mail"]');
    await ann.selectOption("#to", { index: 1 });
    await ann.fill('#write [name="coins"]', "20");
    await ann.fill('#write [name="text"]', markup);
    await ann.click("#write button");
    await bob.click('[data-tab="mail"]');
    await expectText(bob, "#letters", markup);
    await bob.click("#letters button");
    await expectText(bob, "#coins", "70");

    await ann.click("#search");
    await bob.waitForSelector("#hud");
    expect([tabs.flatMap(({ problems }) => problems), server.stderr.match(/^error.*/gm)]).toEqual([[], null]);
  });
});
