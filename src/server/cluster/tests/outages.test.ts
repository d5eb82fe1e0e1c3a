import { existsSync, readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { type Running, tempFolder, tidewire, toBytes } from "../../../../test/support/games.js";
import { programs } from "../../../../test/support/programs.js";
import { hasReleased, useReleased } from "../../../../test/support/released.js";
import { PROTO } from "../../../../test/support/stage.js";
import { runSql, usePostgres } from "../../../services/store/tests/rig.js";
import { connect } from "../../../client/node.js";
import { loadSchema } from "../../../protocol/index.js";
import { startProxy } from "./proxy.js";
import { freePort } from "../../../../scripts/free-port.js";
import { startRedis } from "./redis.js";

const LEASE = 2;
const SOON = { timeout: 30_000, interval: 50 };
const schema = loadSchema(toBytes({ "proto/game.proto": PROTO }));

const GAME = {
  "proto/game.proto": PROTO,
  "tidewire.json": '{ "connectTimeout": 30 }',
  "server/host.ts": `import { defineHost } from "tidewire/host";
    export default defineHost({ authenticate: ({ token }) => ({ uid: Number(token) }) });`,
  "server/main.lua": `
    local count = 0
    function OnStart(_, saved) count = saved or 0 end
    function OnPlayerLeave(uid) print("<leave " .. uid .. ">") end
    function OnPlayerDropped(uid) print("<dropped " .. uid .. ">") end
    function OnStop() print("<stop " .. DS.Room .. ">") return count end
    DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, _, reply)
      count = count + 1
      reply(0, MessageEnum.E_ANSWER, { n = count })
    end)`,
};

/** A real Redis, and a proxy that sends each client to the process that has started last. */
async function startCluster(moreFlags: Record<string, string> = {}) {
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  const game = tempFolder(GAME);
  let newest = 0;
  const proxy = await startProxy(() => newest);

  async function startProcess(run: (...args: string[]) => Running = tidewire) {
    const port = await freePort();
    const url = `ws://127.0.0.1:${port}/`;
    const flags = {
      port,
      redis: redis.url,
      "public-url": url,
      "lease-seconds": LEASE,
      "drain-seconds": 0,
      "udp-port": "off",
      ...moreFlags,
    };
    const process = run("serve", game, ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`));
    await process.waitFor(/Listening/);
    newest = port;
    return Object.assign(process, { url });
  }

  function join(uid: number, room: string, url = `ws://127.0.0.1:${proxy.port}/`) {
    const client = connect(url, { schema, room, token: String(uid), connectTimeout: 30 });
    onTestFinished(() => void client.close());
    const ask = () =>
      client.request("E_ASK", {}, { reply: "E_ANSWER" }).then(
        ({ n }) => n as number,
        () => 0,
      );
    /** Tries until the client is back in its room. */
    const count = () => vi.waitUntil(ask, SOON);
    return Object.assign(client, { count });
  }
  return { redis, startProcess, join };
}

describe.skipIf(!programs.redis)("real processes and a Redis", () => {
  it("save nothing old when a process wakes from SIGSTOP", async () => {
    const { startProcess, join } = await startCluster();
    const [stalled, other] = await Promise.all([startProcess(), startProcess()]);
    const clients = [join(1, "taken", stalled.url), join(2, "kept", stalled.url)];
    await Promise.all(clients.map(({ joined }) => joined));
    stalled.child.kill("SIGSTOP");
    // The process reads these leaves as it wakes, before it has heard from Redis.
    for (const client of clients) void client.close();
    await sleep(LEASE * 1000);
    const later = join(1, "taken", other.url);
    await later.count();
    void later.close();
    await other.waitFor(/<stop taken>/);
    stalled.child.kill("SIGCONT");
    await stalled.waitFor(/<stop kept>/);
    stalled.child.kill("SIGTERM");
    expect(await stalled.exited).toBe(0);
    expect(stalled.stdout.match(/<.*?>/g)!.toSorted()).toEqual(["<dropped 1>", "<leave 2>", "<stop kept>"]);
  });

  it("deliver a handoff when Redis restarts just after a stop", async () => {
    const { redis, startProcess, join } = await startCluster();
    const first = await startProcess();
    const client = join(1, "r");
    await client.count();
    first.child.kill("SIGTERM");
    await vi.waitUntil(async () => Number(await redis.send("HEXISTS", "tidewire:bequests", "r")) === 1, SOON);
    await redis.restart();
    await startProcess();
    expect([await client.count(), await first.exited]).toEqual([2, 0]);
  });

  it("leave a handoff in a file while Redis stays away, end with status 1, and take the file at a later start", async () => {
    const { redis, startProcess, join } = await startCluster();
    const first = await startProcess();
    const client = join(1, "r");
    await client.count();
    await redis.kill();
    first.child.kill("SIGTERM");
    expect(await first.exited).toBe(1);
    const [, path] = await first.waitFor(/\[r\].*OnStop returned stays in (.*\.json)/);
    expect([existsSync(path), first.stdout]).toEqual([true, expect.stringContaining("<leave 1>")]);
    await redis.restart();
    await startProcess();
    expect(await client.count()).toBe(2);
    await vi.waitUntil(() => !existsSync(path), SOON);
  });

  describe.skipIf(!programs.postgres)("and a PostgreSQL", () => {
    const { create } = usePostgres("fsync=off");

    it("keep a handoff in the game's store, where it outlasts its process and Redis's data", async () => {
      const [store, folder] = [await create(), tempFolder()];
      const handoffs = () =>
        runSql(store, "SELECT key FROM tidewire_documents WHERE collection = '$handoffs'");
      expect(await handoffs()).toEqual([]);
      const { redis, startProcess, join } = await startCluster({ store, "handoff-dir": folder });
      const first = await startProcess();
      const client = join(1, "r");
      await client.count();
      await redis.kill();
      first.child.kill("SIGTERM");
      expect([await first.exited, readdirSync(folder)]).toEqual([0, []]);
      expect(await handoffs()).not.toEqual([]);
      await redis.restart();
      await startProcess();
      expect(await client.count()).toBe(2);
      await vi.waitUntil(async () => (await handoffs()).length === 0, SOON);
    });
  });

  describe.skipIf(!hasReleased)("with the released version", () => {
    const released = useReleased();

    it("move a room to today's and back, and keep an account in one process", async () => {
      const { startProcess, join } = await startCluster();
      let owner = await startProcess(released.tidewire);
      const client = join(1, "r");
      await client.count();
      for (const [step, run] of [tidewire, released.tidewire].entries()) {
        const replaced = join(2, `old ${step}`, owner.url);
        await replaced.joined;
        const next = await startProcess(run);
        const second = join(2, `new ${step}`, next.url);
        await second.joined;
        expect(await replaced.closed).toBe("this account has signed in somewhere else");
        await second.close();
        owner.child.kill("SIGTERM");
        expect([await owner.exited, owner.stderr.match(/"error"/), await client.count()]).toEqual([
          0,
          null,
          step + 2,
        ]);
        owner = next;
      }
    });
  });
});
