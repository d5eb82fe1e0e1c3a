import { cpSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { describe, expect, it } from "vitest";
import { registerLuaTests } from "../../src/tools/testing/index.js";
import { expectText, useBrowser } from "../support/browser.js";
import { ROOT, serveGame, tempFolder, tidewire } from "../support/games.js";
import { programs } from "../support/programs.js";

const TRICKS = join(ROOT, "examples/tricks");

await registerLuaTests(it, TRICKS, { timeout: 60 });

async function signIn(page: Page, name: string, password: string): Promise<void> {
  await page.fill("#name", name);
  await page.fill("#password", password);
  await page.click("#sign-in button");
}

describe.skipIf(!programs.chromium)("Tricks in Chromium", () => {
  const openTab = useBrowser();

  it("plays a match against a bot through a reload, and keeps accounts and results through a crash", async () => {
    const game = tempFolder();
    cpSync(TRICKS, game, { recursive: true, filter: (path) => !path.endsWith(".store") });
    const server = await serveGame(game);
    const bot = tidewire("bot", game, "--url", server.url);
    const { page, problems } = await openTab(server.url);
    await signIn(page, "Zoë", "zoë's secret");
    await expectText(page, "#standings .own", "–Zoë00");
    await page.click("#seek");
    await expectText(page, "#clock", /\d+ s/);

    const card = page.locator("#hand button:enabled").first();
    const over = page.locator("#return:visible");
    let held = 7;
    async function play(): Promise<void> {
      await card.click();
      await expect.poll(() => page.locator("#hand button").count(), { timeout: 20_000 }).toBe(--held);
      await card.or(over).waitFor();
    }
    await play();
    const hand = await page.textContent("#hand");
    await page.reload();
    await card.waitFor();
    expect(await page.textContent("#hand")).toBe(hand);
    while (!(await over.isVisible())) await play();

    const hasWon = (await page.textContent("#status")) === "You won!";
    await bot.waitFor(hasWon ? /Robot \d+ lost to Zoë/ : /Robot \d+ beat Zoë/);
    const standings = hasWon ? /^1Zoë102Robot \d+01$/ : /^1Robot \d+102Zoë01$/;
    await over.click();
    await expectText(page, "#standings", standings);
    expect([problems, server.stderr]).toEqual([[], expect.not.stringMatching(/^(warn|error):/m)]);

    await page.click("#seek");
    await expectText(page, "#clock", /\d+ s/);
    await page.locator("#match").waitFor();
    bot.child.kill("SIGKILL");
    server.child.kill("SIGKILL");
    await server.exited;
    await serveGame(game, "--port", new URL(server.url).port);
    await page.locator("#seek").waitFor();
    await page.click("#seek");
    await page.click("#stop");
    await page.click("#sign-out");
    await page.reload();

    await signIn(page, "Zoë", "a wild guess");
    await expectText(page, "#status", "the password is wrong");
    await signIn(page, "ZOË", "zoë's secret");
    await expectText(page, "#standings", standings);
  });
});
