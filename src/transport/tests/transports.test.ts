import { once } from "node:events";
import { copyFileSync, readFileSync } from "node:fs";
import { type AddressInfo, connect as connectTcp, createServer, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { WebSocket } from "ws";
import { connect } from "../../client/node.js";
import { loadSchema } from "../../protocol/index.js";
import { serve, type ServeOptions } from "../../server/index.js";
import { certificate } from "../../../test/support/certificate.js";
import { serveGame, tempFolder, tidewire, toBytes, whenListening } from "../../../test/support/games.js";
import { programs } from "../../../test/support/programs.js";
import { ECHO, PROTO } from "../../../test/support/stage.js";
import { HELLO, writeBatch } from "../../../test/support/wire.js";

const GAME = { "proto/game.proto": PROTO, "server/main.lua": ECHO };
const schema = loadSchema(toBytes(GAME));

async function start(options: ServeOptions<never> = {}, settings = {}) {
  const game = tempFolder({ ...GAME, "tidewire.json": JSON.stringify(settings) });
  const server = await serve({ game, port: 0, tcpPort: 0, log() {}, ...options });
  onTestFinished(() => server.close());
  return server;
}

/** Passes bytes on in odd pieces, and resets the nth connection after `budget(n)` bytes in both directions together. */
async function cuttingProxy(url: string, budget: (connection: number) => number) {
  const target = new URL(url);
  const state = { url: "", connections: 0 };
  const proxy = createServer({ noDelay: true }, (near) => {
    const far = connectTcp({ host: target.hostname, port: Number(target.port), noDelay: true });
    let left = budget(state.connections++);
    const pass = (from: Socket, to: Socket) =>
      from
        .on("error", () => undefined)
        .on("close", () => to.end())
        .on("data", (bytes) => {
          const passing = bytes.subarray(0, Math.max(left, 0));
          for (let at = 0; at < passing.length; at += 509) to.write(passing.subarray(at, at + 509));
          if ((left -= bytes.length) <= 0) for (const socket of [near, far]) socket.destroySoon();
        });
    pass(near, far);
    pass(far, near);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void proxy.close());
  await once(proxy, "listening");
  state.url = `${target.protocol}//127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  return state;
}

describe.each(["url", "tcpUrl"] as const)("over real sockets, to the server's %s", (which) => {
  it("answers every request once and in order through cuts, some inside a resume", async () => {
    const budgets = [5000, 9, 390, 20_011, 430, 70_001, 3];
    const proxy = await cuttingProxy((await start())[which]!, (index) => budgets[index] ?? Infinity);
    const client = connect(proxy.url, { schema, onLost: () => expect.unreachable() });
    const order: number[] = [];
    const sizes = Array.from({ length: 300 }, (_, n) => (n % 100 === 50 ? 100_000 : n));
    await Promise.all(
      sizes.map(async (size, n) => {
        const reply = await client.request("E_ASK", { n, blob: new Uint8Array(size) }, { reply: "E_ANSWER" });
        order.push(reply.blob.length === size ? reply.n : -1);
      }),
    );
    expect([order, proxy.connections]).toEqual([[...sizes.keys()], budgets.length + 1]);
    await client.close();
  });

  it("reads all of a burst from a client that then leaves at once", async () => {
    let count = 0;
    const reasons: string[] = [];
    const server = await start({
      room(room) {
        room.handle("E_ASK" as never, () => count++);
        return { onPlayerLeave: (_, reason) => reasons.push(`${count} ${reason}`) };
      },
    });
    const client = connect(server[which]!, { schema });
    await client.joined;
    for (let n = 0; n < 11_000; n++) client.send("E_ASK", { text: "x".repeat(50) });
    await client.close();
    await expect.poll(() => reasons, { timeout: 20_000 }).toEqual(["11000 left"]);
  });

  it("closes a socket that sends nothing at all", async () => {
    const { hostname, port } = new URL((await start({}, { connectTimeout: 0.2 }))[which]!);
    const [hadError] = await once(connectTcp(Number(port), hostname).resume(), "close");
    expect(hadError).toBe(false);
  });
});

it.each([
  [false, "127.0.0.1"],
  [true, "203.0.113.9"],
  [2, "192.0.2.1"],
  [3, "192.0.2.1"],
  [1, "203.0.113.9", "203.0.113.9:51234"],
  [1, "203.0.113.9", "::FFFF:cb00:7109"],
  [1, "2001:db8::1", "[2001:DB8:0::1]:51234"],
  [1, "127.0.0.1", "unknown"],
])(
  "with trustProxy %s, takes a client's address to be %s",
  async (trustProxy, expected, last = "203.0.113.9") => {
    const authenticate = vi.fn<() => undefined>(() => undefined);
    const socket = new WebSocket((await start({ trustProxy, authenticate })).url, {
      headers: { "X-Forwarded-For": `192.0.2.1, ${last}` },
    });
    socket.on("open", () => socket.send(writeBatch(HELLO)));
    await once(socket, "close");
    expect(authenticate).toHaveBeenCalledWith({ token: "", room: "main", address: expected, isLogin: true });
  },
);

it.each([
  [["--trust-proxy", "2", "GAME"], ", 198.51.100.1"],
  [["--trust-proxy", "GAME"], ""],
])("under serve %s, counts the ports of an address as one, and an IPv6 /64 too", async (flags, balancer) => {
  const game = tempFolder({ ...GAME, "tidewire.json": '{ "limits": { "connectionsPerAddress": 1 } }' });
  const { url } = await whenListening(
    tidewire("serve", ...flags.map((flag) => flag.replace("GAME", game)), "--port", "0"),
  );
  const refused = [];
  for (const address of [
    "192.0.2.1:1",
    "192.0.2.1:2",
    "192.0.2.2:1",
    "2001:db8::1",
    "2001:db8:0:0:f:1:2:3",
    "2001:db8::1:2:3:4:5",
  ]) {
    const socket = new WebSocket(url, { headers: { "X-Forwarded-For": address + balancer } });
    onTestFinished(() => socket.terminate());
    socket.on("open", () => socket.send(writeBatch(HELLO)));
    if (String(await once(socket, "message")).includes("connectionsPerAddress")) refused.push(address);
  }
  expect(refused).toEqual(["192.0.2.1:2", "2001:db8:0:0:f:1:2:3"]);
});

describe.skipIf(!programs.openssl)("TLS", () => {
  it("covers both ports, and a client checks the certificate", async () => {
    const [cert, key] = certificate();
    const game = tempFolder({
      ...GAME,
      "client/main.lua":
        "Client.Network:SendMessage(1, {}, function(code) os.exit(code == 0 and 7 or 1) end)",
    });
    const server = await serveGame(game, "--tcp-port", "0", "--tls-cert", cert, "--tls-key", key);
    const urls = (await server.waitFor(/(wss:\S+) and (tls:\S+)/)).slice(1);
    const statuses = () => Promise.all(urls.map((url) => tidewire("bot", game, "--url", url).exited));
    expect(await statuses()).toEqual([1, 1]);
    vi.stubEnv("NODE_EXTRA_CA_CERTS", cert);
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(await statuses()).toEqual([7, 7]);
  });

  it("takes a renewed certificate on both ports, and keeps the old one while only half of it is there", async () => {
    const [[cert, key], [newCert, newKey]] = [certificate(), certificate()];
    const server = await serveGame(tempFolder(GAME), "--tcp-port", "0", "--tls-cert", cert, "--tls-key", key);
    const urls = (await server.waitFor(/(wss:\S+) and (tls:\S+)/)).slice(1);
    async function expectServed(ca: Buffer): Promise<void> {
      for (const url of urls) {
        const socket = connectTls({ host: "127.0.0.1", port: Number(new URL(url).port), ca });
        await once(socket, "secureConnect").finally(() => socket.destroy());
      }
    }
    const old = readFileSync(cert);
    copyFileSync(newCert, cert);
    await server.waitFor(/The old certificate stays in use.*belong together/);
    await expectServed(old);
    copyFileSync(newKey, key);
    await server.waitFor(/Loaded the renewed certificate/);
    await expectServed(readFileSync(newCert));
  });

  it("does not start with a key that is not the certificate's", async () => {
    const server = tidewire(
      "serve",
      tempFolder(GAME),
      "--port",
      "0",
      "--tls-cert",
      certificate()[0],
      "--tls-key",
      certificate()[1],
    );
    expect([await server.exited, server.stderr]).toEqual([1, expect.stringContaining("belong together")]);
  });
});
