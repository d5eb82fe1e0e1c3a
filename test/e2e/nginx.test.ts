// Runs the nginx configuration of docs/deploying.md, with only its ports and its files changed.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createSecureContext } from "node:tls";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { WebSocket } from "ws";
import { Client } from "../../src/client/typed-client.js";
import type { Dial } from "../../src/core/link/socket.js";
import { loadSchema } from "../../src/protocol/index.js";
import { startRedis } from "../../src/server/cluster/tests/redis.js";
import { serve } from "../../src/server/index.js";
import { nodePlatform } from "../../src/transport/node.js";
import { followingRedirects } from "../../src/transport/redirect.js";
import { webSocketDial } from "../../src/transport/websocket.js";
import { certificate } from "../support/certificate.js";
import { start, tempFolder, toBytes } from "../support/games.js";
import { blocks } from "../support/manual.js";
import { programs } from "../support/programs.js";
import { freePort } from "../../scripts/free-port.js";
import { ECHO, PROTO } from "../support/stage.js";

const GAME = { "proto/game.proto": PROTO, "server/main.lua": ECHO };
/** Debian's own nginx.conf has space for 384 players in each worker, and the test has one worker. */
const PLAYERS = 800;

describe.skipIf(!programs.nginx || !programs.redis || !programs.openssl)("behind the manual's nginx", () => {
  it("two processes hold 800 players, redirect them to their rooms, and know their addresses", async () => {
    const [redis, port, [cert, key]] = [await startRedis(), await freePort(), certificate()];
    onTestFinished(() => redis.stop());
    const url = `wss://127.0.0.1:${port}/`;
    const addresses: string[] = [];
    const game = tempFolder(GAME);
    const servers = await Promise.all(
      ["p1/", "p2/"].map((path) =>
        serve({
          game,
          port: 0,
          redis: redis.url,
          publicUrl: [url + path],
          trustProxy: true,
          leaseSeconds: 2,
          authenticate: ({ address }) => ({ uid: addresses.push(address) }),
          log() {},
        }),
      ),
    );
    onTestFinished(async () => void (await Promise.all(servers.map((server) => server.close()))));

    const config = blocks("docs/deploying.md", "nginx")[0]
      .replace(/:700([12])/g, (_, number) => `:${servers[number - 1].port}`)
      .replace("listen 443", `listen 127.0.0.1:${port}`)
      .replace("/etc/ssl/game.pem", `"${cert}"`)
      .replace("/etc/ssl/game.key", `"${key}"`)
      .replace("/run/nginx.pid", "nginx.pid")
      .replace("http {", "http { access_log off;");
    const folder = tempFolder({ "nginx.conf": config });
    const alone = "daemon off; master_process off;";
    const nginx = start(programs.nginx!, [
      "-p",
      folder,
      "-c",
      join(folder, "nginx.conf"),
      "-e",
      "stderr",
      "-g",
      alone,
    ]);

    const options = {
      secureContext: createSecureContext({ ca: readFileSync(cert) }),
      headers: { "X-Forwarded-For": "192.0.2.1" },
    };
    const dialTo = (address: string): Dial<Uint8Array> =>
      webSocketDial(address, () => new WebSocket(address, options));
    const [schema, scheduler] = [loadSchema(toBytes(GAME)), nodePlatform.createScheduler()];
    const clients: Client[] = [];
    onTestFinished(async () => void (await Promise.all(clients.map((client) => client.close()))));
    async function enter(address: string, room: string): Promise<void> {
      const client = new Client(schema, scheduler, followingRedirects(address, dialTo), { room });
      await client.joined;
      clients.push(client);
    }

    await vi.waitFor(() => Promise.all([enter(`${url}p1/`, "one"), enter(`${url}p2/`, "two")]), 20_000);
    while (clients.length < PLAYERS)
      await Promise.all(Array.from({ length: 50 }, (_, index) => enter(url, index < 25 ? "one" : "two")));
    const replies = clients.map((client, n) => client.request("E_ASK", { n }, { reply: "E_ANSWER" }));
    expect((await Promise.all(replies)).map(({ n }) => n)).toEqual([...clients.keys()]);
    // A client that is redirected signs in at both processes.
    expect(addresses.length).toBeGreaterThan(clients.length + 100);
    expect([new Set(addresses), nginx.stderr]).toEqual([
      new Set(["127.0.0.1"]),
      expect.not.stringMatching(/\[(alert|crit|error)/),
    ]);
  });
});
