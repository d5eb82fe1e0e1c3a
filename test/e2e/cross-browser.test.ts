// What most depends on the browser's engine. browser.test.ts and the tests of updates have the rest, in Chromium.

import { networkInterfaces } from "node:os";
import { expect, it } from "vitest";
import { noise } from "../../src/services/updates/tests/cdn.js";
import { openProject } from "../../src/services/updates/tests/project.js";
import { describeInEachBrowser } from "../support/cross-browser.js";
import { serveGame, tempFolder } from "../support/games.js";
import { blocks } from "../support/manual.js";
import { freePort } from "../../scripts/free-port.js";
import { openRelay } from "../support/relay.js";
import { ECHO, PROTO } from "../support/stage.js";

const OUTPUT = "#tidewire-output";
const NOTICES = "#tidewire-notices";

/** The page has the manual's Content-Security-Policy, and notes each violation of it. */
function pageFor(serverUrl: string): Record<string, string> {
  const policy = blocks("docs/games.md", "html").find((block) => block.includes("Content-Security-Policy"))!;
  return {
    "client/index.html": `<!doctype html><meta charset="utf-8">${policy.replaceAll("wss://play.example.com", serverUrl).replaceAll("https://play.example.com", serverUrl.replace("ws", "http"))}
      <link rel="icon" href="icon.svg"><div id="process"></div><pre id="tidewire-output"></pre>`,
    "client/icon.svg": '<svg xmlns="http://www.w3.org/2000/svg"/>',
    "client/host.ts": `import { assetUrl, defineHost, fn } from "tidewire/host";
      addEventListener("securitypolicyviolation", (event) => document.querySelector("pre").append(event.violatedDirective));
      export default defineHost({ expose: { WidthOf: fn(["string"], "integer", async (path) => {
        const image = Object.assign(new Image(), { src: assetUrl(path) });
        await image.decode();
        return image.width;
      }) } });`,
  };
}

const picture = (width: number) => `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="1"/>`;

describeInEachBrowser((openTab, browser) => {
  it("gets every push once, in order and between calls into Lua, while scripts read assets and across a cut", async () => {
    const game = tempFolder({
      ...pageFor(""),
      "proto/game.proto": PROTO,
      "assets/a.bin": noise(100_000, 1),
      "server/main.lua": `${ECHO}
        function OnPlayerJoin(uid)
          Async(function()
            for n = 1, math.maxinteger do DS.Network:SendMessage(uid, MessageEnum.E_NEWS, { n = n }) Wait(0.002) end
          end)
        end`,
      "client/main.lua": `local last, isReading, reads, backAt = 0, false, 0, nil
        local function read()
          isReading, reads = true, reads + 1
          assert(#Assets.Read("a.bin") == 100000)
          isReading = false
        end
        Client.Network:RegisterMessage(MessageEnum.E_NEWS, {}, function(_, news)
          if isReading or news.n ~= last + 1 then print("wrong", last, news.n, isReading) end
          last = news.n
          if last % 10 == 0 and last <= 50 then read() end
          if backAt and last == backAt + 100 then print("resumed") end
        end)
        function Update()
          if last <= 50 or reads == 10 then return end
          read()
          if reads == 10 then print("read") end
        end
        function OnAway() print("answer", select(2, Client.Network:Request(MessageEnum.E_ASK, { big = -1 })).big) end
        function OnBack() backAt = last end`,
    });
    const [server, relay] = await Promise.all([serveGame(game), openRelay()]);
    relay.leadTo(server.url);
    const tab = await openTab(`http://${relay.address}/`);
    await tab.expectText(OUTPUT, /^read\n$/);
    relay.cut();
    relay.leadTo(server.url);
    await tab.expectText(OUTPUT, /^read\n(answer\t-1\nresumed|resumed\nanswer\t-1)\n$/);
    await tab.expectText(NOTICES, /^$/);
  });

  it("gets unreliable pushes, as datagrams where the browser has WebRTC", async ({ skip }) => {
    // Firefox's WebRTC sends nothing to loopback, so its server listens on this machine's own network address.
    const own = Object.values(networkInterfaces())
      .flat()
      .find((entry) => entry?.family === "IPv4" && !entry.internal);
    const host =
      (browser === "Firefox" ? own?.address : "127.0.0.1") ?? skip("this machine has only loopback");
    const game = tempFolder({
      "proto/game.proto": PROTO,
      "server/main.lua":
        "function Update() DS.Network:BroadcastMessage(MessageEnum.E_NEWS, { n = 7 }, true) end",
      "client/host.ts": `import { defineHost, fn } from "tidewire/host";
        let latest = "";
        const note = (source, name) => source.addEventListener("message", () => (latest = name));
        globalThis.WebSocket = class extends WebSocket {
          constructor(url) { note(super(url), "stream"); }
        };
        if (globalThis.RTCPeerConnection) globalThis.RTCPeerConnection = class extends RTCPeerConnection {
          createDataChannel(...args) { const channel = super.createDataChannel(...args); note(channel, "datagram"); return channel; }
        };
        export default defineHost({ expose: { Latest: fn([], "string", () => latest) } });`,
      "client/main.lua":
        "Client.Network:RegisterMessage(MessageEnum.E_NEWS, {}, function(_, news) print(Latest(), news.n) end)",
    });
    const tab = await openTab((await serveGame(game, "--host", host)).url);
    // Debian builds WebKitGTK without WebRTC.
    await tab.expectText(OUTPUT, `${browser === "WebKit" ? "stream" : "datagram"}\t7\n`.repeat(5));
  });

  it("keeps a guest's UID over a reload, makes a copy of the tab another player, and rejoins after a restart", async () => {
    const game = tempFolder({
      "proto/game.proto": PROTO,
      "server/main.lua": 'function OnPlayerJoin(uid) print("joined", uid, #DS:GetPlayers()) end',
      "client/main.lua": "function OnJoin() print(Client.UID) end",
    });
    const server = await serveGame(game);
    const tab = await openTab(server.url);
    const [, uid] = await server.waitFor(/joined\t(\d+)\t1\n/);
    await tab.expectText(OUTPUT, uid);
    await tab.reload();
    await server.waitFor(new RegExp(`(joined\t${uid}\t1\n){2}`));
    await tab.expectText(OUTPUT, uid);
    // As a duplicated tab does, this one starts with a copy of the first's `sessionStorage`.
    await tab.evaluate("void (onclick = () => open(location.href))");
    await tab.click(OUTPUT);
    await server.waitFor(/joined\t\d+\t2\n/);

    server.child.kill("SIGTERM");
    await tab.expectText(NOTICES, "the server is stopping");
    await server.exited;
    const next = await serveGame(game, "--port", new URL(server.url).port);
    await next.waitFor(/joined\t\d+\t2\n/);
    await tab.expectText(OUTPUT, new RegExp(`^${uid}\n\\d+\n$`));
    await tab.expectText(NOTICES, /^$/);
  });

  it("waits for a server that is down at a package's start, takes a release, and rolls back a broken one", async () => {
    const serverPort = String(await freePort());
    const script = `function OnJoin() print(WidthOf("a.svg"), #Assets.Read("a.bin")) end`;
    const { game, port, build, release } = await openProject({
      ...pageFor(`ws://127.0.0.1:${serverPort}`),
      "assets/a.svg": picture(1),
      "assets/a.bin": noise(10, 1),
      "client/main.lua": `${script} function OnDisconnect() print("down") end`,
    });
    await build("--server-url", `ws://127.0.0.1:${serverPort}`);
    const tab = await openTab(`http://127.0.0.1:${port}/app/`);
    await tab.expectText(OUTPUT, /^down\n$/);
    const server = await serveGame(game, "--port", serverPort);
    await tab.expectText(OUTPUT, /^down\n1\t10\n$/);

    await release({
      "assets/a.svg": picture(2),
      "assets/a.bin": noise(300_000, 2),
      "client/main.lua": script,
    });
    await tab.reload();
    await tab.expectText(OUTPUT, /^2\t300000\n$/);

    const broken = await release({
      "assets/a.svg": picture(3),
      "client/main.lua": "function OnStart() error() end",
    });
    await tab.reload();
    await server.waitFor(new RegExp(`release ${broken} did not start`));
    await tab.expectText(OUTPUT, /^2\t300000\n$/);
    expect(await tab.evaluate('document.querySelector("#tidewire-update")')).toBe(null);
  });
});
