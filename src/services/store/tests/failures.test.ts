import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import Sqlite from "libsql";
import pg from "pg";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { programs } from "../../../../test/support/programs.js";
import { GRACE_MS } from "../store.js";
import { luaProcess, newSqlite, openStore, PROFILES, runSql, usePostgres } from "./rig.js";

const add = (key: number, options = "nil") =>
  `print(Profiles:Update(${key}, function(own) own.gold = own.gold + 1 return 0, own.gold end, ${options}))`;
const notSaved = (reason: string) => [
  expect.stringMatching(new RegExp(`^test:1: the store has failed, and nothing was saved: .*${reason}`)),
];

const TIMEOUT = 0.6;

async function timed<Result>(promise: Promise<Result>): Promise<Result> {
  const startedAt = performance.now();
  const result = await promise;
  expect(performance.now() - startedAt).toBeLessThan(TIMEOUT * 1000 + GRACE_MS + 2000);
  return result;
}

/** A process with a short timeout, which has made one update. A busy machine may need several tries for the first. */
async function warmProcess(location: string) {
  await (await luaProcess(location)).run(add(1));
  const started = await vi.waitFor(() => luaProcess(location, PROFILES, { timeout: TIMEOUT }), 20_000);
  expect(await started.run(add(1))).toEqual(["0\t102"]);
  return started;
}

describe("SQLite", () => {
  it("fails a write while another program has the lock, goes on reading, and recovers", async () => {
    const location = newSqlite();
    const { run } = await warmProcess(location);
    const other = new Sqlite(location);
    other.exec("BEGIN IMMEDIATE");
    expect(
      await timed(run(`Async(function() Wait(0.05) print(Profiles:Get(1).gold) end) ${add(1)}`)),
    ).toEqual(["102", ...notSaved("database is locked")]);
    const waiting = run(add(1));
    setTimeout(() => other.exec("ROLLBACK"), 50);
    expect(await waiting).toEqual(["0\t103"]);
  });

  it("fails a write to a full disk, with those that built on it, and recovers", async () => {
    const { run, store } = await warmProcess(newSqlite());
    await store.read((sql) => sql.query("PRAGMA max_page_count = 1"));
    const grow = 'Profiles:Update(1, function(own) own.gold, own.blob = 0, ("a"):rep(100000) end)';
    expect(await run(`Async(pcall, function() ${grow} end) ${add(1)}`)).toEqual(notSaved("disk is full"));
    await store.read((sql) => sql.query("PRAGMA max_page_count = 100000"));
    expect(await run(add(1))).toEqual(["0\t103"]);
  });
});

type Fault = "answer lost" | "request lost" | "request late" | "silence";

/** Stands between a process and the test's PostgreSQL, and spoils the next commit. */
async function startRelay(url: string) {
  const target = new URL(url);
  const port = Number(target.port);
  const sockets = new Set<Socket>();
  const relay = { url, fault: undefined as Fault | undefined, isSilent: false, deliverLate: async () => {} };
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect(port, "127.0.0.1").setNoDelay();
    let fault: Fault | undefined;
    for (const socket of [near, far]) sockets.add(socket.on("error", () => undefined));
    near.on("close", () => fault !== "request late" && far.end());
    far.on("close", () => near.end());
    far.on("data", (bytes) =>
      fault === "answer lost" ? near.destroy() : relay.isSilent || near.write(bytes),
    );
    near.on("data", (bytes) => {
      if (relay.isSilent) return;
      if (bytes.includes("tidewire_commit")) [fault, relay.fault] = [relay.fault, undefined];
      relay.isSilent = fault === "silence";
      if (fault === "request late")
        relay.deliverLate = async () => void (await once(far.end(bytes), "close"));
      if (fault === "request lost" || fault === "request late") near.destroy();
      else far.write(bytes);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => (server.close(), sockets.forEach((socket) => socket.destroy())));
  target.port = `${(server.address() as AddressInfo).port}`;
  return Object.assign(relay, { url: target.href });
}

describe.skipIf(!programs.postgres)("PostgreSQL", () => {
  const postgres = usePostgres(
    "fsync=off",
    "synchronous_commit=off",
    "default_transaction_isolation=serializable",
  );

  it("commits to the disk even if the server's default is not to", async () => {
    expect(await runSql(await postgres.create(), "SHOW synchronous_commit")).toEqual([
      { synchronous_commit: "on" },
    ]);
  });

  it("undoes a transaction whose function throws, and keeps its connection", async () => {
    const store = openStore(await postgres.create());
    const state = "SELECT pg_backend_pid(), count(*) FROM tidewire_accounts";
    const before = await store.read((sql) => sql.query(state));
    const refused = store.write(async (sql) => {
      await sql.query("INSERT INTO tidewire_accounts VALUES (1, 1)");
      throw new Error("refused");
    });
    await expect(refused).rejects.toThrow(/^refused$/);
    expect(await store.read((sql) => sql.query(state))).toEqual(before);
  });

  it.each<Fault>(["answer lost", "request lost", "request late"])(
    "commits exactly once after: %s",
    async (fault) => {
      const relay = await startRelay(await postgres.create());
      const { run } = await luaProcess(relay.url);
      await run(add(1));
      relay.fault = fault;
      expect(await run(add(1))).toEqual(["0\t102"]);
      expect(relay.fault).toBeUndefined();
      await relay.deliverLate();
      expect(await run("print(Profiles:Get(1).gold)")).toEqual(["102"]);
    },
  );

  it("never commits a batch that it has reported as not saved, however late that arrives", async () => {
    const relay = await startRelay(await postgres.create());
    const { run, store } = await luaProcess(relay.url);
    await run(add(1));
    const database = await store.open();
    const [{ version }] = await database.query<{ version: number }>(
      "SELECT version FROM tidewire_documents WHERE key = '1'",
    );
    const next = {
      version: 5,
      json: "{}",
      migration: 0,
      isIntegerKey: true,
      expiresAt: undefined,
      sortKey: undefined,
    };
    const changes = [{ address: { collection: "profiles", key: "1", id: "" }, expected: version, next }];
    relay.fault = "request late";
    await expect(database.commit([{ changes, startedAt: 0, claimMs: 0 }])).rejects.toMatchObject({
      kind: "transient",
    });
    await relay.deliverLate();
    expect(await run("print(Profiles:Get(1).gold)")).toEqual(["101"]);
  });

  it("says so if it cannot learn an outcome, and a retry with the Once key is then safe", async () => {
    const relay = await startRelay(await postgres.create());
    const { run } = await warmProcess(relay.url);
    relay.fault = "silence";
    expect(await timed(run(add(1, '{ Once = "a" }')))).toEqual([
      expect.stringContaining("may or may not have been saved"),
    ]);
    expect(await timed(run("Profiles:Get(1)"))).toEqual([
      expect.stringMatching(/^test:1: the store has failed: /),
    ]);
    relay.isSilent = false;
    await vi.waitFor(async () => expect(await run(add(1, '{ Once = "a" }'))).toEqual(["0\t103"]), 20_000);
    expect(await run("print(Profiles:Get(1).gold)")).toEqual(["103"]);
  });

  it("fails only the transactions of a row that an operator has locked", async () => {
    const location = await postgres.create();
    const { run } = await warmProcess(location);
    const operator = await new pg.Client(location).connect();
    await operator.query("BEGIN; SELECT * FROM tidewire_documents WHERE key = '1' FOR UPDATE");
    expect(await timed(run(`Async(function() ${add(2)} end) ${add(1)}`))).toEqual([
      "0\t101",
      ...notSaved("locked"),
    ]);
    await operator.end();
    expect(await run(add(1))).toEqual(["0\t103"]);
  });

  it("fails while the server is down, and uses it again when it is back", async () => {
    const location = await postgres.create();
    const { run } = await warmProcess(location);
    await postgres.server.crash();
    expect(await timed(run(add(1)))).toEqual(notSaved("ECONNREFUSED"));
    expect(await timed(run(add(2)))).toEqual(notSaved("ECONNREFUSED"));
    await postgres.server.restart();
    await vi.waitFor(async () => expect(await run("print(Profiles:Get(1).gold)")).toEqual(["102"]), 20_000);
    expect(await run(add(1))).toEqual(["0\t103"]);
  });
});
