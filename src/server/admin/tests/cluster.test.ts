import { describe, expect, it, onTestFinished } from "vitest";
import { programs } from "../../../../test/support/programs.js";
import { newDevice } from "../../../services/accounts/tests/rig.js";
import { newSqlite } from "../../../services/store/tests/rig.js";
import { freePort } from "../../../../scripts/free-port.js";
import { startRedis } from "../../cluster/tests/redis.js";
import { gameWith, POLLING, start } from "./rig.js";

describe.skipIf(!programs.redis)("a cluster", () => {
  it("does not start without the store in which a single process has kept its bans", async () => {
    const [redis, game] = [await startRedis(), gameWith({ "tidewire.json": "{}", "server/main.lua": "" })];
    onTestFinished(() => redis.stop());
    const alone = await start(game);
    await alone.call("ban", { uid: 5 });
    await alone.server.close();
    await expect(start(game, { redis: redis.url, publicUrl: "ws://127.0.0.1:1" })).rejects.toThrow(
      /has a store in .*game\.db, and .* --store/,
    );
  });

  it("is seen and run from any process, and one that starts later knows of bans and maintenance", async () => {
    const [redis, game, store] = [await startRedis(), gameWith(), newSqlite()];
    onTestFinished(() => redis.stop());
    async function startProcess(options = {}) {
      const port = await freePort();
      return start(game, {
        redis: redis.url,
        store,
        port,
        publicUrl: `ws://127.0.0.1:${port}`,
        leaseSeconds: 60,
        ...options,
      });
    }
    const [here, there] = [await startProcess(), await startProcess({ adminPort: undefined })];
    // A Redis that has just started keeps joins waiting for one lease.
    await redis.send("HSET", ...(await redis.send("KEYS", "*meta")), "waitsUntil", "0");
    const { call } = here;
    const device = { credentials: newDevice(), room: "b" };
    const [near, far] = [await here.join({ room: "a" }), await there.join(device)];
    const { uid } = far;
    await expect
      .poll(async () => (await call("overview", {})).processes.map(({ players }) => players), POLLING)
      .toEqual([1, 1]);
    const { process } = await call("about", {});
    expect((await call("player", { uid })).online).toMatchObject({
      room: "b",
      process: expect.not.stringContaining(process),
    });
    expect((await call("players", { room: "b" })).online).toMatchObject([{ uid }]);

    await far.request("E_ASK", { text: "queue" });
    await expect
      .poll(async () => (await call("overview", {})).queues, POLLING)
      .toMatchObject([{ kind: "duel", tickets: 1 }]);

    for (const client of [near, far])
      await client.request("E_ASK", { text: "broken" }).catch(() => undefined);
    expect((await call("errors", {})).groups).toMatchObject([
      { place: "server/main.lua:23", count: 2, uids: [uid, near.uid] },
    ]);
    expect(await call("announce", { text: "soon" })).toMatchObject({ players: 2 });
    await expect.poll(() => far.news, POLLING).toMatchObject([{ text: "soon" }]);
    expect((await call("runCommand", { name: "grant", arguments: { uid, gold: 1 } })).room).toBe("b");

    expect(await call("kick", { uid, reason: "rude" })).toEqual({ wasOnline: true });
    expect(await far.closed).toBe("rude");
    const again = await there.join(device);
    await near.request("E_ASK", { text: "ban", n: uid });
    expect(await again.closed).toMatch(/^this player is banned until \d{4}-.*Z: by the script$/);

    await call("startMaintenance", {});
    const later = await startProcess();
    expect((await later.join(device)).outcome).toContain("banned");
    for (const each of [later, here]) expect((await each.join()).outcome).toContain("closed for maintenance");
    expect(await near.request("E_ASK", { text: "unban", n: uid })).toMatchObject({
      message: { text: "true" },
    });
    await later.call("endMaintenance", {});
    await expect.poll(async () => (await there.join(device)).outcome, POLLING).toBe("ok");
    await Promise.all([here, there, later].map(({ server }) => server.close()));
  });
});
