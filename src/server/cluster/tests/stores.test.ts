import { readFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { createClient } from "@redis/client";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { MemoryStore } from "../memory-store.js";
import { RedisStore } from "../redis-store.js";
import { type Operations, type DirectoryStore, UNOWNED_MS } from "../store.js";
import { ROOT } from "../../../../test/support/games.js";
import { programs } from "../../../../test/support/programs.js";
import { startRedis } from "./redis.js";

const hasIpv6 = Object.values(networkInterfaces()).some((list) =>
  list?.some(({ address }) => address === "::1"),
);

const LEASE = 60;
const PLAN = { kind: "duel", capacity: 2, isPrivate: false };
const EMPTY = { players: 0, taken: 0, isLocked: false };

interface Rig {
  store: () => DirectoryStore;
  setTime: (ms: number) => unknown;
  lose: () => unknown;
}

let redis: Awaited<ReturnType<typeof startRedis>>;
beforeAll(async () => void (programs.redis && (redis = await startRedis())));
afterAll(() => redis?.stop());

function inMemory(): Rig {
  let now = 0;
  let store = new MemoryStore(() => now, LEASE);
  return {
    store: () => store,
    setTime: (ms) => (now = ms),
    lose: () => (store = new MemoryStore(() => now, LEASE)),
  };
}

/** The real script, but for the test's clock in place of Redis's. */
async function inRedis(): Promise<Rig> {
  const script = readFileSync(join(ROOT, "src/server/cluster/directory.lua"), "utf8");
  const clocked = script.replace('run("TIME")', 'run("HMGET", "clock", "s", "us")');
  const store = await RedisStore.connect(redis.url, LEASE, (_, text) => expect.unreachable(text), clocked);
  const client = await createClient({ url: redis.url }).connect();
  onTestFinished(() => (store.close(), client.destroy()));
  await client.flushAll();
  return {
    store: () => store,
    // A script that has deleted something may write at maxmemory.
    setTime: (ms) =>
      client.eval('redis.call("DEL", "clock") redis.call("HSET", "clock", "s", ARGV[1], "us", ARGV[2])', {
        arguments: [String(Math.floor(ms / 1000)), String((ms % 1000) * 1000)],
      }),
    lose: () => client.flushAll(),
  };
}

/** The processes a, b and c, past the wait of a new store. Each request takes a millisecond. */
async function clusterOn(rig: Rig) {
  let now = 1_800_000_000_000;
  async function ask(
    id: string,
    name: keyof Operations,
    request: object = {},
    term = 1,
  ): Promise<ReturnType<typeof JSON.parse>> {
    await rig.setTime(++now);
    return new Promise((resolve) => rig.store().execute(name, { id, term }, request, resolve));
  }
  const heartbeat = (id: string, takesRooms = true, term = 1) =>
    ask(id, "heartbeat", { address: { url: `ws://${id}` }, takesRooms, secret: `of ${id}`, epoch: 0 }, term);
  /** Only these processes renew their leases meanwhile. */
  async function pass(seconds: number, living = "abc") {
    now += seconds * 1000;
    for (const id of living) await heartbeat(id);
  }
  await heartbeat("a");
  await pass(LEASE / 2);
  await pass(LEASE / 2);
  const claim = (id: string, name: string, more = {}) =>
    ask(id, "claimRoom", { name, plan: PLAN, mayOwn: true, ...more });
  const match = (id: string, uid: number, more = {}) =>
    ask(id, "matchRoom", { uid, kind: "duel", name: `duel~${uid}`, plan: PLAN, mayOwn: true, ...more });
  const list = async () =>
    (await ask("b", "listRooms", { kind: "duel", most: 100 })).map(({ name }: { name: string }) => name);
  const die = async (living: string) => (await pass(LEASE / 2, living), pass(LEASE / 2 + 1, living));
  /** Answers the status alone. */
  const claimUser = async (id: string, uid: number, evicts = "*") =>
    (await ask(id, "claimUser", { uid, sessionId: `${id}.1`, evicts }))?.status;
  /** Gives a new session, as `reclaimUser` takes it. */
  async function signIn(id: string, uid: number) {
    const sessionId = `${id}.${now}`;
    return { uid, sessionId, epoch: (await ask(id, "claimUser", { uid, sessionId, evicts: "*" })).epoch };
  }
  return { claimUser, signIn, ask, heartbeat, pass, die, claim, match, list, lose: rig.lose };
}

const AT_A = { status: "elsewhere", address: { url: "ws://a" } };

const RIGS = [
  ["memory", inMemory],
  ["Redis", inRedis],
] as const;

describe.for(RIGS.slice(0, programs.redis ? 2 : 1))("a store in %s", ([, rig]) => {
  const cluster = async () => clusterOn(await rig());

  it("gives a room one owner, and everyone the first secret", async () => {
    const { claim, heartbeat } = await cluster();
    const name = 'a "房间" ~ / \\';
    expect(await claim("a", name)).toMatchObject({ status: "granted", roomLease: { name, ...PLAN } });
    expect([await claim("a", name), await claim("b", name)]).toEqual([{ status: "yours", name }, AT_A]);
    expect(await claim("b", "other", { plan: undefined })).toEqual({ status: "none" });
    expect(await heartbeat("c")).toEqual({
      hadExpired: false,
      secret: "of a",
      epoch: expect.any(Number),
      isFull: false,
      evictions: [],
    });
  });

  it("finds rooms, players and processes without claiming them", async () => {
    const { ask, claim, signIn, die } = await cluster();
    const { epoch } = (await claim("a", "x")).roomLease;
    const find = (name: string) => ask("b", "findRoom", { name });
    const users = async () => (await ask("b", "findUsers", { uids: [-7, 8, 9] })).users;
    const ids = async () => (await ask("b", "listProcesses")).processes.map(({ id }: { id: string }) => id);
    await signIn("a", -7);
    await signIn("a", 8);
    await ask("a", "updateRoom", { name: "x", uid: -7, isSeated: true, ...EMPTY });
    await ask("a", "updateRoom", { name: "x", uid: 8, ...EMPTY });
    expect(await find("x")).toEqual({ status: "running", process: "a", kind: "duel", epoch });
    expect(await find("y")).toEqual({ status: "none" });
    expect([await users(), await ids()]).toEqual([[{ uid: -7, process: "a", room: "x" }], ["a", "b", "c"]]);
    await die("bc");
    expect(await find("x")).toEqual({ status: "unowned", kind: "duel", epoch });
    expect(await ask("b", "findRooms", { names: ["y", "x"] })).toEqual({
      rooms: [await find("y"), await find("x")],
    });
    expect([await users(), await ids()]).toEqual([[], ["b", "c"]]);
  });

  it("lets a dead process's entries expire, and keeps a living one's", async () => {
    const { ask, claim, claimUser, match, die, list } = await cluster();
    const first = await claim("a", "dying", { plan: { ...PLAN, options: "AQ==" } });
    await claim("b", "living");
    await ask("a", "claimUser", { uid: -7, sessionId: "a.1", evicts: "*" });
    await die("bc");
    expect([await ask("b", "isAlive", { id: "a" }), await ask("c", "isAlive", { id: "b" })]).toEqual([
      false,
      true,
    ]);
    expect([await list(), (await match("c", 1)).address]).toEqual([["living"], { url: "ws://b" }]);
    expect(await claimUser("c", -7, "")).toBe("granted");
    const { roomLease } = await claim("c", "dying", { plan: undefined });
    expect([roomLease.options, roomLease.epoch > first.roomLease.epoch]).toEqual(["AQ==", true]);
    expect(await claim("a", "late")).toBeUndefined();
  });

  it("lets a returning process reclaim a room, unless it has had another owner, even one that has ended it", async () => {
    const { ask, heartbeat, claim, die } = await cluster();
    const roomLeases = [await claim("a", "kept"), await claim("a", "taken"), await claim("a", "ended")];
    await die("bc");
    await claim("b", "taken");
    await claim("b", "ended");
    await ask("b", "releaseRoom", { name: "ended" });
    expect((await heartbeat("a")).hadExpired).toBe(true);
    const answers = [];
    for (const { roomLease } of roomLeases)
      answers.push(await ask("a", "reclaimRoom", { ...roomLease, ...EMPTY }));
    expect([answers, await ask("a", "listOwned")]).toEqual([
      [true, false, false],
      { rooms: ["kept"], users: [] },
    ]);
  });

  it("gives no room an owner for a lease after it has lost its data, and keeps epochs rising", async () => {
    const { ask, heartbeat, claim, pass, lose } = await cluster();
    const [kept, orphan] = [await claim("a", "kept"), await claim("c", "orphan")];
    await lose();
    expect(await claim("b", "kept")).toBeUndefined();
    await heartbeat("b");
    expect([await claim("b", "kept"), await ask("b", "isAlive", { id: "a" })]).toEqual([
      { status: "wait" },
      true,
    ]);
    await pass(LEASE / 2, "ab");
    expect(await ask("a", "reclaimRoom", { ...kept.roomLease, ...EMPTY })).toBe(true);
    await pass(LEASE / 2, "ab");
    expect(await claim("b", "kept")).toEqual(AT_A);
    expect((await claim("b", "orphan")).roomLease.epoch).toBeGreaterThan(orphan.roomLease.epoch);
  });

  it("ignores what a process asked in an earlier term", async () => {
    const { ask, heartbeat, claim } = await cluster();
    await claim("a", "r");
    await heartbeat("a", true, 2);
    expect([await ask("a", "releaseRoom", { name: "r" }), await heartbeat("a")]).toEqual([
      undefined,
      undefined,
    ]);
    expect(await claim("b", "r")).toEqual(AT_A);
  });

  it("reserves a seat for a player on its way, and frees one that nobody takes", async () => {
    const { ask, match, pass } = await cluster();
    expect((await match("a", 1)).roomLease.name).toBe("duel~1");
    await ask("a", "updateRoom", { name: "duel~1", uid: 1, ...EMPTY, players: 1, taken: 1 });
    expect([await match("b", 2), await match("a", 2)]).toEqual([AT_A, { status: "yours", name: "duel~1" }]);
    expect(await match("c", 3, { plan: undefined })).toEqual({ status: "none" });
    await pass(LEASE / 2);
    await pass(LEASE / 2);
    expect(await match("c", 3)).toEqual(AT_A);
  });

  it("names another process for a room that the caller may not own", async () => {
    const { heartbeat, claim } = await cluster();
    await heartbeat("b", false);
    expect(await claim("c", "r", { mayOwn: false })).toEqual(AT_A);
    await heartbeat("a", false);
    expect(await claim("c", "r", { mayOwn: false })).toEqual({ status: "full" });
  });

  it("keeps a handoff until the room has started with it, and for an hour", async () => {
    const { ask, claim, pass } = await cluster();
    const handoffOf = async (id: string) => (await claim(id, "r", { plan: undefined })).roomLease?.handoff;
    await ask("a", "createRoom", { name: "r", plan: PLAN, taken: 0, handoff: "first", seconds: 1 });
    expect(await handoffOf("b")).toBe("first");
    await ask("b", "releaseRoom", { name: "r" });
    const { roomLease } = await claim("c", "r", { plan: undefined });
    expect(roomLease.handoff).toBe("first");
    await ask("c", "updateRoom", { name: "r", ...EMPTY });
    await ask("c", "storeHandoff", { ...roomLease, handoff: "second" });
    expect(await handoffOf("a")).toBe("second");
    await ask("a", "releaseRoom", { name: "r" });
    await pass(UNOWNED_MS / 1000 + 1);
    expect(await claim("b", "r", { plan: undefined })).toEqual({ status: "none" });
  });

  it("gives a dead owner's recovery handoff to the next, and forgets a created room that nobody claims", async () => {
    const { ask, claim, die, list } = await cluster();
    await claim("a", "r");
    await ask("a", "updateRoom", { name: "r", ...EMPTY, recoveryHandoff: "seats" });
    await ask("b", "createRoom", { name: "unclaimed", plan: PLAN, taken: 0, handoff: "", seconds: 5 });
    expect(await list()).toEqual(["r", "unclaimed"]);
    await die("bc");
    expect([await list(), (await claim("b", "r")).roomLease.handoff]).toEqual([[], "seats"]);
  });

  it("lets no former owner keep a room after a loss of data", async () => {
    const { ask, heartbeat, claim, die, lose } = await cluster();
    const [first, ended] = [await claim("a", "r"), await claim("a", "ended")];
    await die("bc");
    const second = await claim("b", "r");
    await lose();
    const reclaim = (id: string, { roomLease }: typeof first) =>
      ask(id, "reclaimRoom", { ...roomLease, ...EMPTY });
    await heartbeat("a");
    await heartbeat("b");
    expect([await reclaim("a", first), await reclaim("b", second)]).toEqual([true, true]);
    expect([(await heartbeat("a")).hadExpired, await reclaim("a", first)]).toEqual([true, false]);
    await die("b");
    await claim("b", "ended");
    await ask("b", "releaseRoom", { name: "ended" });
    await heartbeat("a");
    expect(await reclaim("a", ended)).toBe(false);
  });

  it("keeps a handoff through the death of an owner that has not read it", async () => {
    const { ask, claim, die } = await cluster();
    await ask("a", "createRoom", { name: "r", plan: PLAN, taken: 0, handoff: "saved", seconds: 1 });
    await claim("a", "r");
    await ask("a", "updateRoom", { name: "r", ...EMPTY, keepsHandoff: true });
    await die("bc");
    expect((await claim("b", "r")).roomLease.handoff).toBe("saved");
    await ask("b", "updateRoom", { name: "r", ...EMPTY });
    await die("c");
    expect((await claim("c", "r")).roomLease.handoff).toBeUndefined();
  });

  it("takes a handoff again after a loss of data, and says whether a later owner got it", async () => {
    const { ask, claim, die, lose, pass } = await cluster();
    const [first, second] = [await claim("a", "first"), await claim("a", "second")];
    const store = ({ roomLease }: typeof first, handoff?: string) =>
      ask("a", "storeHandoff", { ...roomLease, handoff });
    expect([await store(first, "1"), await store(second, "2"), await store(first)]).toEqual(
      Array(3).fill("stored"),
    );
    await lose();
    await pass(0);
    expect([await store(first), await store(first, "1")]).toEqual(["missing", "stored"]);
    await die("abc");
    const leases = [await claim("b", "first", { plan: undefined }), await claim("b", "second")];
    expect(leases.map(({ roomLease }) => roomLease.handoff)).toEqual(["1", undefined]);
    expect([await store(first), await store(first, "1"), await store(second, "2")]).toEqual([
      "taken",
      "taken",
      "superseded",
    ]);
  });

  it("lets a returning process reclaim a session, unless its UID has had a later one, even one that has ended", async () => {
    const { ask, heartbeat, signIn, die } = await cluster();
    const sessions = [];
    for (const uid of [1, 2, 3, 4, 5]) sessions.push(await signIn("a", uid));
    await die("bc");
    expect((await signIn("b", 2)).epoch).toBeGreaterThan(sessions[1].epoch);
    for (const uid of [3, 4]) await signIn("b", uid);
    await ask("b", "releaseUser", { uid: 3 });
    await ask("b", "releaseUser", { uid: 4, wasUnused: true });
    await signIn("c", 5);
    await die("b");
    await heartbeat("a");
    const answers = [];
    for (const session of sessions) answers.push(await ask("a", "reclaimUser", session));
    expect(answers).toEqual([true, false, false, true, false]);
  });

  it("gives no known UID a session for a lease after a loss of data, and lets no earlier session keep one", async () => {
    const { ask, heartbeat, claimUser, signIn, die, lose, pass } = await cluster();
    const earlier = await signIn("a", 1);
    await die("bc");
    const later = await signIn("b", 1);
    await lose();
    await pass(0);
    const guest = await ask("c", "claimUser", { uid: 2, sessionId: "c.2", evicts: "", isNew: true });
    expect([await claimUser("c", 1), guest.status]).toEqual(["wait", "granted"]);
    expect([await ask("a", "reclaimUser", earlier), await ask("b", "reclaimUser", later)]).toEqual([
      true,
      true,
    ]);
    expect([(await heartbeat("a")).hadExpired, await ask("a", "reclaimUser", earlier)]).toEqual([
      true,
      false,
    ]);
  });

  it("lists public rooms, the open ones first", async () => {
    const { ask, claim, list } = await cluster();
    for (const name of ["full", "locked", "open"]) await claim("a", name);
    await claim("a", "private", { plan: { ...PLAN, isPrivate: true } });
    await claim("a", "other", { plan: { ...PLAN, kind: "duel2" } });
    await ask("a", "updateRoom", { name: "full", ...EMPTY, taken: 2 });
    await ask("a", "updateRoom", { name: "locked", ...EMPTY, isLocked: true });
    expect(await list()).toEqual(["open", "full", "locked"]);
    expect(await ask("c", "listRooms", { kind: "duel", most: 1 })).toEqual([
      { name: "open", ...PLAN, ...EMPTY },
    ]);
    expect(await ask("c", "listRooms", { kind: "none", most: 1 })).toEqual([]);
  });

  it("gives an account to one process, and tells that one of a second sign-in", async () => {
    const { ask, heartbeat, claimUser } = await cluster();
    const claim = (id: string, evicts: string) => claimUser(id, 5, evicts);
    const answers = [
      await claim("a", "*"),
      await claim("b", "c.9"),
      await claim("b", "a.1"),
      await claim("b", "*"),
    ];
    expect(answers).toEqual(["granted", "taken", "evicting", "evicting"]);
    expect((await heartbeat("a")).evictions).toEqual([{ uid: 5, sessionId: "a.1" }]);
    await ask("b", "releaseUser", { uid: 5 });
    expect(await claim("b", "")).toBe("taken");
    await ask("a", "releaseUser", { uid: 5 });
    expect([await claim("b", "a.1"), await claim("c", "a.1")]).toEqual(["granted", "evicting"]);
  });
});

describe.skipIf(!programs.redis)("Redis", () => {
  it("answers any requests as memory does, and keeps nothing of dead processes", async () => {
    const rig = await inRedis();
    const small = fc.nat(3);
    const step = fc.tuple(fc.nat(9), fc.constantFrom("a", "b", "c"), small, small);
    const property = fc.asyncProperty(fc.array(step, { minLength: 30, maxLength: 50 }), async (steps) => {
      await rig.lose();
      const runs = [];
      for (const { ask, claim, match, pass, list } of [await clusterOn(inMemory()), await clusterOn(rig)]) {
        const answers = [];
        for (const [index, [which, id, first, second]] of steps.entries()) {
          const name = `duel~${first}`;
          const asks = [
            () => claim(id, name),
            () => match(id, first, { name: `new${index}` }),
            () => match(id, first + 4, { name: `new${index}` }),
            () =>
              ask(id, "updateRoom", { name, uid: second, players: second, taken: second, isLocked: false }),
            async () => {
              const roomLease = second === 0 ? (await claim(id, name))?.roomLease : undefined;
              return roomLease
                ? ask(id, "storeHandoff", { ...roomLease, handoff: "kept" })
                : ask(id, "releaseRoom", { name });
            },
            () =>
              ask(id, "claimUser", {
                uid: first,
                sessionId: `${id}.${second}`,
                evicts: second === 0 ? "" : "*",
              }),
            () => ask(id, "releaseUser", { uid: first }),
            () => pass(LEASE / 3, "bc"),
            async () => (await list()).toSorted(),
            async () =>
              Object.values<unknown[]>(await ask("b", "listOwned"))
                .flat()
                .map(String)
                .toSorted(),
          ];
          answers.push(await asks[which]());
        }
        runs.push(answers);
        for (const seconds of [LEASE / 2, LEASE / 2, 1, 1, UNOWNED_MS / 1000, 1]) await pass(seconds, "d");
      }
      expect(runs[1]).toEqual(runs[0]);
      expect((await redis.send("KEYS", "tidewire:*")).toSorted()).toEqual(
        ["leases", "meta", "processes"].map((key) => `tidewire:${key}`),
      );
    });
    await fc.assert(property, { seed: 3, numRuns: 25 });
  });

  it.each([-7200, -61, -1, 50, 61, 7200])(
    "keeps every lease as it was when its clock steps by %d s",
    async (step) => {
      const { ask, claim, match, heartbeat, pass, die } = await clusterOn(await inRedis());
      await claim("c", "orphan");
      await pass(LEASE / 2, "ab");
      const { roomLease } = await claim("a", "r", { plan: { ...PLAN, capacity: 1 } });
      await ask("c", "releaseLease");
      await match("b", 1);
      await pass(step, "b");
      expect([await claim("b", "r"), (await heartbeat("a")).hadExpired]).toEqual([AT_A, false]);
      expect((await claim("b", "orphan", { plan: undefined })).roomLease.epoch).toBeGreaterThan(
        roomLease.epoch,
      );
      await ask("b", "releaseRoom", { name: "orphan" });
      await die("ab");
      expect(await match("b", 2)).toEqual(AT_A);
      await die("b");
      expect((await claim("b", "r")).status).toBe("granted");
    },
  );

  it("keeps epochs rising when it loses its data and its clock goes back", async () => {
    const { ask, claim, heartbeat, pass, die, lose } = await clusterOn(await inRedis());
    const { roomLease } = await claim("a", "r");
    const { epoch } = await heartbeat("a");
    await lose();
    await pass(-7200, "");
    await ask("a", "heartbeat", { address: { url: "ws://a" }, takesRooms: true, secret: "s", epoch });
    await die("a");
    expect((await claim("a", "r")).roomLease.epoch).toBeGreaterThan(roomLease.epoch);
  });

  it("goes on at maxmemory, frees what has expired, and refuses only created rooms", async () => {
    const { ask, claim, heartbeat, pass } = await clusterOn(await inRedis());
    const create = (name: string) =>
      ask("a", "createRoom", { name, plan: PLAN, taken: 0, handoff: "x".repeat(1e4), seconds: 5 });
    const used = Number(/used_memory:(\d+)/.exec(String(await redis.send("INFO", "memory")))![1]);
    for (let count = 0; count < 300; count++) await create(`room ${count}`);
    await redis.send("CONFIG", "SET", "maxmemory", String(used + 2e6));
    onTestFinished(async () => void (await redis.send("CONFIG", "SET", "maxmemory", "0")));
    await expect(redis.send("SET", "any", "1")).rejects.toThrow(/OOM/);
    expect([(await heartbeat("a")).isFull, await create("refused"), (await claim("a", "r")).status]).toEqual([
      true,
      false,
      "granted",
    ]);
    await pass(6);
    expect((await heartbeat("a")).isFull).toBe(false);
  });

  it.skipIf(!hasIpv6)("is reached at an IPv6 address", async () => {
    const own = await startRedis("--bind", "::1");
    onTestFinished(() => own.stop());
    const store = await RedisStore.connect(`redis://[::1]:${own.port}`, LEASE, () => undefined);
    onTestFinished(() => store.close());
    const request = { address: { url: "" }, takesRooms: true, secret: "s", epoch: 0 };
    const answer = new Promise((resolve) =>
      store.execute("heartbeat", { id: "a", term: 1 }, request, resolve),
    );
    expect(await answer).toMatchObject({ secret: "s" });
  });

  it("is refused at the start with its cause, and without its password", async () => {
    const connect = (url: string) =>
      RedisStore.connect(url, LEASE, () => undefined).catch((error) => error.message);
    expect(await connect(redis.url.replace("//", "//me:hunter2@"))).toMatch(
      /^Cannot use Redis at 127[\d.:]+ WRONGPASS(?!.*hunter2)/,
    );
    await redis.send("ACL", "SETUSER", "few", "on", ">x", "~tidewire:*", "+@all", "-@dangerous");
    expect(await connect(redis.url.replace("//", "//few:x@"))).toMatch(/must be a primary.*INFO/);
    await redis.send("ACL", "SETUSER", "few", "+info");
    (await RedisStore.connect(redis.url.replace("//", "//few:x@"), LEASE, () => undefined)).close();
    expect(await connect("localhost:6379")).toMatch(/looks like redis:/);
  });
});
