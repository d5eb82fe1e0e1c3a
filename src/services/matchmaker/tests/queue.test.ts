import { describe, expect, it } from "vitest";
import { MatchQueue, type Waiting } from "../queue.js";
import { RatingList } from "../rating-list.js";
import { matchmakerSettings } from "../settings.js";
import { countPlayers } from "../teams.js";

function randomOf(seed: number) {
  return (below: number) => (seed = (seed * 48_271) % 2_147_483_647) % below;
}

function queueOf(settings: object) {
  const rules = matchmakerSettings.parse(settings);
  const queue = new MatchQueue<Waiting>(rules);
  let last = 0;
  function add(size: number, rating = 0, since = 0, tags = "") {
    const ticket = { players: Array.from({ length: size }, () => ++last), rating, since, tags, order: last };
    queue.add(ticket);
    return ticket;
  }
  function matchAll(seconds = 0) {
    const matches = [];
    for (const ticket of queue.tickets) {
      const match = queue.findMatch(ticket, seconds * 1000);
      if (match !== undefined) matches.push(match);
      for (const taken of match?.flat() ?? []) queue.remove(taken);
    }
    return matches;
  }
  return { rules, queue, add, matchAll };
}

const ratingsOf = (match: Waiting[][]) =>
  match.map((team) => team.map(({ rating }) => rating).sort((a, b) => a - b));

it("keeps a list in order across its blocks", () => {
  const random = randomOf(1);
  const list = new RatingList<{ rating: number; order: number }>();
  const items: { rating: number; order: number }[] = [];
  for (let order = 0; order < 6000; order++) {
    if (order > 3000 ? random(10) > 0 && items.length > 0 : random(10) === 0 && items.length > 0)
      list.remove(items.splice(random(items.length), 1)[0]);
    else list.add(items[items.push({ rating: random(500), order }) - 1]);
    if (order % 100 > 0) continue;
    const [centre, range, distances] = [random(600) - 50, random(400), [] as number[]];
    list.visitNearest(centre, range, ({ rating }) => distances.push(Math.abs(rating - centre)) > 0);
    const all = items.map(({ rating }) => Math.abs(rating - centre));
    expect(distances).toEqual(all.filter((distance) => distance <= range).sort((a, b) => a - b));
  }
});

it("matches those who have waited longest, if ratings are equal", () => {
  const { add, matchAll } = queueOf({});
  const tickets = [add(1), add(1), add(1)];
  expect(matchAll()).toEqual([[[tickets[0]], [tickets[1]]]]);
});

it("widens both tickets' ranges with waiting, up to the limit", () => {
  const { add, matchAll } = queueOf({ ratingRange: 100, rangePerSecond: 10, mostRange: 300 });
  for (const [rating, since] of [
    [1000, 0],
    [1200, 5000],
    [2000, 0],
    [2301, 0],
  ])
    add(1, rating, since);
  expect(matchAll(14.9)).toEqual([]);
  expect(matchAll(15).map(ratingsOf)).toEqual([[[1000], [1200]]]);
  expect(matchAll(1000)).toEqual([]);
});

it("balances the teams", () => {
  const { add, matchAll } = queueOf({ teamSize: 2 });
  for (const rating of [1000, 1100, 1500, 1600]) add(1, rating);
  expect(matchAll().map(ratingsOf)[0]).toEqual(
    expect.arrayContaining([
      [1000, 1600],
      [1100, 1500],
    ]),
  );
});

it("finds the few single players among many pairs", () => {
  const { add, matchAll } = queueOf({ teamSize: 3 });
  for (let pair = 0; pair < 500; pair++) add(2, 1000);
  for (const rating of [0, 5000]) add(1, rating);
  expect(matchAll().map((match) => match.map(countPlayers))).toEqual([[3, 3]]);
});

it("starts short-handed with even teams, and never without an opponent", () => {
  const { add, matchAll } = queueOf({ teamSize: 3, shortHandedAfter: 30 });
  add(2, 0, 0, "alone");
  for (const size of [1, 1, 2]) add(size, size);
  expect(matchAll(29)).toEqual([]);
  expect(matchAll(30).map((match) => match.map(countPlayers))).toEqual([[2, 2]]);
});

it("refills the emptiest team with those who accept the match's rating and have not been in it", () => {
  const { add, queue } = queueOf({ teamSize: 3, ratingRange: 100, rangePerSecond: 0 });
  const [former, , , pair, single] = [
    add(1, 1000),
    add(1, 1101),
    add(1, 1000, 0, "other"),
    add(2, 990),
    add(1, 1050),
  ];
  const vacancy = { tags: "", rating: 1000, freeSeats: [1, 2], excluded: former.players };
  expect(queue.findRefill(vacancy, 0)).toEqual([[single], [pair]]);
  expect(queue.findRefill({ ...vacancy, rating: 0 }, 0)).toBeUndefined();
});

describe("with random rules and tickets", () => {
  /** Whether some of these parties fill the seats exactly, by trying everything. */
  function canFill(sizes: number[], free: number[]): boolean {
    if (free.every((seats) => seats === 0)) return true;
    const [size, ...rest] = sizes;
    if (sizes.length === 0) return false;
    return (
      canFill(rest, free) ||
      free.some((seats, team) => seats >= size && canFill(rest, free.with(team, seats - size)))
    );
  }

  it("makes only matches that keep every rule", () => {
    let made = 0;
    for (let seed = 1; seed <= 150; seed++) {
      const random = randomOf(seed * 7919);
      const [teams, teamSize] = [1 + random(4), 1 + random(5)];
      const shortHandedAfter = random(2) === 0 ? 20 : undefined;
      const leastPlayers = 1 + random(teams * teamSize);
      const { add, matchAll, queue } = queueOf({
        teams,
        teamSize,
        ratingRange: 50,
        mostRange: 400,
        shortHandedAfter,
        leastPlayers,
      });
      const waiting = new Set<Waiting>();
      for (let now = 0; now < 60; now += 5) {
        for (let more = random(12); more > 0; more--)
          waiting.add(add(1 + random(teamSize), random(1000), now * 1000, `${random(2)}`));
        for (const ticket of waiting)
          if (random(30) === 0) void (queue.remove(ticket), waiting.delete(ticket));
        for (const match of matchAll(now)) {
          const tickets = match.flat();
          const mayBeShort = tickets.some(
            ({ since }) => now - since / 1000 >= (shortHandedAfter ?? Infinity),
          );
          const accepts = (own: Waiting, other: Waiting) =>
            own.tags === other.tags &&
            Math.abs(own.rating - other.rating) <= Math.min(400, 50 + 10 * (now - own.since / 1000));
          const kept = {
            teams: match.length === teams && match.every((team) => countPlayers(team) <= teamSize),
            once: tickets.every((ticket) => waiting.delete(ticket)),
            accepted: tickets.every((own) => tickets.every((other) => accepts(own, other))),
            players: countPlayers(tickets) >= (mayBeShort ? leastPlayers : teams * teamSize),
            opponents: match.filter((team) => team.length > 0).length >= Math.min(2, teams),
          };
          expect(
            Object.entries(kept).filter(([, isKept]) => !isKept),
            `seed ${seed}`,
          ).toEqual([]);
          made++;
        }
      }
      expect([queue.tickets, queue.players]).toEqual([waiting, countPlayers([...waiting])]);
    }
    expect(made).toBeGreaterThan(1000);
  });

  it("leaves no parties waiting that could fill a match", () => {
    for (let seed = 1; seed <= 500; seed++) {
      const random = randomOf(seed * 7919);
      const [teams, teamSize] = [1 + random(3), 2 + random(4)];
      const { add, matchAll, queue } = queueOf({ teams, teamSize });
      for (let more = 0; more < 9; more++) add(1 + random(teamSize), random(1000));
      matchAll();
      const sizes = [...queue.tickets].map(({ players }) => players.length);
      expect(canFill(sizes, Array<number>(teams).fill(teamSize)), `seed ${seed}`).toBe(false);
    }
  });
});
