// The game that `tidewire new` writes, in play. src/tools/testing/tests/new.test.ts tests the command.

import type { Page } from "playwright-core";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { connect, fetchSchema } from "../../src/client/node.js";
import { expectText, useBrowser } from "../support/browser.js";
import { serveGame, tidewire } from "../support/games.js";
import { programs } from "../support/programs.js";
import { predictableTemplate } from "../support/template.js";

const PHONE = { viewport: { width: 360, height: 640 }, isMobile: true, hasTouch: true };

async function expectPlayers(page: Page, ...names: string[]): Promise<void> {
  const shown = async () =>
    (await page.locator("li").allTextContents()).map((row) => row.split(" ")[0]).sort();
  await expect.poll(shown, { timeout: 20_000 }).toEqual(names);
}

describe.skipIf(!programs.chromium)("the template in Chromium", () => {
  const openTab = useBrowser();

  it("is played on a desktop and a phone together", async () => {
    const server = await serveGame(predictableTemplate());
    const desktop = await openTab(server.url);
    await expectPlayers(desktop.page, "You");
    const phone = await openTab(server.url, PHONE);
    await expectPlayers(desktop.page, "Mint", "You");
    await expectPlayers(phone.page, "Coral", "You");

    await phone.page.tap("canvas");
    await expectText(phone.page, "ol", "You ★ 1");
    await expectText(desktop.page, "ol", "Mint ★ 1");
    expect(await phone.page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);

    await phone.page.close();
    await expectPlayers(desktop.page, "You");
    expect([...desktop.problems, ...phone.problems]).toEqual([]);
    expect(server.stderr).not.toMatch(/^(warn|error):/m);
  });

  it("shows a late joiner the state of the room that its address names", async () => {
    const { url } = await serveGame(predictableTemplate());
    const early = await openTab(`${url}/?room=attic`);
    await expectPlayers(early.page, "You");
    await early.page.click("canvas");
    await expectText(early.page, "ol", "You ★ 1");

    const [late, elsewhere] = await Promise.all([openTab(`${url}/?room=attic`), openTab(url)]);
    await expectText(late.page, "ol", "Coral ★ 1");
    await expectText(elsewhere.page, "ol", /^You ★ 0$/);

    await early.page.reload();
    await expectText(early.page, "ol", "You ★ 0");
    await expectText(early.page, "output", "Your best: ★ 1");
  });
});

it("has bots that play under `tidewire bot`", async () => {
  const game = predictableTemplate();
  const server = await serveGame(game);
  const watcher = connect(server.url, { schema: await fetchSchema(server.url) });
  onTestFinished(() => void watcher.close());
  const catchers = new Set<number>();
  watcher.on("E_CAUGHT", ({ uid }: { uid: number }) => catchers.add(uid));
  await watcher.joined;

  const bots = tidewire("bot", game, "--url", server.url, "--count", "3");
  await vi.waitFor(() => expect(catchers.size).toBe(3), { timeout: 30_000 });
  expect(bots.stderr + server.stderr).not.toMatch(/^(warn|error):/m);
});
