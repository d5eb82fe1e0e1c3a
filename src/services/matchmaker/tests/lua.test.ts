import { expect, it, onTestFinished, vi } from "vitest";
import { tempFolder } from "../../../../test/support/games.js";
import { luaTestReports } from "../../../../test/support/lua-tests.js";
import { blocks, namedScripts } from "../../../../test/support/manual.js";
import { PROTO } from "../../../../test/support/stage.js";
import { connect, fetchSchema } from "../../../client/node.js";
import { serve } from "../../../server/index.js";
import { parseSettings } from "../../../game/settings.js";

const KINDS = {
  duel: { entry: "match", matchmaker: { ratingRange: 100, timeout: 60 } },
  pairs: { entry: "match", matchmaker: { teamSize: 2, shortHandedAfter: 10, refill: true } },
};

const HELPERS = `
  local function add(kind, clients, rating, tags)
    local uids, results = {}, {}
    for index, client in ipairs(clients) do uids[index] = client.UID end
    Test.Room(clients[1].Room):Run(function(kind, ticket, note)
      DS.Matchmaker:Add(kind, ticket, function(room, reason) note(room or reason) end)
    end, kind, { Players = uids, Rating = rating, Tags = tags }, function(result) table.insert(results, result) end)
    return results
  end
  local function cancel(client)
    return Test.Room():Run(function(uid) return DS.Matchmaker:Cancel(uid) end, client.UID)
  end
  local function teamsOf(room)
    return Test.Room(room):Run(function() return DS.Matchmaker:GetTeams() end)
  end
  local ann, bob, cat, dan, eve
  before_each(function() ann, bob, cat, dan, eve = Test.Join(), Test.Join(), Test.Join(), Test.Join(), Test.Join() end)`;

const TESTS = {
  "keeps a party together, and tells the room its teams and tags": `
    local first, second = add("pairs", { ann }, nil, { a = 1, b = "x" }), add("pairs", { bob, cat }, nil, { b = "x", a = 1 })
    local third, other = add("pairs", { dan }, nil, { a = 1, b = "x" }), add("pairs", { eve }, nil, { a = 2, b = "x" })
    Wait(1)
    assert.same({ first, first, {} }, { second, third, other })
    assert.same({ { ann.UID, dan.UID }, { bob.UID, cat.UID } }, Test.Room(first[1]):Get("TeamsAtStart"))
    assert.same({ 2, nil, { a = 1, b = "x" } }, Test.Room(first[1]):Run(function(bob, eve)
      return { DS.Matchmaker:GetTeam(bob), DS.Matchmaker:GetTeam(eve), DS.Matchmaker:GetTags() }
    end, bob.UID, eve.UID))
    assert.equal(0, bob:Join({ Room = first[1] }))
    assert.equal("the room is full", select(2, eve:Join({ Room = first[1] })))
    assert.not_equal(0, eve:Join({ Kind = "duel" }))`,
  "widens the range, and gives up at the timeout": `
    local low, high, far = add("duel", { ann }, 1000), add("duel", { bob }, 1200), add("duel", { cat }, 9000)
    Wait(9)
    assert.same({}, low)
    Wait(2)
    assert.matches("^duel~", low[1])
    Wait(60)
    assert.same({ low, { "timeout" } }, { high, far })`,
  "ends a ticket once for a cancel, a leave, a second ticket and a closing room": `
    local cancelled, left = add("duel", { ann }, 0), add("pairs", { bob, cat })
    local duplicate = add("duel", { cat }, 0)
    assert.same({ true, false }, { cancel(ann), cancel(ann) })
    bob:Leave()
    dan:Join({ Room = "cellar" })
    local closed = add("duel", { dan }, 0)
    Test.Room("cellar"):Run(function() DS:CloseRoom() end)
    local absent = add("pairs", { eve, dan })
    Wait(100)
    assert.same({ { "cancelled" }, { "left" }, { "duplicate" }, { "left" }, { "left" } }, { cancelled, left, duplicate, closed, absent })
    assert.same({ "main" }, Test.Rooms())`,
  "matches nobody who is away, until they are back": `
    local away = add("duel", { ann }, 0)
    ann:Cut()
    Wait(0.1)
    local waiting = add("duel", { bob }, 0)
    Wait(10)
    assert.same({}, waiting)
    ann:Restore()
    Wait(10)
    assert.same({ 1, away }, { #waiting, waiting })`,
  "starts short-handed, and refills seats until the room is locked": `
    local first = add("pairs", { ann })
    add("pairs", { bob })
    Wait(11)
    local room = first[1]
    ann:Join({ Room = room })
    local third = add("pairs", { cat })
    Wait(2)
    assert.same({ first, { { ann.UID, cat.UID }, { bob.UID } } }, { third, teamsOf(room) })
    cat:Join({ Room = room })
    local party = add("pairs", { dan, eve })
    Wait(20)
    assert.same({}, party)
    -- Bob has not come within seatTimeout.
    Wait(12)
    assert.same({ first, { { ann.UID, cat.UID }, { dan.UID, eve.UID } } }, { party, teamsOf(room) })
    cat:Join({})
    local former = add("pairs", { cat })
    Wait(5)
    Test.Room(room):Run(function() DS:LockRoom() end)
    local late = add("pairs", { Test.Join() })
    Wait(3)
    assert.same({ {}, {} }, { former, late })`,
  "says what is wrong with a ticket": `
    for problem, arguments in pairs({
      ['did you mean "duel"'] = { "dual", { Players = { 1 } } },
      ['has no "matchmaker"'] = { "main", { Players = { 1 } } },
      ["needs a rating"] = { "duel", { Players = { 1 } } },
      ["a rating must be"] = { "duel", { Players = { 1 }, Rating = 0 / 0 } },
      ["from 1 to 2 players"] = { "pairs", { Players = { 1, 2, 3 } } },
      ["the tag a must be"] = { "pairs", { Players = { 1 }, Tags = { a = print } } },
    }) do
      assert.error_matches(function() DS.Matchmaker:Add(arguments[1], arguments[2], print) end, problem)
    end`,
};

it.each(Object.entries(TESTS))("%s", async (_, code) => {
  const reports = await luaTestReports({
    "tidewire.json": JSON.stringify({ rooms: KINDS }),
    "server/match.lua": "TeamsAtStart = DS.Matchmaker:GetTeams()",
    "test/a_spec.lua": `${HELPERS} it("a", function() ${code} end)`,
  });
  expect(reports).toEqual(["passed"]);
});

it("runs the manual's example", async () => {
  const reports = await luaTestReports({
    ...namedScripts(blocks("docs/matchmaker.md", "lua")[0].replaceAll("print(", "type(")),
    "tidewire.json": blocks("docs/matchmaker.md", "json")[0],
    "test/a_spec.lua": `it("a", function()
      local ann, bob = Test.Join(), Test.Join()
      Wait(2)
      assert.matches("^duel~", ann.Room)
      assert.equal(ann.Room, bob.Room)
    end)`,
  });
  expect(reports).toEqual(["passed"]);
});

it("counts tickets and their waits in the metrics", async () => {
  const game = tempFolder({
    "proto/game.proto": PROTO,
    "tidewire.json": '{ "rooms": { "duel": { "matchmaker": {} } } }',
    "server/main.lua":
      'function OnPlayerJoin(uid) DS.Matchmaker:Add("duel", { Players = { uid } }, type) end',
  });
  const server = await serve({ game, port: 0, metricsPort: 0, log: () => undefined });
  onTestFinished(() => server.close());
  const schema = await fetchSchema(server.url);
  const clients = [1, 2, 3].map(() => connect(server.url, { schema }));
  onTestFinished(() => clients.forEach((client) => void client.close()));
  const expected = [
    'tidewire_waiting_tickets{kind="duel"} 1',
    'tidewire_tickets_total{kind="duel",result="matched"} 2',
    'tidewire_ticket_wait_seconds_count{kind="duel"} 2',
  ];
  const read = async () => (await (await fetch(server.metricsUrl!)).text()).split("\n");
  await vi.waitFor(async () => expect(await read()).toEqual(expect.arrayContaining(expected)), {
    timeout: 30_000,
    interval: 100,
  });
});

it.each([
  [{ a: { matchmaker: { teamsize: 2 } } }, 'did you mean "teamSize"?'],
  [{ a: { matchmaker: { teamSize: 2 }, capacity: 3 } }, '"rooms.a.capacity": it is less than'],
  [{ a: { matchmaker: { teams: 100, teamSize: 3 } } }, "at most 256 players"],
  [{ a: { matchmaker: { mostRange: 5 } } }, '"mostRange" needs a "ratingRange"'],
  [{ a: { matchmaker: {}, service: true } }, "a service has no matchmaker"],
  [{ main: { matchmaker: {} } }, "give the matchmaker to another kind"],
])("says what is wrong with the kinds %j", (rooms, error) => {
  expect(() => parseSettings(Buffer.from(JSON.stringify({ rooms })))).toThrow(error);
});
