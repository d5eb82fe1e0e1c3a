import { expect, it } from "vitest";
import { recordedStage, replayOf } from "../../../tools/replay/tests/rig.js";

it("replays a lobby's tickets, a refilled match, and a service's jobs and routes", async () => {
  const rooms = {
    duel: { entry: "duel", matchmaker: { teams: 3, shortHandedAfter: 1, refill: true } },
    clerk: { entry: "clerk", service: true },
  };
  const { stage, server, names, bytesOf } = recordedStage({
    "tidewire.json": JSON.stringify({ rooms }),
    "server/main.lua": `function OnPlayerJoin(uid)
      DS.Matchmaker:Add("duel", { Players = { uid } }, function(room, reason) return room and DS.Players:Move(uid, room) or print(reason) end)
    end`,
    "server/duel.lua": 'function OnPlayerJoin(uid) print("team " .. DS.Matchmaker:GetTeam(uid)) end',
    "server/clerk.lua": `DS.Schedule:Every("job", "*/5 * * * * *", {}, function(_, due) Wait(0.1) print("due " .. due % 60000) end)
      DS.Http:RegisterRoute("POST", "/a", {}, function(_, request) Wait(0.1) print(request.Body) end)`,
  });
  for (const seconds of [0, 3, 3, 1]) {
    stage.addClient();
    await stage.advance(seconds);
  }
  await stage.settle(stage.callRoute("POST", "/a", { body: "paid" }));
  await stage.close();
  expect(server.printed.toSorted()).toEqual(["due 5000", "left", "paid", "team 1", "team 2", "team 3"]);
  const replays = await Promise.all(names().map((name) => replayOf(bytesOf(name))));
  expect(replays.map(({ ending }) => ending)).toEqual(
    Array(3).fill(expect.stringMatching(/^The run equals the record/)),
  );
  expect(replays.flatMap(({ printed }) => printed).sort()).toEqual(server.printed.toSorted());
});
