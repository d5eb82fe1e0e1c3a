// What goes wrong for the players of a shipped game, in a real browser. Wherever the publisher can mend it, the test
// runs with the released version's package too.

import type { ServerResponse } from "node:http";
import type { Page } from "playwright-core";
import { describe, expect, it } from "vitest";
import { openRelay } from "../../../../test/support/relay.js";
import { expectText, useBrowser } from "../../../../test/support/browser.js";
import { type Files, serveGame, tidewire } from "../../../../test/support/games.js";
import { programs } from "../../../../test/support/programs.js";
import { hasReleased, useReleased } from "../../../../test/support/released.js";
import { ECHO, PROTO } from "../../../../test/support/stage.js";
import { noise } from "./cdn.js";
import { openProject, serverRequiring } from "./project.js";

const OUTPUT = "#tidewire-output";
const BANNER = "#tidewire-update";
const BROKEN = { "client/main.lua": 'function OnStart() error("broken") end' };
const BREAKING = { "proto/game.proto": PROTO.replace("int32 n = 1", "string n = 1") };
const SINGLE_PLAYER = { "tidewire.json": '{ "autoJoin": false }' };

const saying = (word: string) => ({
  "client/main.lua": `print("${word}") function OnJoin() print("joined") end`,
});
const asking = (word: string) => ({
  "client/main.lua": `function OnStart()
    print("asking")
    print("${word}", select(2, Client.Network:Request(MessageEnum.E_ASK, { n = 1 })).n)
  end`,
});

/** The test's web server has written the head of a good answer by now, so a failure is a broken connection. */
const fail = (response: ServerResponse): boolean => !!response.destroy();

const expectOutput = (page: Page, text: string) => expectText(page, OUTPUT, new RegExp(`^${text}$`));

describe.skipIf(!programs.chromium)("a shipped game", () => {
  const openTab = useBrowser();

  /** A game whose package `cli` has built, and whose releases today's publisher makes. */
  async function ship(files: Files, cli = tidewire) {
    const [project, relay] = await Promise.all([openProject(files), openRelay()]);
    await project.commandsOf(cli).build("--server-url", `ws://${relay.address}`);
    const url = `http://127.0.0.1:${project.port}/app/`;
    return { ...project, relay, url, open: async () => (await openTab(url)).page };
  }

  function itIsMendedByThePublisher(cli: typeof tidewire): void {
    it("gives a new player the required release, and not a later one that is paused", async () => {
      const { release, open } = await ship({ ...saying("package"), ...SINGLE_PLAYER }, cli);
      await release(saying("required"), "--required");
      await release(saying("paused"));
      await release({}, "--amend", "--rollout", "0");
      await expectOutput(await open(), "required\n");
    });

    it("gives a new player the last good release when the newer ones are broken", async () => {
      const { release, open } = await ship({ ...saying("package"), ...SINGLE_PLAYER }, cli);
      await release(saying("good"), "--required");
      await release(BROKEN);
      await release({ "client/main.lua": "error()" });
      await expectOutput(await open(), "good\n");
    });

    it("takes the files of a release that has failed in an outage, once they have a new number", async () => {
      const { relay, release, open } = await ship(saying("package"), cli);
      const order = await release(asking("release"));
      const page = await open();
      await expectOutput(page, "package\n");
      await release({}, "--rollback", String(order));
      relay.leadTo((await serveGame(serverRequiring(0, ECHO))).url);
      await page.reload();
      await expectOutput(page, "asking\nrelease\t1\n");
    });

    it("falls back on the release that it took live", async () => {
      const live = (word: string) => ({
        "client/main.lua": `local function poll() Client:CheckForUpdate(function() Timer.After(0.1, poll) end) end
          function OnStart() print("${word}") poll() end
          function OnUpdateReady() if "${word}" == "v1" then Client:ApplyUpdate() end end
          function OnReload() print("${word} live") end`,
      });
      const { release, open } = await ship({ ...saying("package"), ...SINGLE_PLAYER }, cli);
      await release(live("v1"));
      const page = await open();
      await expectOutput(page, "v1\n");
      await release(live("v2"));
      await expectOutput(page, "v1\nv2 live\n");
      await release(BROKEN);
      await page.reload();
      await expectOutput(page, "v2\n");
    });

    it("does not join with a protocol that a required release has broken, while the update server is down", async () => {
      const { game, web, relay, release, open } = await ship(saying("old"), cli);
      await release({ ...saying("new"), ...BREAKING }, "--required");
      relay.leadTo((await serveGame(game)).url);
      web.intercept = (response, _, path) => path.startsWith("/releases/") && fail(response);
      const page = await open();
      await expectText(page, "#tidewire-notices", /needs at least release \d+, but the update server/);
      await expectOutput(page, "old\n");
      web.intercept = () => false;
      // Today's page tries again by itself.
      if (cli !== tidewire) await page.reload();
      await expectOutput(page, "new\njoined\n");
    });
  }

  describe("with today's package", () => {
    itIsMendedByThePublisher(tidewire);
  });

  describe.skipIf(!hasReleased)("with the released version's package", () => {
    itIsMendedByThePublisher(useReleased().tidewire);
  });

  it("says how far a download is, and starts the old version when the network fails halfway", async () => {
    const { web, release, open } = await ship({
      ...saying("old"),
      ...SINGLE_PLAYER,
      "client/host.ts": "export default {}",
    });
    await release({ ...saying("new"), "assets/big.bin": noise(2_000_000, 1) });
    let download!: ServerResponse;
    web.intercept = (response, bytes) =>
      bytes.length === 2_000_000 && ((download = response).write(bytes.subarray(0, 1_000_000)), true);
    const page = await open();
    await expectText(page, BANNER, "Updating the game: 1.0 MB of 2.0 MB");
    web.intercept = fail;
    download.destroy();
    await expectOutput(page, "old\n");
    expect(await page.locator(BANNER).count()).toBe(0);
  });

  it.each(["game.bin", "host.js", "package.txt"])(
    "waits while %s cannot be had, and then starts",
    async (name) => {
      const { web, open } = await ship({
        ...saying("started"),
        ...SINGLE_PLAYER,
        "client/host.ts": "export default {}",
      });
      web.intercept = (response, _, path) => path.endsWith(name) && fail(response);
      const page = await open();
      await expectText(page, BANNER, "cannot be loaded now");
      web.intercept = () => false;
      await expectOutput(page, "started\n");
      expect(await page.locator(BANNER).count()).toBe(0);
    },
  );

  it("does not play while a required release fails to come, says why, and tries again", async () => {
    const { web, release, open } = await ship({ ...saying("old"), ...SINGLE_PLAYER });
    await release({ ...saying("new"), ...BREAKING }, "--required");
    web.intercept = (response, _, path) => path.includes("/objects/") && fail(response);
    const page = await open();
    await expectText(page, BANNER, /needs an update .* the download has failed .* Trying again/);
    expect(await page.textContent(OUTPUT)).toBe("");
    web.intercept = () => false;
    await expectOutput(page, "new\n");
  });

  it("does not play while a required release needs a newer host, and takes the new package when it is there", async () => {
    const { build, release, open } = await ship({ ...saying("old"), ...SINGLE_PLAYER });
    await release(saying("new"), "--required", "--least-host", "2");
    const page = await open();
    await expectText(page, BANNER, "a newer version of the app");
    expect(await page.textContent(OUTPUT)).toBe("");
    await build();
    await expectOutput(page, "new\n");
  });

  it("says that it keeps trying while the release that the server needs fails to come", async () => {
    const { web, relay, release, open } = await ship(saying("old"));
    relay.leadTo((await serveGame(serverRequiring(await release(saying("new")), ECHO))).url);
    web.intercept = (response, _, path) => path.includes("/objects/") && fail(response);
    const page = await open();
    await expectText(page, "#tidewire-notices", /but the download has failed \(.*\)\. Trying again…$/);
    web.intercept = () => false;
    await expectOutput(page, "new\njoined\n");
  });

  it("keeps a release whose OnStart has failed because the server was down, at its first start or a later one", async () => {
    const { relay, release, open } = await ship(saying("package"));
    const server = await serveGame(serverRequiring(await release(asking("release")), ECHO));
    const page = await open();
    for (const _ of ["first", "later"]) {
      await expectOutput(page, "package\n");
      relay.leadTo(server.url);
      await page.reload();
      await expectOutput(page, "asking\nrelease\t1\n");
      relay.cut();
      await page.reload();
    }
  });

  it("keeps a release whose tab is closed while OnStart waits for a reply", async () => {
    const { relay, release, open, url } = await ship(saying("package"));
    await release(asking("release"));
    const silent =
      "DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function() print('asked') Wait(1000) end)";
    const server = await serveGame(serverRequiring(0, silent));
    relay.leadTo(server.url);
    const page = await open();
    await server.waitFor(/asked/);
    await page.goto(`${url}tidewire/package.txt`);
    relay.leadTo((await serveGame(serverRequiring(0, ECHO))).url);
    await page.goto(url);
    await expectOutput(page, "asking\nrelease\t1\n");
  });

  it("tells a script under `serve` whether an asset is missing or its request has failed", async () => {
    const { game } = await openProject({
      ["assets/café.bin".normalize("NFD")]: "coffee",
      "assets/level.bin": "level",
      "client/main.lua":
        'for _, name in ipairs({ "café", "level", "none" }) do print(Assets.Read(name .. ".bin")) end',
    });
    const { page } = await openTab("about:blank");
    await page.route("**/level.bin*", (route) => route.abort());
    await page.goto((await serveGame(game)).url.replace(/^ws/, "http"));
    await expectOutput(
      page,
      "coffee\nnil\tthe asset level.bin could not be read: the server cannot be reached\nnil\tthere is no asset none.bin\n",
    );
  });

  it("retries an asset's request, never takes a failed one for a missing asset, and keeps the release", async () => {
    const reading = (word: string) => ({
      "client/main.lua": `function OnStart() print("${word}", assert(Assets.Read("level.bin"))) end`,
    });
    const { release, url } = await ship({
      ...reading("package"),
      ...SINGLE_PLAYER,
      "assets/level.bin": "level",
    });
    await release(reading("release"));
    const { page, problems } = await openTab("about:blank");
    let failures = 1;
    await page.route("**/level.bin*", (route) =>
      failures-- > 0 ? route.fulfill({ status: 503 }) : route.continue(),
    );
    await page.goto(url);
    await expectOutput(page, "release\tlevel\n");
    expect(problems.join()).not.toContain("could not be read");

    failures = Infinity;
    await page.reload();
    await expectText(page, BANNER, "could not be loaded. Trying again");
    expect(problems.join()).toContain(
      "the asset level.bin could not be read: the server answered with status 503",
    );
    failures = 0;
    await expectOutput(page, "release\tlevel\n");
    expect(problems.join()).not.toMatch(/there is no asset|rolled back/);
  });
});
