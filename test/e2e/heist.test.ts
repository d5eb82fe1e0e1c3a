import { join } from "node:path";
import type { Page } from "playwright-core";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { connect, fetchSchema, type RequestError } from "../../src/client/node.js";
import { type Game, loadGame } from "../../src/game/game.js";
import { withLevels } from "../../src/services/world/game-levels.js";
import { Stage } from "../../src/tools/testing/stage.js";
import { expectText, useBrowser } from "../support/browser.js";
import { ROOT, serveGame, tidewire } from "../support/games.js";
import { programs } from "../support/programs.js";

const HEIST = join(ROOT, "examples/heist");

describe.skipIf(!programs.chromium)("Heist in Chromium", () => {
  // WebGL without a graphics card.
  const openTab = useBrowser(["--use-gl=angle", "--use-angle=swiftshader"]);
  const POLLING = { timeout: 60_000, interval: 250 };
  /** Both pages show the whole level, and so put each place at the same pixel. Few pixels keep them quick. */
  const DESKTOP = { viewport: { width: 960, height: 600 }, deviceScaleFactor: 0.5 };
  const PHONE = {
    viewport: { width: 360, height: 640 },
    deviceScaleFactor: 0.5,
    isMobile: true,
    hasTouch: true,
  };
  const GEM_BY_THE_CAMP = { x: 165, y: 217 };
  const NAME_HEIGHT = 33;

  /** A name is placed only once the level has been drawn. */
  async function ownName(page: Page): Promise<string> {
    return page.locator(".label.you[style*=translate] .name").innerText({ timeout: POLLING.timeout });
  }

  async function labelPlace(page: Page, name: string): Promise<{ x: number; y: number }> {
    const box = (await page.locator(".label", { hasText: name }).boundingBox())!;
    return { x: box.x + box.width / 2, y: box.y + box.height };
  }

  it("shows a character that is sent somewhere in one page arrive in the other", async () => {
    const server = await serveGame(HEIST);
    const [mover, watcher] = await Promise.all([openTab(server.url, DESKTOP), openTab(server.url, DESKTOP)]);
    const [name] = await Promise.all([ownName(mover.page), ownName(watcher.page)]);
    async function pixelsFromGem(): Promise<number> {
      const { x, y } = await labelPlace(watcher.page, name);
      return Math.hypot(x - GEM_BY_THE_CAMP.x, y + NAME_HEIGHT - GEM_BY_THE_CAMP.y);
    }
    expect(await pixelsFromGem()).toBeGreaterThan(60);

    await mover.page.mouse.click(GEM_BY_THE_CAMP.x, GEM_BY_THE_CAMP.y);
    await expect.poll(pixelsFromGem, POLLING).toBeLessThan(20);
    await expectText(watcher.page, ".label:not(.you)", `${name}1`);
    await expectText(mover.page, "#hint", "Carry it to the green circle");

    await mover.page.close();
    await expect.poll(() => watcher.page.locator(".label").count(), POLLING).toBe(1);
    expect([...mover.problems, ...watcher.problems]).toEqual([]);
  });

  it("fits a phone, keeps chat as text, and shows its overlays", async () => {
    const server = await serveGame(HEIST);
    const { page, problems } = await openTab(server.url, PHONE);
    const name = await ownName(page);

    await page.keyboard.press("n");
    await page.getByRole("button", { name: "Paths" }).tap();
    await page.getByRole("button", { name: "Timing" }).tap();
    await expectText(page, "#timing", /^Delay [\d.]+ ms · clock ±[\d.]+ ms$/);

    const markup = '<img src="x" onerror="document.title = 1"> <i>hello</i> 你好';
    await page.fill("#chat-input", markup);
    await page.press("#chat-input", "n");
    await page.press("#chat-input", "Enter");
    await expectText(page, "#chat", `${name} ${markup}n`);
    expect(await page.locator("#chat img, #chat i").count()).toBe(0);
    expect(await page.getByRole("button", { pressed: true }).count()).toBe(3);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);

    const origins = await page.evaluate(() =>
      performance.getEntriesByType("resource").map((entry) => new URL(entry.name).host),
    );
    expect(new Set(origins)).toEqual(new Set([new URL(server.url).host]));
    expect(problems).toEqual([]);
  });

  it("gets its level after an outage, and has a chat that keeps the focus and a refused line, and fades", async () => {
    const server = await serveGame(HEIST);
    const { page } = await openTab("about:blank", PHONE);
    await page.route("**/level.glb", (route) => route.abort());
    await page.goto(server.url.replace("ws", "http"));
    await expectText(page, "#level-status", "could not be downloaded");
    await page.unroute("**/level.glb");
    const name = await ownName(page);
    expect(await page.locator("#level-status").count()).toBe(0);

    await page.keyboard.press("Enter");
    await page.keyboard.insertText("好".repeat(120));
    await page.keyboard.press("Enter");
    await page.keyboard.type("npt");
    expect([
      await page.inputValue("#chat-input"),
      await page.getByRole("button", { pressed: true }).count(),
    ]).toEqual(["npt", 0]);
    await expectText(page, "#chat", "好".repeat(120));
    const gapAboveChat = async () =>
      (await page.locator("#chat").boundingBox())!.y - (await labelPlace(page, name)).y;
    await expect.poll(gapAboveChat, POLLING).toBeGreaterThan(2 * NAME_HEIGHT);

    await page.fill("#chat-input", "a\tb");
    await page.keyboard.press("Enter");
    await expectText(page, "#flash", "Write 1 to 120 characters");
    expect(await page.inputValue("#chat-input")).toBe("a\tb");
    await page.keyboard.press("Escape");
    await page.keyboard.press("t");
    await expectText(page, "#timing", /Delay/);
    await expect.poll(() => page.locator("#chat li").count(), POLLING).toBe(0);
  });
});

describe("Heist's bots", () => {
  it("pick up loot under `tidewire bot`", async () => {
    const server = await serveGame(HEIST);
    const carriers = new Set<number>();
    const watcher = connect(server.url, {
      schema: await fetchSchema(server.url),
      onEntityChanged: ({ id, state }) => state.loot > 0 && carriers.add(id),
    });
    onTestFinished(() => void watcher.close());
    await watcher.joined;

    const bots = tidewire("bot", HEIST, "--url", server.url, "--count", "3");
    await vi.waitFor(() => expect(carriers.size).toBeGreaterThan(0), { timeout: 50_000 });
    expect(bots.stderr).not.toMatch(/^(warn|error):/m);
  });
});

describe("Heist's rules, in virtual time", () => {
  const [SUCCESS, BAD_POINT, BAD_TEXT, TOO_FAST] = [0, 1, 2, 3];
  const CAMP = { X: -9.8, Y: 0, Z: 6 };
  const GEM = { X: -11.5, Y: 0.8, Z: 0 };
  const SWITCH = { X: 2.2, Y: 2.4, Z: -7 };
  const CROWN = { X: 9, Y: 0, Z: -6.4 };
  const ON_A_PATROL = { X: -4.8, Y: 0, Z: 3.8 };

  /** `patrols` is Lua, and takes the place of the guards' routes. */
  async function setUp(patrols?: string) {
    const problems: string[] = [];
    const log = (_level: string, text: string): void => void problems.push(text);
    const output = { print: () => undefined, printError: () => undefined, log };
    const original = loadGame(HEIST, log);
    const game = await withLevels(
      patrols ? withPatrols(original, patrols) : original,
      undefined,
      () => undefined,
    );
    const stage = new Stage(game, { output, delay: 0.02 });
    onTestFinished(() => expect(problems).toEqual([]));

    async function addPlayer() {
      const client = stage.addClient();
      const notices: string[] = [];
      client.on("E_NOTICE", ({ text }: { text: string }) => notices.push(text));
      await stage.advance(0.5);
      const thief = client.world.entities("thief").find(({ owner }) => owner === client.uid)!;

      /** Sends the requests at one instant, and returns their error codes. */
      async function send(name: string, ...messages: object[]): Promise<number[]> {
        const codes = messages.map((message) =>
          client.request(name, message).then(
            () => SUCCESS,
            (error: RequestError) => error.code,
          ),
        );
        await stage.advance(0.1);
        return Promise.all(codes);
      }

      async function walk(point: object, seconds: number): Promise<void> {
        await send("E_MOVE", point);
        await stage.advance(seconds);
      }

      return { client, thief, notices, send, walk, all: (kind: string) => client.world.entities(kind) };
    }

    async function until(holds: () => boolean): Promise<void> {
      for (let tenths = 0; tenths < 600 && !holds(); tenths++) await stage.advance(0.1);
      expect(holds()).toBe(true);
    }

    return { stage, addPlayer, until, addBot: () => stage.addBot(output) };
  }

  function withPatrols(game: Game, patrols: string): Game {
    const map = Buffer.from(game.files.get("server/map.lua")!).toString();
    const edited = `${map.replace("return {", "local map = {")} map.PATROLS = ${patrols} return map`;
    return { ...game, files: new Map(game.files).set("server/map.lua", Buffer.from(edited)) };
  }

  const metresBetween = (
    { x, y, z }: { x: number; y: number; z: number },
    { X, Y, Z }: typeof CAMP,
  ): number => Math.hypot(x - X, y - Y, z - Z);

  it("scores a gem once it is carried to the camp, and puts it back later", async () => {
    const { stage, addPlayer } = await setUp();
    const { thief, walk, all, notices } = await addPlayer();
    const gems = all("gem").length;
    await walk(GEM, 2);
    expect([thief.state.loot, thief.state.score, all("gem").length]).toEqual([1, 0, gems - 1]);
    await walk(CAMP, 2);
    expect([thief.state.loot, thief.state.score, notices]).toEqual([0, 1, ["+1"]]);
    await stage.advance(15);
    expect(all("gem")).toHaveLength(gems);
  });

  it("has a guard chase a thief that it sees, take the loot, and go back to its round", async () => {
    const { stage, addPlayer, until } = await setUp();
    const { thief, walk, all, notices } = await addPlayer();
    const [guard] = all("guard");
    await walk(GEM, 2);
    await walk(ON_A_PATROL, 0);
    await until(() => guard.state.is_chasing);
    await until(() => notices.length > 0);
    await stage.advance(1);
    expect(notices).toEqual(["Caught! Your loot is gone"]);
    expect(metresBetween(thief.position, CAMP)).toBeLessThan(2);
    expect([thief.state.loot, thief.state.score, guard.state.is_chasing]).toEqual([0, 0, false]);
    await until(() => metresBetween(guard.position, { X: 0, Y: 0, Z: 3.8 }) < 1);
  });

  it("sends a guard back to its round when its suspect leaves the game", async () => {
    const { addPlayer, until } = await setUp();
    const [leaver, watcher] = [await addPlayer(), await addPlayer()];
    const [guard] = watcher.all("guard");
    await leaver.walk(ON_A_PATROL, 0);
    await until(() => guard.state.is_chasing);
    void leaver.client.close();
    await until(() => !guard.state.is_chasing && watcher.all("thief").length === 1);
    await until(() => metresBetween(guard.position, { X: 0, Y: 0, Z: 3.8 }) < 1);
  });

  it.each([
    ["in the camp", "Vector(-5, 0, 7.5), Vector(-8, 0, 7.5)", CAMP],
    ["on the floor above", "Vector(-2.5, 0, -1), Vector(-2.5, 0, -7)", { X: -2.5, Y: 2.4, Z: -6.5 }],
  ])("hides a thief %s", async (_where, route, place) => {
    const { stage, addPlayer } = await setUp(`{ { ${route} } }`);
    const { thief, walk, all } = await addPlayer();
    await walk(place, 10);
    for (let step = 0; step < 50; step++) {
      await stage.advance(0.2);
      expect(all("guard")[0].state.is_chasing).toBe(false);
    }
    expect(metresBetween(thief.position, place)).toBeLessThan(0.5);
  });

  it("opens the vault from the switch upstairs, and never shuts it on anyone", async () => {
    const { stage, addPlayer } = await setUp("{}");
    const { thief, walk, all, notices } = await addPlayer();
    const [door] = all("door");
    await walk(CROWN, 10);
    expect([notices, all("crown").length]).toEqual([["No way through"], 1]);

    await walk(SWITCH, 8);
    expect(door.state.is_open).toBe(true);
    await walk(CROWN, 8);
    expect(all("crown")).toEqual([]);
    await stage.advance(6);
    expect(door.state.is_open).toBe(true);

    await walk(CAMP, 10);
    expect(door.state.is_open).toBe(false);
    expect(thief.state.score).toBeGreaterThanOrEqual(10);
  });

  it("has every gem where a thief can take it", async () => {
    const { addPlayer } = await setUp("{}");
    const { walk, all, client } = await addPlayer();
    // Some are in the vault, so each trip starts at the switch.
    for (const { id, position } of all("gem")) {
      await walk(SWITCH, 8);
      await walk({ X: position.x, Y: position.y, Z: position.z }, 8);
      expect(client.world.find(id), JSON.stringify(position)).toBeUndefined();
    }
  });

  it("refuses a point that is no number or far away", async () => {
    const { send } = await (await setUp()).addPlayer();
    const codes = await send("E_MOVE", { X: NaN }, { Y: Infinity }, { Z: -1e30 }, GEM);
    expect(codes).toEqual([BAD_POINT, BAD_POINT, BAD_POINT, SUCCESS]);
  });

  it("limits the length and the rate of chat", async () => {
    const { stage, addPlayer } = await setUp();
    const { send } = await addPlayer();
    const say = (...texts: string[]) => send("E_SAY", ...texts.map((text) => ({ text })));
    expect(await say("", "  ", "two\nlines", "x".repeat(121))).toEqual(Array(4).fill(BAD_TEXT));
    expect(await say("好".repeat(120), "b")).toEqual([SUCCESS, TOO_FAST]);
    await stage.advance(1);
    expect(await say("b")).toEqual([SUCCESS]);
  });

  it("sends the navmesh once however often it is asked for, and paths until they are unwanted", async () => {
    const { stage, addPlayer } = await setUp();
    const { client, send } = await addPlayer();
    const [meshes, pathCounts]: number[][] = [[], []];
    client.on("E_NAVMESH", ({ triangles }: { triangles: number[] }) => meshes.push(triangles.length));
    client.on("E_PATHS", ({ paths }: { paths: unknown[] }) => pathCounts.push(paths.length));
    await send("E_WATCH", ...Array.from({ length: 50 }, () => ({ navmesh: true, paths: true })));
    await stage.advance(1);
    await send("E_WATCH", {});
    expect(meshes).toHaveLength(1);
    expect(meshes[0]).toBeGreaterThan(0);
    expect(pathCounts.splice(0)).toContain(3);
    await stage.advance(1);
    expect(pathCounts).toEqual([]);
  });

  it("lets bots score", async () => {
    const { stage, addPlayer, addBot } = await setUp();
    const { all } = await addPlayer();
    for (let count = 0; count < 3; count++) addBot();
    await stage.advance(120);
    expect(all("thief").filter(({ state }) => state.score > 0)).toHaveLength(3);
  });
});
