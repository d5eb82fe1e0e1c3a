import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { WebSocket } from "ws";
import { connect, fetchSchema } from "../../../src/client/node.js";
import { expectText, useBrowser } from "../../../test/support/browser.js";
import { type Files, serveGame, tempFolder, tidewire, writeFiles } from "../../../test/support/games.js";
import { programs } from "../../../test/support/programs.js";
import { PROTO } from "../../../test/support/stage.js";
import { predictableTemplate } from "../../../test/support/template.js";
import { messageReader, writeBatch } from "../../../test/support/wire.js";

const SCORER = (points: number) => `local POINTS, score = ${points}, 0
  DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, _, reply)
    score = score + POINTS
    reply(0, MessageEnum.E_ANSWER, { n = score })
  end)`;

async function start(command: "dev" | "serve", files: Files = {}, folder = tempFolder()) {
  writeFiles(folder, files);
  const server = tidewire(command, folder, "--port", "0");
  const [url] = await server.waitFor(/ws:\/\/\S+/);
  const results = () => server.stderr.match(/^(info: Reloaded|error: The edit was not taken).*/gm) ?? [];
  /** Makes a change, and resolves with the line that the server logs about it. */
  async function save(change: Files | (() => void)): Promise<string> {
    const count = results().length;
    if (typeof change === "function") change();
    else writeFiles(folder, change);
    if (command === "serve") server.child.kill("SIGHUP");
    await expect.poll(() => results().length, { timeout: 20_000 }).toBeGreaterThan(count);
    return results()[count];
  }
  return { folder, server, url, save, results };
}

async function startScorer(command: "dev" | "serve", files: Files = {}) {
  const game = await start(command, { "proto/game.proto": PROTO, "server/main.lua": SCORER(1), ...files });
  const client = connect(game.url, { schema: await fetchSchema(game.url) });
  const score = async () => (await client.request("E_ASK", {}, { reply: "E_ANSWER" })).n;
  return { ...game, score };
}

describe("dev", () => {
  it("takes no file that the host keeps under server/ for an edit", async () => {
    const { save } = await startScorer("dev", { "server/game.db": "1" });
    const edit = { "server/game.db": "2", "server/saves/ann.json": "{}", "server/main.lua": SCORER(2) };
    expect(await save(edit)).toContain("Reloaded server/main.lua in");
    expect(await save({ "server/level.OBJ": "v 0 0 0" })).toContain("Reloaded server/level.OBJ in");
  });

  it("applies a saved edit with nobody disconnected, and keeps the old code through a syntax error in any file", async () => {
    const { save, score } = await startScorer("dev");
    expect(await score()).toBe(1);
    expect(await save({ "server/main.lua": SCORER(10) })).toContain("Reloaded server/main.lua");
    expect(await score()).toBe(11);
    expect(await save({ "server/main.lua": SCORER(100), "client/new/unused.lua": "\nif" })).toContain(
      "client/new/unused.lua:2:",
    );
    expect(await save({ "proto/game.proto": `${PROTO}\n}` })).toContain("proto/game.proto:4:");
    expect(await score()).toBe(21);
    await save({ "proto/game.proto": PROTO, "client/new/unused.lua": "" });
    expect(await score()).toBe(121);
  });

  it("reloads once for a save by rename, and once for fifty files", async () => {
    const fifty = (n: number) =>
      Object.fromEntries(Array.from({ length: 50 }, (_, index) => [`shared/m${index}.lua`, `return ${n}`]));
    const { folder, save, score, results } = await startScorer("dev", fifty(1));
    const main = join(folder, "server/main.lua");
    for (const points of [2, 3]) {
      await save(() => {
        writeFileSync(`${main}.tmp`, SCORER(points));
        renameSync(main, `${main}~`);
        renameSync(`${main}.tmp`, main);
      });
    }
    await save(fifty(2));
    await save({ "server/main.lua": SCORER(4) });
    expect(await score()).toBe(4);
    const one = "Reloaded server/main.lua in";
    expect(results()).toEqual(
      [one, one, "Reloaded 50 files", one].map((text) => expect.stringContaining(text)),
    );
  });

  it("reaches a bot", async () => {
    const { folder, url, save } = await startScorer("dev", { "client/main.lua": "OnJoin = print" });
    const bot = tidewire("bot", folder, "--url", url);
    await bot.waitFor(/main/);
    await save({ "client/main.lua": "function OnReload() os.exit(7) end" });
    expect(await bot.exited).toBe(7);
  });
});

describe.skipIf(process.platform === "win32")("serve", () => {
  it("reloads on SIGHUP and says so, and refuses a protocol that would break connected clients", async () => {
    const { server, save, score } = await startScorer("serve");
    expect(await save({})).toContain("Reloaded nothing");
    const withoutText = PROTO.replace("string text = 2;", "");
    expect(await save({ "server/main.lua": SCORER(10), "proto/game.proto": withoutText })).toContain(
      "Reloaded",
    );
    expect(
      await save({
        "server/main.lua": SCORER(100),
        "proto/game.proto": PROTO.replace("string text", "int32 count"),
      }),
    ).toContain("would break connected clients");
    await server.waitFor(/Note\.count reuses field number 2, which was text/);
    expect(await score()).toBe(10);
  });

  it("sends no edit to a bot, nor to a client with scripts from elsewhere", async () => {
    const { url, save } = await startScorer("serve", { "client/main.lua": "" });
    const frames = ["dev", "another version"].map((follows) => {
      const socket = new WebSocket(url);
      const types: string[] = [];
      const read = messageReader();
      socket.on("open", () => socket.send(writeBatch(["hello", 1, "", "", follows, ""])));
      socket.on("message", (data: Buffer) => types.push(...read(data).map(([type]) => type)));
      return { socket, types };
    });
    await expect.poll(() => frames.map(({ types }) => types)).toEqual([["welcome"], ["welcome"]]);
    await save({ "client/main.lua": "error" });
    await save({ "client/main.lua": "print(1)" });
    for (const { socket } of frames) socket.send(writeBatch(["request", 1, 1, new Uint8Array()]));
    await expect
      .poll(() => frames.map(({ types }) => types))
      .toEqual([
        ["welcome", "reply"],
        ["welcome", "reply"],
      ]);
  });

  it("waits for every save on Ctrl-C, which npm sends twice", async () => {
    const game = tempFolder({
      "proto/game.proto": PROTO,
      "server/main.lua": `function OnPlayerLeave() print("saving") Wait(0.2) print("saved player") end function OnStop() Wait(0.2) print("saved room") end`,
    });
    const server = await serveGame(game);
    await connect(server.url, { schema: await fetchSchema(server.url) }).joined;
    server.child.kill("SIGINT");
    await server.waitFor(/saving/);
    server.child.kill("SIGINT");
    expect(await server.exited).toBe(0);
    expect(server.stdout).toMatch(/saved player\nsaved room\n$/);
  });
});

describe.skipIf(!programs.chromium)("in Chromium", () => {
  const openTab = useBrowser();

  it("two pages of the template see a new rule with the old score, and a broken edit as a notice", async () => {
    const folder = predictableTemplate();
    const rules = readFileSync(join(folder, "shared/rules.lua"), "utf8");
    const { url, save } = await start("dev", {}, folder);
    const tabs = [await openTab(url)];
    await expectText(tabs[0].page, "ol", "You");
    tabs.push(await openTab(url));
    const [first, second] = tabs.map(({ page }) => page);
    await first.click("canvas");
    await expectText(second, "ol", "Coral ★ 1");

    await save({ "shared/rules.lua": `${rules}\n?` });
    for (const page of [first, second])
      await expectText(page, "#tidewire-notices", /shared\/rules\.lua:\d+:/);
    const scoring = readFileSync(join(folder, "server/main.lua"), "utf8").replace("score + 1", "score + 10");
    const drawing = readFileSync(join(folder, "client/main.lua"), "utf8").replace('"You"', '"Me"');
    writeFiles(folder, { "server/main.lua": scoring, "client/main.lua": drawing, "shared/rules.lua": rules });
    for (const page of [first, second]) {
      await expectText(page, "#tidewire-notices", /^$/);
      await expectText(page, "ol", "Me ★");
    }

    await first.click("canvas");
    await expectText(second, "ol", "Coral ★ 11");
    expect(tabs.flatMap(({ requests }) => requests).filter((path) => path === "/")).toHaveLength(2);
  });

  it.skipIf(process.platform === "win32")("a page of serve takes an edit, and reads any asset", async () => {
    const script = (n: number) => `local N = ${n}
      function OnJoin() print(N, Assets.Read("a.json"), Assets.Read("b c.png") == "\\0\\128\\255", (Assets.Read("../x"))) end OnReload = OnJoin`;
    const assets = { "assets/a.json": "{}", "assets/b c.png": new Uint8Array([0, 128, 255]) };
    const { url, save } = await startScorer("serve", { "client/main.lua": script(1), ...assets });
    const { page } = await openTab(url);
    await expectText(page, "#tidewire-output", "1\t{}\ttrue\tnil\n");
    await save({ "client/main.lua": script(2), "assets/a.json": "[]" });
    await expectText(page, "#tidewire-output", "2\t[]\ttrue\tnil\n");
  });
});
