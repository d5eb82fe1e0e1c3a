import { expect, it, onTestFinished, vi } from "vitest";
import { writeFiles } from "../../../../test/support/games.js";
import { gameWith, join, joinOtherWorker, LONG, SERVER, serveWorkers } from "./rig.js";

const TOKEN = "a-token-for-the-tests";

const BANK = `DS.Rooms:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, _, reply)
  reply(0, MessageEnum.E_ANSWER, { n = Pid() })
end)
DS.Http:RegisterRoute("GET", "/bank", {}, function() return 200, tostring(Pid()) end)`;

const MAIN = `${SERVER}
  function Commands.bank() return tostring(select(2, DS.Rooms:Request("bank", MessageEnum.E_ASK, {})).n) end
  function Commands.chat() for n = 1, 100 do DS.Topics:Publish("chat", n) end end
  function Commands.create(uid) DS.Players:Move(uid, (DS:CreateRoom("duel", {}, { Public = true }))) end
  function Commands.queue(uid)
    DS.Matchmaker:Add("match", { Players = { uid } }, function(room) DS.Players:Move(uid, room) end)
  end
  DS.Topics:Subscribe("chat", {}, function(_, n) DS.Network:BroadcastMessage(MessageEnum.E_NEWS, { n = n }) end)
  function OnStop()
    if DS.Room:find("^far") and Commands.bank() ~= tostring(Pid()) then Wait(0.5) end
    print(("%s has reached the bank: %s"):format(DS.Room, DS.Rooms:Request("bank", MessageEnum.E_ASK, {})))
  end`;

it("has topics, services, routes, the matchmaker and the admin console across its workers", async () => {
  vi.stubEnv("TIDEWIRE_ADMIN_TOKEN", TOKEN);
  onTestFinished(() => void vi.unstubAllEnvs());
  const rooms = {
    bank: { entry: "bank", service: true },
    duel: { entry: "duel" },
    match: { entry: "duel", matchmaker: { teams: 2, teamSize: 1 } },
  };
  const folder = gameWith({
    "tidewire.json": JSON.stringify({ rooms }),
    "server/main.lua": MAIN,
    "server/bank.lua": BANK,
    "server/duel.lua": SERVER,
  });
  const server = await serveWorkers(folder, "--admin-port", "0");
  const [, adminUrl] = await server.waitFor(/admin console is at (\S+)/);
  async function admin(name: string, input = {}) {
    const headers = { Authorization: `Bearer ${TOKEN}`, Connection: "close" };
    return (
      await fetch(`${adminUrl}api/${name}`, { method: "POST", headers, body: JSON.stringify(input) })
    ).json();
  }
  const main = join(server.url);
  const bank = Number((await main.ask("bank")).text);
  const other = await joinOtherWorker(server.url, bank);
  expect([await main.pid(), (await other.ask("bank")).text]).toEqual([bank, `${bank}`]);

  const heard: number[] = [];
  other.on("E_NEWS", ({ n }) => heard.push(n));
  await main.ask("chat");
  await expect.poll(() => heard, LONG).toEqual(Array.from({ length: 100 }, (_, n) => n + 1));

  // Two connections in a row go to different workers.
  const route = () => fetch(`${server.url.replace(/^ws/, "http")}/bank`).then((response) => response.text());
  expect(await Promise.all([route(), route()])).toEqual([`${bank}`, `${bank}`]);

  const rivals = ["main", other.room].map((room) => join(server.url, { room }));
  for (const rival of rivals) rival.send("E_ASK", { text: "queue" });
  await expect.poll(() => rivals.map(({ room }) => room).join(" "), LONG).toMatch(/^(match\S+) \1$/);

  // The rooms that one worker's script creates go to both.
  const pids = new Set<number>();
  await vi.waitFor(async () => {
    const player = join(server.url);
    player.send("E_ASK", { text: "create" });
    await expect.poll(() => player.room, LONG).toMatch(/^duel/);
    expect(pids.add(await player.pid()).size).toBe(2);
  }, LONG);

  // A process that is slow to answer is left out of a read.
  await expect.poll(async () => (await admin("overview")).processes.length, LONG).toBe(2);
  writeFiles(folder, { "server/main.lua": MAIN.replace('"one"', '"two"') });
  expect((await admin("reload")).processes).toContainEqual(expect.objectContaining({ status: "reloaded" }));
  expect([(await main.ask("version")).text, (await other.ask("version")).text]).toEqual(["two", "two"]);
  expect(await admin("kick", { uid: main.uid, reason: "rude" })).toEqual({ wasOnline: true });

  process.kill(bank, "SIGKILL");
  await server.waitFor(/A new worker has started/);
  const successor = Number((await other.ask("bank")).text);
  expect(successor).not.toBe(bank);

  // A service outlasts the rooms of every worker, and not only those of its own.
  const far = await joinOtherWorker(server.url, successor, "far");
  server.child.kill("SIGTERM");
  expect(await server.exited).toBe(0);
  expect(server.stdout).toContain(`${far.room} has reached the bank: 0`);
});
