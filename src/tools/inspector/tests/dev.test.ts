// What a developer sees under `dev` when something goes wrong: in the game's page, the inspector and the terminal.

import { cpSync } from "node:fs";
import { join as joinPath } from "node:path";
import type { Page } from "playwright-core";
import { describe, expect, it } from "vitest";
import { expectText, useBrowser } from "../../../../test/support/browser.js";
import { type Files, ROOT, tempFolder, writeFiles } from "../../../../test/support/games.js";
import { programs } from "../../../../test/support/programs.js";
import { ECHO } from "../../../../test/support/stage.js";
import { inspect, POLLING } from "./rig.js";

const NOTICES = "#tidewire-notices";
const OUTPUT = "#tidewire-output";
const ASKING = `function OnJoin() print("joined") Client.Network:SendMessage(MessageEnum.E_ASK, {}) end`;
const FAILING = `\nDS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function() error("<b>no good</b>") end)`;

async function develop(files: Files) {
  const terminal: string[] = [];
  const rig = await inspect(files, { log: (level, text) => void terminal.push(`${level}: ${text}`) });
  const save = (edit: Files) => (writeFiles(rig.folder, edit), rig.server.reload());
  return { ...rig, terminal, save };
}

const pollsIn = (requests: string[]) => requests.filter((path) => path.endsWith("revision.txt")).length;
const chosenPlayer = (page: Page) => page.textContent("#send-player option:checked");

describe.skipIf(!programs.chromium)("under dev", () => {
  const openTab = useBrowser();

  it("shows a room's error on its own players' pages, until the fix is saved", async () => {
    const { server, save } = await develop({ "server/main.lua": FAILING, "client/main.lua": ASKING });
    const { page } = await openTab(server.url);
    await expectText(page, NOTICES, /^On the server: server\/main\.lua:2: <b>no good<\/b>/);
    await save({ "server/main.lua": ECHO });
    await expectText(page, NOTICES, /^$/);
    expect(await page.textContent(OUTPUT)).toBe("joined\n");
  });

  it("shows an error again at once if the edit has not mended it, and not in other rooms", async () => {
    const broken = 'function Update() assert(DS.Room ~= "a" or #DS:GetPlayers() == 0, "no good") end';
    const { server, save } = await develop({
      "server/main.lua": broken,
      "client/main.lua": "function OnJoin() print(1) end",
    });
    const other = await openTab(server.url);
    await expectText(other.page, OUTPUT, "1");
    const { page } = await openTab(`${server.url}/?room=a`);
    await expectText(page, NOTICES, "main.lua:1: no good");
    await save({ "server/main.lua": `\n${broken}` });
    await expectText(page, NOTICES, "main.lua:2: no good");
    expect(other.problems).toEqual([]);
  });

  it("keeps the notice of an error that a room has before its clients have taken the edit", async () => {
    const { server, save } = await develop({
      "server/main.lua": "",
      "client/main.lua": "function OnJoin() print(1) end",
    });
    const { page } = await openTab(server.url);
    await expectText(page, OUTPUT, "1");
    await save({
      "server/main.lua": 'function OnReload() error("too soon") end',
      "client/main.lua": "function OnReload() print(2) end",
    });
    await expectText(page, OUTPUT, "2");
    await expectText(page, NOTICES, "main.lua:1: too soon");
  });

  it("shows a client's error in the terminal and the inspector, as text", async () => {
    const { server, terminal } = await develop({
      "client/main.lua": `function OnStart() error("early") end
        function OnJoin() error("<img src=x>\\27[2J\\r\\u{202E}") end`,
    });
    const inspector = await openTab(server.inspectorUrl);
    await openTab(server.url);
    const shown = String.raw`client/main.lua:2: <img src=x>\u{1b}[2J\u{d}\u{202e}`;
    await expectText(inspector.page, "#log", shown);
    expect(await inspector.page.locator("img").count()).toBe(0);
    expect(terminal.map((line) => line.split("\n")[0].replace(/player \d+/, "player N"))).toEqual([
      "error: [main] The client of player N reports: client/main.lua:1: early",
      `error: [main] The client of player N reports: ${shown}`,
    ]);
  });

  it.each([
    ["a syntax error", { "client/main.lua": "print(" }, /client\/main\.lua:1: unexpected symbol/],
    ["a failing top level", { "client/main.lua": "Nothing()" }, /client\/main\.lua:1: attempt to call/],
    ["a failing host", { "client/host.ts": 'throw new Error("no good")' }, /host\.ts did not load.*no good/],
  ])(
    "reports %s that keeps a page from starting, and starts the page after the fix",
    async (_, broken, problem) => {
      const mended = { "client/main.lua": ASKING, "client/host.ts": "export default {}" };
      const { server, save, terminal } = await develop({ ...mended, ...broken });
      const { page } = await openTab(server.url);
      await expectText(page, NOTICES, problem);
      await expect.poll(() => terminal[0], POLLING).toMatch(problem);
      await save(mended);
      await expectText(page, OUTPUT, "joined");
    },
  );

  it("lets a page into a room that could not start, after the fix", async () => {
    const { server, save } = await develop({
      "server/main.lua": 'assert(DS.Room == "main", "no good")',
      "client/main.lua": ASKING,
    });
    const { page, requests } = await openTab(`${server.url}/?room=a`);
    await expectText(page, NOTICES, "Could not join");
    await expect.poll(() => pollsIn(requests), POLLING).toBeGreaterThan(1);
    await save({ "server/main.lua": ECHO });
    await expectText(page, OUTPUT, "joined");
  });

  it("shows why each join fails, and drops that notice after the fix", async () => {
    const { server, save } = await develop({
      "server/main.lua": 'function OnPlayerJoin() error("no good") end',
      "client/main.lua":
        'Client.Network:RegisterMessage(MessageEnum.E_NEWS, {}, function() print("welcome") end)',
    });
    const { page, requests } = await openTab(server.url);
    await expectText(page, NOTICES, "server/main.lua:1: no good");
    await expect.poll(() => pollsIn(requests), POLLING).toBeGreaterThan(1);
    await save({
      "server/main.lua": "function OnPlayerJoin(uid) DS.Network:SendMessage(uid, MessageEnum.E_NEWS, {}) end",
    });
    // The page may join once before it loads again, so both are read at one moment.
    await expectText(page, "body", /^(?![^]*no good)[^]*welcome/);
  });

  it("keeps the form's target when that player has left", async () => {
    const { server, join } = await develop({});
    const [staying, leaving] = [await join(), await join()];
    const { uid } = leaving;
    const { page } = await openTab(server.inspectorUrl);
    await leaving.request("E_ASK", { n: 1 });
    await page.click("#messages .message");
    await page.click("text=Edit and send");
    await leaving.close();
    await expect.poll(() => chosenPlayer(page), POLLING).toBe(`(left) ${uid}`);
    await page.selectOption("#send-player", String(staying.uid));
    await page.click("text=Edit and send");
    await page.click("#send .primary");
    await expectText(page, "#send-result", `Player ${uid} is not in the room.`);
    expect(await page.locator("#messages .message").count()).toBe(1);
  });

  it("sends a multicast again to the same players", async () => {
    const { server, join, run } = await develop({});
    const clients = [await join(), await join(), await join()];
    const { page } = await openTab(server.inspectorUrl);
    const uids = `${clients[1].uid}, ${clients[2].uid}`;
    await run(`DS.Network:MulticastMessage({ ${uids} }, MessageEnum.E_NEWS, { n = 1 })`);
    await page.click("#messages .message");
    await page.click("text=Edit and send");
    expect(await chosenPlayer(page)).toBe(`2 players: ${uids}`);
    await page.click("#send .primary");
    await expect.poll(() => clients[2].news.length, POLLING).toBe(2);
    await clients[0].request("E_ASK", {});
    expect(clients.map(({ news }) => news.length)).toEqual([0, 2, 2]);
  });

  it("keeps the form's room when that room has closed", async () => {
    const { server, join, call } = await develop({});
    await Promise.all([join(), join("a")]);
    const { page } = await openTab(server.inspectorUrl);
    await expectText(page, "#send-room", "in main");
    await call("run", { room: "main", code: 'DS:CloseRoom("over")' });
    await expect.poll(() => chosenPlayer(page), POLLING).toContain("(left)");
    expect(await page.textContent("#send-room")).toMatch(/^(in main|main is closed)$/);
  });

  it("times each handler of one message in a row of its own, and sorts by any column", async () => {
    const { server, join, run } = await develop({
      "tidewire.json": '{ "rooms": { "match": { "entry": "match" } } }',
      "server/match.lua": `\n${ECHO}`,
    });
    const name = /"(.*)"/.exec(await run('DS:CreateRoom("match")'))![1];
    const [inMain, inMatch] = [await join(), await join(name)];
    for (const client of [inMain, inMatch, inMatch]) await client.request("E_ASK", {});
    const { page } = await openTab(server.inspectorUrl);
    await page.click("role=tab[name='Time']");
    const rows = () => page.locator("#times tr", { hasText: "E_ASK" }).allInnerTexts();
    const [main, match] = [/main\.lua:1\s+1\s/, /match\.lua:2\s+2\s/].map((row) =>
      expect.stringMatching(row),
    );
    await page.click("th >> text=Calls");
    await expect.poll(rows, POLLING).toEqual([match, main]);
    await page.click("th >> text=Calls");
    await expect.poll(rows, POLLING).toEqual([main, match]);
  });

  it("reads and assigns the template's file-level locals in the console", async () => {
    const game = tempFolder();
    cpSync(joinPath(ROOT, "template"), game, { recursive: true });
    const { server, run } = await inspect({}, { game });
    const { page } = await openTab(server.inspectorUrl);
    await expectText(page, "#console-room", "main>");
    await page.click("role=tab[name='Console']");
    await page.keyboard.type("Game\n");
    await expectText(page, "#console", /joins = 0.*stars = /s);
    await run("Game = { joins = 7, players = {}, stars = {} }");
    expect(await run('Game.joins, rawget(_G, "Game")')).toBe("result: 7\tnil");
  });

  it("stops typed loops that wait", async () => {
    const { server, run } = await develop({});
    const { page } = await openTab(server.inspectorUrl);
    await expectText(page, "#console-room", "main>");
    await page.click("role=tab[name='Console']");
    expect(await page.isDisabled("#stop")).toBe(true);
    await run("N = 0 Async(function() while true do N = N + 1 Wait(0.01) end end)");
    await page.keyboard.type("while true do N = N + 1 pcall(Wait, 0.01) end\n");
    await expectText(page, "#console", "pcall");
    await page.click("#stop");
    await expectText(page, "#console", /Stopped.*Stopped/s);
    expect(await run("local before = N Wait(0.1) return N - before")).toBe("result: 0");
    await expect.poll(() => page.isDisabled("#stop"), POLLING).toBe(true);
  });

  it("greys the lists when the server has stopped", async () => {
    const { server, join } = await develop({});
    const { uid } = await join();
    const { page } = await openTab(server.inspectorUrl);
    await expectText(page, "#players", String(uid));
    const opacities = () =>
      page.evaluate(
        '["rooms", "players"].map((id) => +getComputedStyle(document.getElementById(id)).opacity)',
      );
    expect(await opacities()).toEqual([1, 1]);
    await server.close();
    await expect.poll(opacities, POLLING).toEqual([0.45, 0.45]);
  });

  it.each([
    ['{\n  "tickRate": 20\n  "autoJoin": true\n}', /tidewire\.json:3: .*a comma is missing/],
    ['{ "tickRat": 20 }', /tidewire\.json: .*tickRate/],
  ])("shows the mistake in the settings %j", async (settings, problem) => {
    const { server, save, terminal } = await develop({ "client/main.lua": ASKING });
    const { page } = await openTab(server.url);
    await expectText(page, OUTPUT, "joined");
    await save({ "tidewire.json": settings });
    expect(terminal).toEqual([expect.stringMatching(problem)]);
    await expectText(page, NOTICES, problem);
    expect(await save({ "tidewire.json": "{}" })).toEqual({ status: "reloaded" });
    await expectText(page, NOTICES, /^$/);
  });
});
