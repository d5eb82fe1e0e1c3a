import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { get } from "node:https";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { certificate } from "../../../../test/support/certificate.js";
import { printedBy, serveGame, tidewire, writeFiles } from "../../../../test/support/games.js";
import { programs } from "../../../../test/support/programs.js";
import { ANN, newDevice, outcomeOf } from "../../../services/accounts/tests/rig.js";
import { describeDatabases, usePostgres } from "../../../services/store/tests/rig.js";
import { REQUESTS } from "../../../tools/inspector/requests.js";
import * as routes from "../routes/index.js";
import { gameWith, MAIN, POLLING, start, TOKEN } from "./rig.js";

it("answers no call without the token, and has none of the inspector's", async () => {
  const { server, logs } = await start(gameWith());
  const post = async (name: string, Authorization: string, body = "{}") =>
    (await fetch(`${server.adminUrl}api/${name}`, { method: "POST", headers: { Authorization }, body }))
      .status;
  for (const name of [...Object.keys(routes), "none"])
    expect([await post(name, ""), await post(name, `Bearer ${TOKEN}x`)]).toEqual([401, 401]);
  expect(logs.filter((line) => line.includes("wrong token"))).toHaveLength(1);
  for (const name of [...Object.keys(REQUESTS), "constructor"])
    expect(await post(name, `Bearer ${TOKEN}`)).toBe(404);
  for (const body of ["{", "[]", '{ "uid": "7" }', '{ "uid": 7, "second": 5 }', '{ "uid": 7, "seconds": 0 }'])
    expect(await post("ban", `Bearer ${TOKEN}`, body)).toBe(400);
  expect(await post("overview", `Bearer ${TOKEN}`, "")).toBe(200);
  expect((await fetch(`${server.url.replace("ws", "http")}/api/overview`)).status).toBe(404);
});

it("opens no admin port without a long token, and takes that from the environment", async () => {
  const game = gameWith();
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("TIDEWIRE_ADMIN_TOKEN", "short");
  const refused = tidewire("serve", game, "--port", "0", "--admin-port", "0");
  vi.stubEnv("TIDEWIRE_ADMIN_TOKEN", `${TOKEN}\n`);
  const server = await serveGame(game, "--admin-port", "0");
  expect([await refused.exited, refused.stderr]).toEqual([
    1,
    expect.stringContaining("TIDEWIRE_ADMIN_TOKEN"),
  ]);
  const [, url] = await server.waitFor(/admin console is at (http:..127.0.0.1:\S+)/);
  const response = await fetch(`${url}api/about`, {
    method: "POST",
    headers: { Authorization: `Bearer ${TOKEN}` },
  });
  expect(await response.json()).toMatchObject({ isDev: false });
});

it("runs the game's commands, checks their arguments, and follows a reload", async () => {
  const game = gameWith();
  const { call, join: play, logs } = await start(game);
  const { uid } = await play({ room: "a" });
  const grant = (args: Record<string, string | number>) =>
    call("runCommand", { name: "grant", arguments: args });
  expect(await grant({ uid, gold: 50 })).toEqual({ room: "a", text: "Zoë made it 150" });
  expect(await grant({ uid: 5, gold: 1 })).toEqual({ room: "main", text: "Zoë made it 101" });
  await expect(grant({ uid, gold: 5000 })).rejects.toThrow("400 that is too much");
  await expect(grant({ uid, gold: "5" })).rejects.toThrow("grant needs gold, of the type integer");
  await expect(grant({ uid, golds: 5 })).rejects.toThrow(/no parameter golds.*did you mean/);
  await expect(grant({ uid, gold: 0 })).rejects.toThrow(/400 server.main.lua:6: attempt to divide by zero/);
  expect(logs).toContainEqual(expect.stringMatching(/^\[a\] server.main.lua:6.*traceback/s));
  await expect(call("runCommand", { name: 5 })).rejects.toThrow(
    /"name": .*expected string, received number$/,
  );
  await expect(call("runCommand", { name: "gramt" })).rejects.toThrow(/did you mean "grant"/);

  const edited = MAIN.replace("made it", "set it to").replace("Gives a player gold.", "Adds gold.");
  writeFiles(game, {
    "server/main.lua": `${edited}\nDS.Admin:RegisterCommand("ping", {}, nil, function() end)`,
  });
  expect((await call("reload", {})).processes).toMatchObject([{ status: "reloaded" }]);
  expect((await call("commands", {})).commands).toMatchObject([
    { description: "Adds gold.", rooms: ["main", "a"] },
    { name: "ping" },
  ]);
  expect((await grant({ uid, gold: 1 })).text).toBe("Zoë set it to 151");
  writeFiles(game, { "server/main.lua": edited });
  await call("reload", {});
  expect((await call("commands", {})).commands).toHaveLength(1);
});

it("has commands, bans and announcements in a TypeScript room", async () => {
  const heard: string[] = [];
  const { call, join: play } = await start(gameWith(), {
    room(room) {
      room.admin.registerCommand("out", { parameters: [{ name: "uid", type: "uid" }] }, async ({ uid }) => {
        await room.banPlayer(uid as number, { reason: "typed" });
        return "done";
      });
      return { onAnnouncement: (text) => heard.push(text) };
    },
  });
  const client = await play();
  expect([await call("announce", { text: "hello" }), heard]).toMatchObject([
    { rooms: 1, players: 1 },
    ["hello"],
  ]);
  expect((await call("runCommand", { name: "out", arguments: { uid: client.uid } })).text).toBe("done");
  expect(await client.closed).toBe("this player is banned: typed");
});

it("lets those who have a seat, and the listed players, in during maintenance", async () => {
  const { call, join: play } = await start(gameWith());
  const [inMatch, tester] = [{ credentials: newDevice() }, { credentials: newDevice() }];
  const [first, { uid }] = [
    await play({ ...inMatch, room: "match" }),
    await play({ ...tester, room: "match" }),
  ];
  await first.request("E_ASK", { text: "lock" });
  await call("startMaintenance", { message: "back at 5", allowed: [uid] });
  const closed = expect.stringContaining("the game is closed for maintenance: back at 5");
  for (const room of ["", "main", "match", "new"]) expect((await play({ room })).outcome).toEqual(closed);
  expect((await call("rooms", {})).rooms.map(({ name }) => name)).toEqual(["match", "main"]);
  await first.close();
  expect((await play({ ...inMatch, room: "main" })).outcome).toEqual(closed);
  expect((await play({ ...inMatch, room: "match" })).outcome).toBe("ok");
  expect((await play({ ...tester, room: "new" })).outcome).toBe("ok");
  await call("endMaintenance", {});
  expect((await play()).outcome).toBe("ok");
});

it("counts the store's transactions in the metrics", async () => {
  const { call, server } = await start(gameWith(), { metricsPort: 0 });
  await call("runCommand", { name: "grant", arguments: { uid: 1, gold: 1 } });
  expect((await (await fetch(server.metricsUrl!)).text()).split("\n")).toEqual(
    expect.arrayContaining([
      'tidewire_store_transactions_total{outcome="committed"} 1',
      'tidewire_store_transactions_total{outcome="failed"} 0',
      "tidewire_store_transaction_seconds_count 1",
      "tidewire_store_running_transactions 0",
    ]),
  );
});

it("counts a topic's values in the metrics", async () => {
  const main = `function OnStart() DS.Topics:Subscribe("news", {}, type) DS.Topics:Publish("news", 1) DS.Topics:Publish("other", 2) end`;
  const { server } = await start(gameWith({ "server/main.lua": main }), { metricsPort: 0 });
  await expect
    .poll(async () => (await (await fetch(server.metricsUrl!)).text()).match(/^tidewire_topic_.*/gm), POLLING)
    .toEqual([
      "tidewire_topic_published_total 2",
      "tidewire_topic_delivered_total 1",
      "tidewire_topic_missed_total 0",
      "tidewire_topic_subscriptions 1",
    ]);
});

it.skipIf(!programs.openssl)("speaks TLS off loopback if the server has a certificate", async () => {
  const [cert, key] = certificate().map((path) => readFileSync(path, "utf8"));
  const { server } = await start(gameWith(), { tls: { cert, key }, adminHost: "0.0.0.0" });
  const request = get(server.adminUrl!.replace("0.0.0.0", "127.0.0.1"), { ca: cert, agent: false });
  const [response] = (await once(request, "response")) as IncomingMessage[];
  expect(response.resume().statusCode).toBe(200);
});

describe.skipIf(!programs.postgres)("while the database is down", () => {
  const postgres = usePostgres("fsync=off");

  it("keeps bans in force, and lets an operator see and kick a player", async () => {
    const game = gameWith({ "tidewire.json": '{ "storeTimeout": 1 }', "server/main.lua": "" });
    const options = {
      store: await postgres.create(),
      authenticate: ({ token = "" }) => ({ uid: Number(token) }),
    };
    const { call, join: play, logs } = await vi.waitFor(() => start(game, options), POLLING);
    await vi.waitFor(() => call("ban", { uid: 1 }), POLLING);
    await expect.poll(async () => (await call("player", { uid: 1 })).ban, POLLING).not.toBeNull();
    await postgres.server.crash();
    expect((await play({ token: "1" })).outcome).toContain("banned");
    const client = await play({ token: "2" });
    const [player, ban] = await Promise.all([call("player", { uid: 2 }), outcomeOf(call("ban", { uid: 3 }))]);
    expect(player).toMatchObject({ online: { room: "main" }, storeProblem: expect.any(String) });
    expect(ban).toContain("503 The store has failed, and ");
    expect(await call("players", { search: "2" })).toMatchObject({
      count: 1,
      storeProblem: expect.any(String),
    });
    expect([await call("kick", { uid: 2 }), await client.closed]).toEqual([{ wasOnline: true }, "kicked"]);
    expect(logs).toContainEqual(expect.stringMatching(/^The audit log has no entry for the act kick /));
    expect(logs).toContain("The act ban by the operator Zoë has failed");
  });
});

describeDatabases((create) => {
  it("edits a document under its version and its shape, and keeps each act in the audit log", async () => {
    const { call, join: play } = await start(gameWith(), { store: await create() });
    const client = await play();
    const { uid } = client;
    await call("runCommand", { name: "grant", arguments: { uid, gold: 1 } });
    const [{ collection, key, version }] = (await call("player", { uid })).documents;
    const edit = (value: Record<string, unknown>) =>
      call("editDocument", { collection, key, version, value });
    await expect(edit({ gold: "much" })).rejects.toThrow(/400 .*gold/);
    await expect(edit({ items: [{ nmae: "a" }] })).rejects.toThrow(/Profile.items has no field nmae/);
    const outcomes = await Promise.all([7, 7].map((gold) => outcomeOf(edit({ gold }))));
    expect(outcomes.sort()).toEqual([expect.stringContaining("has changed since it was read"), "ok"]);
    expect(await client.request("E_ASK", { text: "gold" })).toMatchObject({ message: { n: 7 } });

    await Promise.all(Array.from({ length: 6 }, (_, at) => call("ban", { uid: at + 1 })));
    expect((await call("audit", {})).entries.map(({ number }) => number)).toEqual([
      11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1,
    ]);
    const { entries } = await call("audit", { uid });
    expect(entries.filter(({ problem }) => problem === null)).toMatchObject([
      {
        operator: "Zoë",
        address: "127.0.0.1",
        action: "editDocument",
        details: { before: { gold: 101 }, value: { gold: 7 } },
      },
      { action: "runCommand", details: { name: "grant", room: "main" } },
    ]);
  });

  it("ends the session of a player whom `store erase` erases, and saves nothing of it", async () => {
    const [game, store] = [gameWith(), await create()];
    const { call, join: play, server } = await start(game, { store });
    const client = await play();
    const { uid } = client;
    await call("runCommand", { name: "grant", arguments: { uid, gold: 1 } });
    await printedBy(tidewire("store", "erase", game, "--store", store, "--player", `${uid}`, "--yes"));
    expect(await client.closed).toBe("this player's data has been erased");
    await server.close();
    const later = await start(game, { store });
    expect(await later.call("player", { uid })).toMatchObject({ account: null, documents: [] });
    expect((await later.call("audit", {})).entries).toEqual([
      expect.objectContaining({ uid: null, details: {} }),
    ]);
  });

  it("ends another device's session when a password changes, is reset or is revoked", async () => {
    const [game, store] = [gameWith(), await create()];
    const [here, there] = [await start(game, { store }), await start(game, { store })];
    const owner = await here.join();
    const { uid } = owner;
    await owner.linkAccount(ANN);
    const thief = await there.join();
    await thief.signIn({ ...ANN, create: false });
    await owner.linkAccount({ ...ANN, oldPassword: ANN.password, password: "second secret" });
    expect(await thief.closed).toBe("this device has been signed out");
    await owner.linkAccount({ ...ANN, oldPassword: "second secret", password: "third secret" });
    expect(await owner.request("E_ASK", { text: "gold" })).toMatchObject({ message: { n: 100 } });

    const { name, password } = await here.call("resetPassword", { uid });
    expect(await owner.closed).toBe("this device has been signed out");
    const credentials = newDevice();
    const phone = await here.join({ credentials });
    await expect(phone.signIn({ name, password: "third secret" })).rejects.toThrow("the password is wrong");
    await phone.signIn({ name, password });
    expect((await here.call("players", { search: "aN" })).online).toMatchObject([{ uid, name: "Ann" }]);
    await here.call("revoke", { uid });
    expect(await phone.closed).toBe("this device has been signed out");
    expect((await here.join({ credentials })).outcome).toContain("signed out");
    expect((await here.call("players", { search: "aN" })).accounts).toEqual([{ uid, name: "Ann" }]);
    expect(JSON.stringify([await here.call("audit", {}), here.logs])).not.toContain(password);
    await expect(here.call("revoke", { uid: 5 })).rejects.toThrow("400 no account has the UID 5");
  });

  it("opens version 1 of the bans and the audit log", async () => {
    const [game, store] = [gameWith(), await create()];
    const [fixture, out] = [join(import.meta.dirname, "fixtures/export-1.jsonl"), join(game, "out.jsonl")];
    await printedBy(tidewire("store", "import", fixture, game, "--store", store));
    const { call } = await start(game, { store });
    expect((await call("player", { uid: 7 })).ban).toMatchObject({ reason: "cheating", expiresAt: null });
    await printedBy(tidewire("store", "export", game, "--store", store, "--out", out));
    const rowsOf = (path: string) => readFileSync(path, "utf8").trim().split(/\r?\n/).slice(1);
    expect(rowsOf(out)).toEqual(rowsOf(fixture));
  });
});
