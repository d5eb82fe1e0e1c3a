// The native client of an engine that has only WebSockets.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { freePort } from "../../../scripts/free-port.js";
import { startRedis } from "../../../src/server/cluster/tests/redis.js";
import { certificate } from "../../support/certificate.js";
import { tempFolder, tidewire } from "../../support/games.js";
import { LUAS } from "../../support/luas.js";
import { programs } from "../../support/programs.js";
import { openRelay } from "../../support/relay.js";
import { ECHO, PROTO } from "../../support/stage.js";
import { expectEnd, LEAST, playOnEach, waitForEach } from "./guests.js";
import { serve } from "./rig.js";

const ASK = "(Client.Network:Request(MessageEnum.E_ASK, {}))";

async function build(client: string) {
  const game = tempFolder({ "proto/game.proto": PROTO, "server/main.lua": ECHO, "client/main.lua": client });
  const [installed, relay] = [join(tempFolder(), "package"), await openRelay()];
  const address = `ws://${relay.address}/play?from=engine`;
  const building = tidewire("build", game, "--target", "native", "--out", installed, "--server-url", address);
  expect(await building.exited, building.stderr).toBe(0);
  return { game, installed, relay };
}

describe.skipIf(LUAS.some(({ program }) => !program))(
  "a native client's WebSocket",
  { timeout: 120_000 },
  () => {
    it("reaches its room in any worker, and resumes there", async () => {
      const { game, installed, relay } = await build(`function OnJoin() print("joined", ${ASK}) end
      function OnBack() print("back", ${ASK}) os.exit(0) end`);
      const server = await serve("serve", game, "--workers", "2");
      relay.leadTo(server.url);
      const players = playOnEach({ Package: installed }, LEAST);
      await waitForEach(players, () => /joined/);
      relay.cut();
      relay.leadTo(server.url);
      await expectEnd(players, () => "joined\t0\nback\t0\n");
    });

    it.skipIf(!programs.redis)(
      "is sent on to its room's process, and follows the room to another",
      async () => {
        const { game, installed, relay } = await build(`local first
      function OnJoin()
        print("joined", ${ASK}, Client.UID == first)
        if first then os.exit(0) end
        first = Client.UID
      end`);
        const redis = await startRedis();
        onTestFinished(() => redis.stop());
        async function startProcess() {
          const port = `${await freePort()}`;
          return serve(
            "serve",
            game,
            "--redis",
            redis.url,
            "--port",
            port,
            "--public-url",
            `ws://127.0.0.1:${port}/p/`,
          );
        }
        const owner = await startProcess();
        // This makes the first process the room's owner, whereas the package's address leads to the second.
        await waitForEach(
          playOnEach({ Package: installed, Room: "main", Server: owner.url }, LEAST),
          () => /joined/,
        );
        relay.leadTo((await startProcess()).url);
        const players = playOnEach({ Package: installed, Room: "main" }, LEAST);
        await waitForEach(players, () => /joined/);
        owner.child.kill("SIGINT");
        await expectEnd(players, () => "joined\t0\tfalse\njoined\t0\ttrue\n");
      },
    );

    it.skipIf(!programs.openssl)("joins over TLS", async () => {
      const { game, installed } = await build(`function OnJoin() print("joined", ${ASK}) os.exit(0) end`);
      const [cert, key] = certificate();
      const { url } = await serve("serve", game, "--tls-cert", cert, "--tls-key", key);
      expect(url).toMatch(/^wss:/);
      const players = playOnEach({ Package: installed, Server: url }, LEAST, readFileSync(cert));
      await expectEnd(players, () => "joined\t0\n");
    });
  },
);
