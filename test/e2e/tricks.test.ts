import { join } from "node:path";
import type { Page } from "playwright-core";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { registerLuaTests } from "../../src/tools/testing/index.js";
import { expectText, useBrowser } from "../support/browser.js";
import { ROOT, serveGame, tempFolder, tidewire } from "../support/games.js";
import { programs } from "../support/programs.js";

const TRICKS = join(ROOT, "examples/tricks");

// Hashing passwords counts as waiting for the host, which a busy machine draws out.
await registerLuaTests(it, TRICKS, { timeout: 60 });

const WRONG = "that name has another password";
const TOO_MANY = "too many wrong passwords; try again in an hour";

it("limits wrong passwords by address and by account, also when they come at once, for an hour", async () => {
  const database = await import("../../examples/tricks/server/database.js");
  const attempt = async (token: string, address: string) => {
    const verdict = await database.signIn(token, address);
    return verdict !== undefined && "refused" in verdict ? verdict.refused : verdict?.uid;
  };
  const guess = (count: number, addressOf: (index: number) => string) =>
    Promise.all(Array.from({ length: count }, (_, index) => attempt("ann:a wild guess", addressOf(index))));
  const ann = (await database.signIn("ann:ann's secret", "home")) as {
    uid: number;
    account: { session: string };
  };

  const together = await guess(12, () => "eve");
  expect(together.filter((verdict) => verdict !== WRONG)).toEqual([TOO_MANY, TOO_MANY]);
  expect([await attempt("ann:ann's secret", "eve"), await attempt("ann:ann's secret", "home")]).toEqual([
    TOO_MANY,
    ann.uid,
  ]);
  await guess(90, String);
  expect([await attempt("ann:ann's secret", "home"), await attempt(ann.account.session, "home")]).toEqual([
    TOO_MANY,
    ann.uid,
  ]);

  const now = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 3_601_000);
  onTestFinished(() => now.mockRestore());
  expect(await attempt("ann:ann's secret", "eve")).toBe(ann.uid);
}, 120_000);

async function signIn(page: Page, name: string, password: string): Promise<void> {
  await page.fill("#name", name);
  await page.fill("#password", password);
  await page.click("#sign-in button");
}

describe.skipIf(!programs.chromium)("Tricks in Chromium", () => {
  const openTab = useBrowser();

  it("plays a match against a bot through a reload, and keeps accounts and results through a restart", async () => {
    vi.stubEnv("NODE_ENV", "production");
    vi.stubEnv("TRICKS_DB", join(tempFolder(), "tricks.db"));
    onTestFinished(() => void vi.unstubAllEnvs());
    const server = await serveGame(TRICKS);
    const bot = tidewire("bot", TRICKS, "--url", server.url, "--token", "robot:a password");
    const { page, problems } = await openTab(server.url);
    await signIn(page, "ann", "ann's secret");
    await page.click("#seek");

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
    await bot.waitFor(hasWon ? /robot lost to ann/ : /robot beat ann/);
    expect([problems, server.stderr]).toEqual([[], ""]);
    server.child.kill();
    await server.exited;

    const later = await openTab((await serveGame(TRICKS)).url);
    await signIn(later.page, "ann", "a wild guess");
    await expectText(later.page, "#status", "that name has another password");
    await signIn(later.page, "ann", "ann's secret");
    await expectText(later.page, "#standings", hasWon ? "ann10robot01" : "robot10ann01");
  }, 120_000);
});
