import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { describe, expect, it } from "vitest";
import { expectText, useBrowser } from "../../../../test/support/browser.js";
import { serveGame, tempFolder } from "../../../../test/support/games.js";
import { programs } from "../../../../test/support/programs.js";
import { PROTO } from "../../../../test/support/stage.js";
import { noise } from "./cdn.js";
import { serverRequiring, openProject } from "./project.js";

const OUTPUT = "#tidewire-output";
/** Not localhost, so that the page is no secure context. It leads to the test's own server. */
const PLAIN_HOST = "game.test";

const texture = (colour: string) =>
  `<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"><rect width="1" height="1" fill="${colour}"/></svg>`;

const HOST = `import { assetUrl, defineHost } from "tidewire/host";
  Object.assign(globalThis, {
    async colourOf(path) {
      const image = new Image();
      image.src = assetUrl(path);
      if (!(await image.decode().then(() => true, () => false))) return "missing";
      const context = document.createElement("canvas").getContext("2d");
      context.drawImage(image, 0, 0);
      return context.getImageData(0, 0, 1, 1).data.join();
    },
  });
  export default defineHost({});`;

const colourOf = (page: Page, path: string) => page.evaluate(`colourOf(${JSON.stringify(path)})`);

const GAME = {
  "client/host.ts": HOST,
  "shared/rules.lua": "return { POINTS = 1 }",
  "assets/a wall.svg": texture("red"),
  "assets/kept.svg": texture("lime"),
  "assets/gone.svg": texture("black"),
  "client/main.lua": 'function OnJoin() print("points", require("rules").POINTS) end',
};

describe.skipIf(!programs.chromium)("a built package in Chromium", () => {
  const openTab = useBrowser(["--disable-gpu", `--host-resolver-rules=MAP ${PLAIN_HOST} 127.0.0.1`]);
  const appAt = (port: number) => `http://${PLAIN_HOST}:${port}/app/`;

  it("takes a new message, rule and texture on plain http, plays them, and survives a broken release", async () => {
    const proto = PROTO.replace("Note news = 3;", "Note news = 3; Note cheer = 4;");
    const server = await serveGame(
      tempFolder({
        "proto/game.proto": proto,
        "server/main.lua": `DS.Network:RegisterMessage(MessageEnum.E_CHEER, {}, function(_, _, cheer, reply)
          reply(0, MessageEnum.E_ANSWER, { n = cheer.n * 2 })
        end)`,
      }),
    );
    const { game, port, web, build, release } = await openProject(GAME);
    await build("--server-url", server.url);
    const { page } = await openTab(appAt(port));
    await expectText(page, OUTPUT, "points\t1\n");
    expect(await page.evaluate("[isSecureContext, crypto.subtle]")).toEqual([false, undefined]);
    expect(await colourOf(page, "a wall.svg")).toBe("255,0,0,255");

    rmSync(join(game, "assets/gone.svg"));
    const big = Buffer.concat([Buffer.from("\uFEFF"), noise(600_000, 1)]);
    await release({
      "proto/game.proto": proto,
      "shared/rules.lua": "return { POINTS = 5 }",
      "assets/a wall.svg": texture("blue"),
      "assets/big.bin": big,
      "client/main.lua": `function OnJoin()
        local _, answer = Client.Network:Request(MessageEnum.E_CHEER, { n = require("rules").POINTS })
        print("cheered", answer.n, Assets.Read("big.bin"):byte(-1), #Assets.Read("kept.svg"), (Assets.Read("gone.svg")))
      end`,
    });
    let finish!: () => void;
    web.intercept = (response, bytes) => {
      if (bytes.length !== big.length) return false;
      response.write(bytes.subarray(0, 300_000));
      finish = () => response.end(bytes.subarray(300_000));
      return true;
    };
    await page.reload();
    await page.waitForFunction('document.querySelector("#tidewire-progress")?.position > 0.4');
    finish();
    const played = `cheered\t10\t${big.at(-1)}\t${texture("lime").length}\tnil\n`;
    await expectText(page, OUTPUT, played);
    const colours = () =>
      Promise.all(["a wall.svg", "assets/kept.svg", "gone.svg"].map((path) => colourOf(page, path)));
    expect(await colours()).toEqual(["0,0,255,255", "0,255,0,255", "missing"]);
    expect(await page.locator("#tidewire-progress").count()).toBe(0);

    const broken = await release({
      "assets/a wall.svg": texture("white"),
      "client/main.lua": 'function OnStart() error("broken") end',
    });
    await page.reload();
    await expectText(page, OUTPUT, played);
    await server.waitFor(new RegExp(`release ${broken} did not start`));
    web.intercept = (_, __, path) => path.startsWith("/releases/");
    await page.reload();
    await expectText(page, OUTPUT, played);
    expect((await colours())[0]).toBe("0,0,255,255");
  });

  it("updates in two tabs at once, keeps a release whose tabs are closed early, and drops one that crashes", async () => {
    const { port, build, release } = await openProject({
      "client/main.lua": 'print("package")',
      "tidewire.json": '{ "autoJoin": false }',
    });
    await build();
    const { page } = await openTab(appAt(port));
    await expectText(page, OUTPUT, "package");
    await release({
      "assets/big.bin": noise(600_000, 1),
      "client/main.lua": 'function OnStart() print(#Assets.Read("big.bin")) Wait(1000) end',
    });
    async function visit(expected: string): Promise<Page> {
      const tab = await page.context().newPage();
      await tab.goto(appAt(port));
      await expectText(tab, OUTPUT, expected);
      return tab;
    }
    for (const _ of [1, 2]) {
      for (const tab of await Promise.all([visit("600000"), visit("600000")]))
        await tab.close({ runBeforeUnload: true });
    }
    await page.close();
    for (const _ of [1, 2, 3]) {
      const tab = await visit("600000");
      const session = await tab.context().newCDPSession(tab);
      const crashed = tab.waitForEvent("crash");
      session.send("Page.crash").catch(() => undefined);
      await crashed;
    }
    await visit("package");
  });

  it("starts on the package while the browser has no room, and updates when it has", async () => {
    const { port, build, release } = await openProject({
      "client/main.lua": 'print("package")',
      "tidewire.json": '{ "autoJoin": false }',
    });
    await build();
    await release({ "assets/big.bin": noise(2_000_000, 1), "client/main.lua": 'print("release")' });
    const { page, problems } = await openTab(`${appAt(port)}tidewire/package.txt`);
    const session = await page.context().newCDPSession(page);
    const { origin } = new URL(appAt(port));
    await session.send("Storage.overrideQuotaForOrigin", { origin, quotaSize: 500_000 });
    await page.goto(appAt(port));
    await expectText(page, OUTPUT, "package");
    expect(problems.join()).toContain("the update cannot be stored");
    await session.send("Storage.overrideQuotaForOrigin", { origin });
    await page.reload();
    await expectText(page, OUTPUT, "release");
  });

  it("updates in a browser that stores no blobs", async () => {
    const { port, build, release } = await openProject({
      "client/main.lua": 'print("package")',
      "tidewire.json": '{ "autoJoin": false }',
    });
    await build();
    await release({ "assets/a.bin": "stored", "client/main.lua": 'print(Assets.Read("a.bin"))' });
    const { page } = await openTab("about:blank");
    await page.addInitScript(`const { put } = IDBObjectStore.prototype;
      IDBObjectStore.prototype.put = function (value, key) {
        if (value instanceof Blob) throw new DOMException("no blobs here", "UnknownError");
        return put.call(this, value, key);
      }`);
    await page.goto(appAt(port));
    await expectText(page, OUTPUT, "stored");
  });

  it("starts afresh on the release that a server demands, or tells the player why not", async () => {
    const { port, build, release } = await openProject(GAME);
    let serverUrl = "";
    await build();
    const order = await release({ "shared/rules.lua": "return { POINTS = 2 }" }, "--rollout", "0");
    const { page } = await openTab("about:blank");
    // The servers need the release's number, and so start after the package is built.
    await page.route("**/package.txt", async (route) => {
      const text = await (await fetch(`http://127.0.0.1:${port}/app/tidewire/package.txt`)).text();
      await route.fulfill({ body: `${text}server ${serverUrl}\n` });
    });
    serverUrl = (await serveGame(serverRequiring(order))).url;
    await page.goto(appAt(port));
    await expectText(page, OUTPUT, "points\t2\n");
    serverUrl = (await serveGame(serverRequiring(order + 1))).url;
    await page.reload();
    await expectText(page, "#tidewire-notices", /needs at least release \d+, but .* not been published/);
  });

  it("reads assets that start with a byte order mark, in a package, in a release and under serve", async () => {
    const files = {
      "assets/a.srt": Buffer.from([0xef, 0xbb, 0xbf, 0xc3, 0xa9]),
      "assets/b.bin": Buffer.from([0xff, 0xfe, 0, 0xd8, 1]),
      "assets/c.bin": Buffer.from([0xfe, 0xff, 1, 2]),
      "client/main.lua": `for _, name in ipairs({ "a.srt", "b.bin", "c.bin" }) do
        print(table.concat({ Assets.Read(name):byte(1, -1) }, " "))
      end`,
      "tidewire.json": '{ "autoJoin": false }',
    };
    const read = "239 187 191 195 169\n255 254 0 216 1\n254 255 1 2\n";
    const { game, port, build, release } = await openProject(files);
    await build();
    const { page } = await openTab(appAt(port));
    await expectText(page, OUTPUT, read);
    await release({ "client/main.lua": `${files["client/main.lua"]} print("release")` });
    await page.reload();
    await expectText(page, OUTPUT, `${read}release\n`);
    await page.goto((await serveGame(game)).url.replace(/^ws/, "http"));
    await expectText(page, OUTPUT, `${read}release\n`);
  });

  it("gives the same addresses under serve, which loads no updater", async () => {
    const { url } = await serveGame(
      tempFolder({
        ...GAME,
        "proto/game.proto": PROTO,
        "server/main.lua": "",
        "tidewire.json": '{ "leastRelease": 5 }',
      }),
    );
    const { page, requests } = await openTab(url);
    await expectText(page, OUTPUT, "points\t1\n");
    expect(await colourOf(page, "a wall.svg")).toBe("255,0,0,255");
    expect(requests.filter((path) => path.startsWith("/tidewire/")).sort()).toEqual(
      ["game.bin", "host.js", "lua.wasm", "page.js"].map((name) => `/tidewire/${name}`),
    );
    expect(await page.evaluate('fetch("tidewire/page.js").then((response) => response.text())')).not.toMatch(
      /indexedDB|tidewire-store/,
    );
  });
});
