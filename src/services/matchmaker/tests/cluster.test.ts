import { describe, expect, it } from "vitest";
import { programs } from "../../../../test/support/programs.js";
import { startWorld } from "../../../server/cluster/tests/across-rig.js";
import { LEASE, virtualCluster } from "../../../server/cluster/tests/rig.js";
import type { GameRoom, MatchResult } from "../../../server/index.js";
import { Matchmaker } from "../matchmaker.js";
import { updateOf } from "../messages.js";

/** Three processes, each with a lobby of players. */
async function startCluster(matchmaker: object, playersInEach: number, seed = 1) {
  const rooms = new Map<string, GameRoom>();
  const cluster = virtualCluster(
    { "tidewire.json": JSON.stringify({ rooms: { duel: { matchmaker } } }) },
    { seed, room: (room) => void rooms.set(room.name, room) },
  );
  const clients = cluster.processes.map(({ url }) =>
    Array.from({ length: playersInEach }, () => cluster.join({ room: url, via: url })),
  );
  await cluster.advance(1);
  const lobbies = cluster.processes.map((process, index) => {
    const room = rooms.get(process.url)!;
    return { process, room, uids: room.players(), clients: clients[index] };
  });
  type Lobby = (typeof lobbies)[number];
  const tickets: { lobby: Lobby; players: number[]; result?: MatchResult }[] = [];
  function add(lobby: Lobby, players: number[], rating = 0) {
    const ticket = tickets[tickets.push({ lobby, players }) - 1];
    void lobby.room.matchmaker.add("duel", { players, rating }).then((result) => (ticket.result = result));
    return ticket;
  }
  async function describeQueue(lobby: Lobby) {
    const queues = lobby.process.rooms.shared(Matchmaker).describeQueues();
    await cluster.advance(0.2);
    return (await queues)![0];
  }
  return { ...cluster, rooms, lobbies, tickets, add, describeQueue };
}

it.each([0, 1, 2])("has one queue, and strands no ticket when process %i dies", async (dying) => {
  const { lobbies, add, advance, rooms, describeQueue } = await startCluster(
    { ratingRange: 0, rangePerSecond: 10 },
    1,
  );
  const tickets = lobbies.map((lobby, index) => add(lobby, lobby.uids, index === dying ? 9000 : index * 200));
  const living = tickets.filter((_, index) => index !== dying);
  await advance(10);
  expect(await describeQueue(lobbies[0])).toMatchObject({
    kind: "duel",
    tickets: 3,
    players: 3,
    longestWait: expect.closeTo(10, 0),
  });
  lobbies[dying].process.kill();
  await advance(LEASE + 3);
  expect(await describeQueue(living[0].lobby)).toMatchObject({
    tickets: 2,
    longestWait: expect.closeTo(18.3, 0),
  });
  // They match no later than if nothing had happened.
  await advance(dying === 1 ? 24 : 4);
  const name = living[0].result!.room!;
  expect(living[1].result).toEqual({ room: name });
  expect(new Set(rooms.get(name)!.matchmaker.teams())).toEqual(new Set(living.map(({ players }) => players)));
  expect((await describeQueue(living[0].lobby)).medianWait).toBeGreaterThan(20);
});

it.each([0, 1, 2])("matches while process %i still runs a version without the matchmaker", async (old) => {
  const { lobbies, add, advance } = await startCluster({}, 1);
  expect(lobbies[old].process.rooms.bus.handlers.delete(updateOf("duel"))).toBe(true);
  const tickets = lobbies.filter((_, index) => index !== old).map((lobby) => add(lobby, lobby.uids));
  await advance(5);
  expect(tickets[1].result).toEqual({ room: tickets[0].result!.room! });
});

it.each(["terminate", "kill"] as const)(
  "keeps a match's teams, and refills it, after its process gets %s",
  async (ending) => {
    const { lobbies, add, advance, rooms, owners, processes } = await startCluster(
      { teams: 3, shortHandedAfter: 0, refill: true },
      1,
    );
    const tickets = lobbies.slice(0, 2).map((lobby) => add(lobby, lobby.uids));
    await advance(3);
    const name = tickets[0].result!.room!;
    for (const { lobby } of tickets) void lobby.clients[0].join({ room: name });
    await advance(1);
    const [before, [owner]] = [rooms.get(name)!, owners(name)];
    const teams = before.matchmaker.teams();
    expect(before.players()).toHaveLength(2);
    owner[ending](0);
    await advance(LEASE + 1);
    const other = processes.find((process) => process !== owner)!;
    other.rooms.claim(name);
    await advance(1);
    expect(rooms.get(name)).not.toBe(before);
    expect(rooms.get(name)!.matchmaker.teams()).toEqual(teams);
    if (owner === lobbies[2].process) return;
    const late = add(lobbies[2], lobbies[2].uids);
    await advance(3);
    expect(late.result).toEqual({ room: name });
  },
);

it.each([1, 2, 3, 4, 5, 6])(
  "ends every ticket, and seats nobody twice, under cancels and failures from seed %i",
  async (seed) => {
    const cluster = await startCluster({ teamSize: 2, timeout: 1000 }, 6, seed);
    const { lobbies, tickets, add, advance, rooms } = cluster;
    const random = (below: number) => (seed = (seed * 48_271) % 2_147_483_647) % below;
    const cancelled = new Set<unknown>();
    const dying = lobbies[random(3)].process;
    const isOpen = ({ result, lobby }: (typeof tickets)[number]) =>
      result === undefined && !lobby.process.isDead;
    for (let step = 0; step < 600; step++) {
      const lobby = lobbies[random(3)];
      const players = [...new Set([lobby.uids[random(6)], lobby.uids[random(6)]].slice(random(2)))];
      const earlier = tickets.find((ticket) => isOpen(ticket) && ticket.players.includes(players[0]));
      if (earlier !== undefined && random(4) === 0)
        void (cancelled.add(earlier), lobby.room.matchmaker.cancel(players[0]));
      else if (!lobby.process.isDead) add(lobby, players);
      if (step % 200 === 100) lobby.process.isCutOff = true;
      if (step % 200 === 100 + 40 * (seed % 2) + 10)
        for (const { process } of lobbies) process.isCutOff = false;
      if (step === 380) cluster.loseData();
      if (step === 590) dying.kill();
      await advance(random(200) / 1000);
    }
    for (const { process } of lobbies) process.isCutOff = false;
    await advance(25);

    // What is still waiting cannot fill a match, and is all in the queue.
    const waiting = tickets.filter(isOpen);
    expect(waiting.filter((ticket) => cancelled.has(ticket))).toEqual([]);
    expect(waiting.flatMap(({ players }) => players).length).toBeLessThan(4);
    expect((await cluster.describeQueue(lobbies.find(({ process }) => !process.isDead)!)).tickets).toBe(
      waiting.length,
    );
    const seats = tickets.flatMap(({ players, result }) =>
      result?.room === undefined ? [] : players.map((uid) => `${result.room} ${uid}`),
    );
    expect(seats.length).toBeGreaterThan(100);
    expect(new Set(seats).size).toBe(seats.length);
    const inTeams: boolean[] = [];
    for (const ticket of tickets) {
      const teams = rooms.get(ticket.result?.room ?? "")?.matchmaker.teams();
      if (teams !== undefined)
        inTeams.push(teams.some((team) => ticket.players.every((uid) => team.includes(uid))));
      expect(ticket.result?.reason === "cancelled" && !cancelled.has(ticket)).toBe(false);
    }
    expect([inTeams.length > 50, inTeams.includes(false)]).toEqual([true, false]);
  },
);

it("lets a cancel at any moment either win, or lose to a match that has both players", async () => {
  const { lobbies, add, advance } = await startCluster({}, 1);
  const outcomes = new Set<string>();
  for (let delay = 0.4; delay < 0.8; delay += 0.01) {
    const [own, other] = lobbies.slice(0, 2).map((lobby) => add(lobby, lobby.uids));
    await advance(delay);
    const hadTicket = own.lobby.room.matchmaker.cancel(own.players[0]);
    await advance(1);
    other.lobby.room.matchmaker.cancel(other.players[0]);
    await advance(7);
    expect(other.result).toEqual(own.result);
    outcomes.add(`${hadTicket} ${own.result!.reason ?? "matched"}`);
  }
  expect([...outcomes].sort()).toEqual(["false matched", "true cancelled", "true matched"]);
});

describe.skipIf(!programs.redis)("on Redis", () => {
  it("matches the players of two processes, after Redis has restarted without its data", async () => {
    const world = await startWorld("a cluster on Redis", {
      "tidewire.json": '{ "rooms": { "duel": { "entry": "duel", "matchmaker": { "ratingRange": 0 } } } }',
      "server/main.lua": `function OnPlayerJoin(uid)
        DS.Matchmaker:Add("duel", { Players = { uid }, Rating = tonumber(DS.Room) }, function(room) DS.Players:Move(uid, room) end)
      end`,
      "server/duel.lua": 'function OnPlayerJoin(uid) print("team " .. DS.Matchmaker:GetTeam(uid)) end',
    });
    await world.enter("0", 0);
    await world.enter("150", 1);
    await world.advance(2);
    await world.backend.stop();
    await world.advance(1);
    await world.backend.start();
    await world.advance(30, () => world.output.printed.length === 2);
    expect(world.printed().sort()).toEqual(["team 1", "team 2"]);
  });
});
