import { execFileSync } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { cpSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { describe, expect, it, onTestFinished } from "vitest";
import { Relay } from "../../../bench/datagrams/relay.js";
import { useBrowser } from "../../../test/support/browser.js";
import { ROOT, type Running, serveGame, start, tempFolder } from "../../../test/support/games.js";
import { programs } from "../../../test/support/programs.js";
import { PROTO } from "../../../test/support/stage.js";
import { host as hostWithPid } from "../../server/workers/tests/rig.js";

/** Each tick brings a reliable push and an unreliable one, with the same number. */
const GAME = {
  "proto/game.proto": PROTO,
  "server/main.lua": `local n, size = 0, 200
    DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, ask) size = ask.n end)
    DS.Network:RegisterMessage(MessageEnum.E_NEWS, {}, function(_, uid, flood)
      for index = 1, flood.n do DS.Network:SendMessage(uid, MessageEnum.E_NEWS, { n = -index, blob = ("x"):rep(1000) }, true) end
    end)
    function Update()
      n = n + 1
      DS.Network:BroadcastMessage(MessageEnum.E_ANSWER, { n = n })
      DS.Network:BroadcastMessage(MessageEnum.E_NEWS, { n = n, blob = ("x"):rep(size) }, true)
    end`,
  "client/main.lua": `Client.Network:RegisterMessage(MessageEnum.E_ANSWER, {}, function(_, note) Seen("reliable", note.n) end)
    Client.Network:RegisterMessage(MessageEnum.E_NEWS, {}, function(_, note) Seen("unreliable", note.n) end)
    Timer.Every(0.1, {}, function() if WantsFlood() then Client.Network:SendMessage(MessageEnum.E_NEWS, { n = 3000 }) end end)
    Timer.Every(0.1, {}, function() if WantsRoom() then Client:Join({ Room = "room " .. math.random(1 << 30) }) end end)
    function OnJoin() Seen("joins", 1) end`,
  "client/host.ts": `import { defineHost, fn } from "tidewire/host";
    export default defineHost({ expose: {
      Seen: fn(["string", "integer"], (kind, n) => globalThis.seen(kind, n)),
      WantsFlood: fn([], "boolean", () => globalThis.floods-- > 0),
      WantsRoom: fn([], "boolean", () => globalThis.changes-- > 0),
    } });`,
};

/** Runs in the page before its own code. It notes whether each push came inside a data channel's event. */
function spy() {
  const page = globalThis;
  const pushes = (page.pushes = { reliable: [], unreliable: [], routes: [], joins: [] });
  Object.assign(page, { connections: [], channels: [], sockets: [] });
  page.seen = (kind, n) => {
    pushes[kind].push(n);
    if (kind === "unreliable")
      pushes.routes.push(
        Reflect.get(page, "event")?.target instanceof RTCDataChannel ? "datagram" : "stream",
      );
  };
  page.RTCPeerConnection = class extends RTCPeerConnection {
    createDataChannel(label, options) {
      page.connections.push(this);
      page.channels.push(super.createDataChannel(label, options));
      return page.channels.at(-1);
    }
  };
  page.WebSocket = class extends WebSocket {
    constructor(url) {
      super(url);
      page.sockets.push(this);
    }
  };
}

/** The id of a server's WebRTC process, if it has one. */
function webRtcProcess({ child }: Running): number | undefined {
  const lines = execFileSync("ps", ["-A", "-ww", "-o", "ppid=,pid=,args="], { encoding: "utf8" });
  const match = new RegExp(`^ *${child.pid} +(\\d+) .*webrtc-main`, "m").exec(lines);
  return match === null ? undefined : Number(match[1]);
}

async function bindUdp(port: number, host = "127.0.0.1") {
  const socket = createSocket("udp4");
  onTestFinished(() => void socket.close());
  await once(socket.bind(port, host), "listening");
  return socket.address().port;
}

const portOf = (url: string) => Number(new URL(url).port);

describe.skipIf(!programs.chromium)("unreliable pushes in Chromium", () => {
  const openTab = useBrowser();

  async function play(url: string) {
    const { page, problems } = await openTab("about:blank");
    await page.addInitScript(spy);
    await page.goto(url.replace(/^ws/, "http"));
    const pushes = () => page.evaluate<Record<string, number[]>>("pushes");
    return {
      page,
      pushes,
      /** Waits until this many pushes in a row, from now on, have come that way. */
      async expectRoute(route: string, count = 10) {
        const from = (await pushes()).routes.length;
        const latest = async () => (await pushes()).routes.slice(from).slice(-count);
        await expect.poll(latest, { timeout: 45_000 }).toEqual(Array(count).fill(route));
      },
      async expectNoHarm() {
        const { reliable, unreliable } = await pushes();
        expect(reliable).toEqual(reliable.map((_, index) => reliable[0] + index));
        expect(new Set(unreliable).size).toBe(unreliable.length);
        expect(problems).toEqual([]);
      },
    };
  }

  async function playThroughRelay(loss: number) {
    const relay = Object.assign(new Relay(), { loss });
    const address = await relay.listen();
    onTestFinished(() => relay.close());
    const server = await serveGame(tempFolder(GAME), "--udp-address", address);
    relay.serverPort = portOf(server.url);
    return { relay, server, ...(await play(server.url)) };
  }

  it("uses datagrams with no set-up, again after a resume, and stops on Ctrl-C", async () => {
    const server = await serveGame(tempFolder(GAME));
    expect(webRtcProcess(server)).toBeUndefined();
    const tab = await play(server.url);
    await tab.expectRoute("datagram");
    await expect(bindUdp(portOf(server.url))).rejects.toThrow("EADDRINUSE");
    // This would fail too if the server had bound every address.
    if (process.platform === "linux") await bindUdp(portOf(server.url), "127.0.0.2");
    await tab.page.evaluate("sockets[0].close()");
    await tab.page.waitForFunction("channels.length > 1");
    await tab.expectRoute("datagram");
    expect(await tab.page.evaluate("connections[0].signalingState")).toBe("closed");
    await tab.expectNoHarm();
    server.child.kill("SIGINT");
    expect(await server.exited).toBe(0);
    await bindUdp(portOf(server.url));
  });

  it("keeps its socket and its channel when it changes rooms", async () => {
    const tab = await play((await serveGame(tempFolder(GAME))).url);
    await tab.expectRoute("datagram");
    const opened = await tab.page.evaluate("[sockets.length, channels.length]");
    await tab.page.evaluate("changes = 1");
    await tab.page.waitForFunction("pushes.joins.length === 2");
    await tab.expectRoute("datagram");
    expect(await tab.page.evaluate("[sockets.length, channels.length]")).toEqual(opened);
  });

  it("uses datagrams in each of a server's workers, and keeps its socket from one to another", async () => {
    const main = `${GAME["server/main.lua"]} function OnPlayerJoin() print("in " .. Pid() .. ".") end`;
    const files = { ...GAME, "server/main.lua": main, "server/host.ts": hostWithPid() };
    const server = await serveGame(tempFolder(files), "--workers", "2");
    const tab = await play(server.url);
    await tab.expectRoute("datagram");
    const sockets = await tab.page.evaluate("sockets.length");
    for (let joins = 2; new Set(server.stdout.match(/in \d+\./g)).size < 2; joins++) {
      await tab.page.evaluate("changes = 1");
      await tab.page.waitForFunction(`pushes.joins.length === ${joins}`);
      await tab.expectRoute("datagram");
    }
    expect(await tab.page.evaluate("sockets.length")).toBe(sockets);
    server.child.kill("SIGINT");
    expect(await server.exited).toBe(0);
    await bindUdp(portOf(server.url));
  });

  it("loses some and repeats none on a lossy path, while the reliable ones all arrive", async () => {
    const tab = await playThroughRelay(0);
    await tab.expectRoute("datagram");
    Object.assign(tab.relay, { loss: 0.2, repeats: 0.3, delayMs: 30 });
    await tab.expectRoute("datagram", 60);
    const latest = (await tab.pushes()).unreliable.slice(-60);
    expect(Math.max(...latest) - Math.min(...latest)).toBeGreaterThanOrEqual(60);
    await tab.expectNoHarm();
  });

  it("drops what a slow path cannot take, and goes on with newer pushes", async () => {
    const tab = await playThroughRelay(0);
    await tab.expectRoute("datagram");
    tab.relay.delayMs = 100;
    await tab.page.evaluate("floods = 1");
    await tab.page.waitForFunction("pushes.unreliable.some((n) => n < 0) && pushes.unreliable.at(-1) > 0");
    await tab.expectRoute("datagram");
    expect((await tab.pushes()).unreliable.filter((n) => n < 0).length).toBeLessThan(1000);
    await tab.expectNoHarm();
  });

  it("loses nothing while UDP is blocked, and follows it as it opens, closes and opens", async () => {
    const tab = await playThroughRelay(1);
    await tab.expectRoute("stream", 30);
    const { reliable, unreliable } = await tab.pushes();
    expect(unreliable).toEqual(reliable);
    for (const [loss, route] of [
      [0, "datagram"],
      [1, "stream"],
      [0, "datagram"],
    ] as const) {
      tab.relay.loss = loss;
      await tab.expectRoute(route);
    }
    await tab.expectNoHarm();
  });

  it("serves the TypeScript client, with large messages on the stream", async () => {
    const server = await serveGame(
      tempFolder({
        ...GAME,
        "client/index.html": "<!doctype html><link rel=icon href=data:,>",
        "client/main.lua": "",
        "tidewire.json": '{ "autoJoin": false }',
      }),
      "--udp-port",
      "0",
    );
    const tab = await play(server.url);
    const contents = `import { connect, fetchSchema } from "./dist/client/browser.js";
      const client = (globalThis.client = connect(location.origin, { schema: await fetchSchema(location.origin) }));
      client.on("E_ANSWER", ({ n }) => seen("reliable", n));
      client.on("E_NEWS", ({ n }) => seen("unreliable", n));`;
    const bundle = await build({
      stdin: { contents, resolveDir: ROOT },
      bundle: true,
      write: false,
      format: "esm",
    });
    await tab.page.addScriptTag({ content: bundle.outputFiles[0].text, type: "module" });
    await tab.expectRoute("datagram");
    for (const [size, route] of [
      [5000, "stream"],
      [1085, "datagram"],
    ] as const) {
      await tab.page.evaluate(`client.send("E_ASK", { n: ${size} })`);
      await tab.expectRoute(route);
    }
    await tab.expectNoHarm();
  });

  it.each([
    ["sends data", "for (let n = 0; n < 3000; n++) channels[0].send(new Uint8Array(500))"],
    [
      "opens more channels",
      "for (let n = 0; n < 200; n++) { const extra = connections[0].createDataChannel('x'); extra.onopen = () => extra.send('x') }",
    ],
  ])("closes the channel of a client that %s, and no other", async (_, misuse) => {
    const server = await serveGame(tempFolder(GAME));
    const [rude, other] = [await play(server.url), await play(server.url)];
    await Promise.all([rude.expectRoute("datagram"), other.expectRoute("datagram")]);
    await rude.page.evaluate(misuse);
    await rude.expectRoute("stream");
    await other.expectRoute("datagram");
    expect(await other.page.evaluate("channels.length")).toBe(1);
    expect(server.stderr).not.toContain("WebRTC");
  });

  it.each([
    ["SIGKILL", /its process ended with SIGKILL/],
    ["SIGSTOP", /its process stopped answering/],
  ])("plays on when the WebRTC process gets %s, and starts another", async (signal, warning) => {
    const server = await serveGame(tempFolder(GAME));
    const tab = await play(server.url);
    await tab.expectRoute("datagram");
    process.kill(webRtcProcess(server)!, signal);
    await tab.expectRoute("stream");
    await server.waitFor(warning);
    await tab.expectRoute("datagram");
    await tab.expectNoHarm();
  });

  async function expectRefusal(url: string) {
    const tab = await play(url);
    await tab.page.waitForFunction("connections[0]?.signalingState === 'closed' && connections.length === 1");
    await tab.expectRoute("stream");
    await tab.expectNoHarm();
  }

  it("stays on the stream when the port is off", async () => {
    const server = await serveGame(tempFolder(GAME), "--udp-port", "off");
    await expectRefusal(server.url);
    expect(webRtcProcess(server)).toBeUndefined();
  });

  it("stays on the stream when the port is taken, and says so", async () => {
    const server = await serveGame(tempFolder(GAME), "--udp-port", String(await bindUdp(0)));
    await expectRefusal(server.url);
    expect(server.stderr).toMatch(/WebRTC cannot start.*EADDRINUSE/);
  });

  it("stays on the stream when the module is missing, and says so", async () => {
    const copy = tempFolder();
    for (const name of ["bin", "dist", "package.json"])
      cpSync(join(ROOT, name), join(copy, name), { recursive: true });
    mkdirSync(join(copy, "node_modules"));
    for (const name of readdirSync(join(ROOT, "node_modules"))) {
      if (name !== "node-datachannel")
        symlinkSync(join(ROOT, "node_modules", name), join(copy, "node_modules", name));
    }
    const server = start(process.execPath, [
      join(copy, "bin/tidewire.js"),
      "serve",
      tempFolder(GAME),
      "--port",
      "0",
    ]);
    await expectRefusal((await server.waitFor(/ws:\/\/\S+/))[0]);
    expect(server.stderr).toMatch(/WebRTC cannot start.*node-datachannel/);
  });

  it.each(["close()", "SIGKILL"])("leaves no process and no port behind after %s", async (end) => {
    const program = `import { serve } from "./dist/server/index.js";
      const server = await serve({ game: process.argv[1], port: 0 });
      process.on("SIGUSR2", () => server.close());
      console.log(server.url);`;
    const server = start(process.execPath, ["--input-type=module", "-e", program, tempFolder(GAME)]);
    const [url] = await server.waitFor(/ws:\/\/\S+/);
    await (await play(url)).expectRoute("datagram");
    server.child.kill(end === "SIGKILL" ? "SIGKILL" : "SIGUSR2");
    expect(await server.exited).toBe(end === "SIGKILL" ? null : 0);
    await expect.poll(() => bindUdp(portOf(url)), { timeout: 20_000 }).toBe(portOf(url));
  });
});
