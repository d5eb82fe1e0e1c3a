import { join } from "node:path";
import type { Locator, Page } from "playwright-core";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { type Client, connect, fetchSchema, type RequestError } from "../../src/client/node.js";
import { loadGame } from "../../src/game/game.js";
import { Stage } from "../../src/tools/testing/stage.js";
import { expectText, useBrowser } from "../support/browser.js";
import { ROOT, serveGame, tidewire } from "../support/games.js";
import { programs } from "../support/programs.js";

const EXAMPLE = join(ROOT, "examples/territory");

const ownName = (page: Page): Promise<string> => page.locator("#scores .you .name").innerText();
const cell = (page: Page, number: number): Locator => page.locator(`#board > :nth-child(${number})`);

async function expectOwner(page: Page, number: number, owner: string): Promise<void> {
  await expect
    .poll(() => cell(page, number).getAttribute("aria-label"), { timeout: 20_000 })
    .toContain(owner);
}

function record<Message>(client: Client, name: string): Message[] {
  const messages: Message[] = [];
  client.on(name, (message: Message) => messages.push(message));
  return messages;
}

describe.skipIf(!programs.chromium)("the example in Chromium", () => {
  const openTab = useBrowser();

  it("is played by two pages together", async () => {
    const server = await serveGame(EXAMPLE);
    const [desktop, phone] = await Promise.all([
      openTab(server.url),
      openTab(server.url, { viewport: { width: 360, height: 640 }, isMobile: true, hasTouch: true }),
    ]);
    const [desktopName, phoneName] = await Promise.all([ownName(desktop.page), ownName(phone.page)]);
    expect(desktopName).not.toBe(phoneName);

    await cell(desktop.page, 20).click();
    await cell(phone.page, 30).tap();
    for (const { page } of [desktop, phone]) {
      await expectOwner(page, 20, desktopName);
      await expectOwner(page, 30, phoneName);
    }

    await cell(desktop.page, 20).click();
    await expectText(desktop.page, "#flash", "That cell is yours already");
    expect(await phone.page.textContent("#flash")).toBe("");

    const markup = '<img src="x" onerror="document.title = 1"> <i>hello</i> 你好';
    await phone.page.fill("#chat-input", markup);
    await phone.page.press("#chat-input", "Enter");
    await expectText(desktop.page, "#chat", `${phoneName} ${markup}`);
    expect(await desktop.page.locator("#chat img, #chat i").count()).toBe(0);
    expect(await phone.page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);

    await phone.page.close();
    await expectOwner(desktop.page, 30, "free");
    await desktop.page.locator("#scores li", { hasText: phoneName }).waitFor({ state: "detached" });
    expect(await desktop.page.locator("#scores .name").allTextContents()).toEqual([desktopName]);
    expect([...desktop.problems, ...phone.problems]).toEqual([]);
    expect(server.stderr).toBe("");
  });

  it("shows a late joiner the board of the room that its address names", async () => {
    const { url } = await serveGame(EXAMPLE);
    const early = await openTab(`${url}/?room=attic`);
    const name = await ownName(early.page);
    await cell(early.page, 7).click();
    await expectOwner(early.page, 7, name);

    const [late, elsewhere] = await Promise.all([openTab(`${url}/?room=attic`), openTab(url)]);
    await expectOwner(late.page, 7, name);
    await ownName(elsewhere.page);
    await expectOwner(elsewhere.page, 7, "free");
    expect(await elsewhere.page.locator("#scores li").count()).toBe(1);
  });
});

describe("the example's bots", () => {
  it("play under `tidewire bot`", async () => {
    const server = await serveGame(EXAMPLE);
    const watcher = connect(server.url, { schema: await fetchSchema(server.url) });
    onTestFinished(() => void watcher.close());
    const claimers = new Set<number>();
    watcher.on("E_CLAIMED", ({ uid }: { uid: number }) => claimers.add(uid));
    await watcher.joined;

    const bots = tidewire("bot", EXAMPLE, "--url", server.url, "--count", "3");
    await vi.waitFor(() => expect(claimers.size).toBe(3), { timeout: 30_000 });
    expect(bots.stderr).not.toMatch(/^(warn|error):/m);
    expect(server.stderr).toBe("");
  });
});

describe("the example's rules, in virtual time", () => {
  const SUCCESS = 0;
  const NO_SUCH_CELL = 1;
  const ALREADY_YOURS = 2;
  const NO_ENERGY = 3;
  const ROUND_OVER = 4;
  const BAD_TEXT = 5;
  const TOO_FAST = 6;

  function setUp() {
    const problems: string[] = [];
    const log = (_level: string, text: string): void => void problems.push(text);
    const output = { print: () => undefined, printError: () => undefined, log };
    const stage = new Stage(loadGame(EXAMPLE, log), { output, delay: 0.001 });
    onTestFinished(() => expect(problems).toEqual([]));

    /** Sends the requests at one instant, and returns their error codes. */
    async function send(client: Client, name: string, messages: object[]): Promise<number[]> {
      const codes = messages.map((message) =>
        client.request(name, message).then(
          () => SUCCESS,
          (error: RequestError) => error.code,
        ),
      );
      await stage.advance(0.01);
      return Promise.all(codes);
    }

    return {
      stage,
      addBot: () => stage.addBot(output),
      claim: (client: Client, ...cells: number[]) =>
        send(
          client,
          "E_CLAIM",
          cells.map((number) => ({ cell: number })),
        ),
      say: (client: Client, ...texts: string[]) =>
        send(
          client,
          "E_SAY",
          texts.map((text) => ({ text })),
        ),
    };
  }

  it("refuses a cell that is off the board or the player's own", async () => {
    const { stage, claim } = setUp();
    expect(await claim(stage.addClient(), 0, 197, 2 ** 32 - 1, 196, 196)).toEqual([
      NO_SUCH_CELL,
      NO_SUCH_CELL,
      NO_SUCH_CELL,
      SUCCESS,
      ALREADY_YOURS,
    ]);
  });

  it("charges energy, more for a rival's cell, and refills it", async () => {
    const { stage, claim } = setUp();
    const [first, second] = [stage.addClient(), stage.addClient()];
    expect(await claim(first, 1, 2, 3, 4, 5, 6, 7, 8, 9)).toEqual([
      ...Array<number>(8).fill(SUCCESS),
      NO_ENERGY,
    ]);
    expect(await claim(second, 1, 2, 3, 20)).toEqual([SUCCESS, SUCCESS, NO_ENERGY, SUCCESS]);
    await stage.advance(1);
    expect(await claim(first, 9, 10)).toEqual([SUCCESS, NO_ENERGY]);
  });

  it("gives a player the cells that they surround, but not by leaning on the edge", async () => {
    const { stage, claim } = setUp();
    const [fencer, rival] = [stage.addClient(), stage.addClient()];
    const claimed = record<{ uid: number; cells: number[] }>(rival, "E_CLAIMED");
    await claim(rival, 50);
    await claim(fencer, 2, 15, 36, 49, 51, 64);
    const gains = claimed.filter(({ uid }) => uid === fencer.uid).map(({ cells }) => cells);
    expect(gains).toEqual([[2], [15], [36], [49], [51], [64, 50]]);
  });

  it("limits the length and the rate of chat", async () => {
    const { stage, say } = setUp();
    const player = stage.addClient();
    expect(await say(player, "", "  ", "two\nlines", "x".repeat(121))).toEqual(Array(4).fill(BAD_TEXT));
    expect(await say(player, "好".repeat(120), "b", "c", "d")).toEqual([SUCCESS, SUCCESS, SUCCESS, TOO_FAST]);
    await stage.advance(1);
    expect(await say(player, "d", "e")).toEqual([SUCCESS, TOO_FAST]);
  });

  it("ends a round, keeps the record, and starts the next on an empty board", async () => {
    const { stage, claim } = setUp();
    const player = stage.addClient();
    const rounds = record<{ gold: Map<number, boolean> }>(player, "E_ROUND");
    await stage.advance(0.1);
    await claim(player, [...rounds[0].gold.keys()][0]);
    await stage.advance(41);
    expect(await claim(player, 1)).toEqual([ROUND_OVER]);
    await stage.advance(5);
    expect(rounds).toMatchObject([
      { is_over: false, best_score: 0 },
      { is_over: true, best_score: 5 },
      { is_over: false, best_score: 5, owners: new Map() },
    ]);
  });

  it("lets bots score in round after round", async () => {
    const { stage, addBot } = setUp();
    const rounds = record<{ is_over: boolean; owners: Map<number, number> }>(stage.addClient(), "E_ROUND");
    for (let count = 0; count < 3; count++) addBot();
    await stage.advance(90);
    const holders = rounds
      .filter((round) => round.is_over)
      .map(({ owners }) => new Set(owners.values()).size);
    expect(holders).toEqual([3, 3]);
  });
});
