import { expect, it } from "vitest";
import { luaTestReports } from "../../../../test/support/lua-tests.js";

it("sets the date for scripts, the store and the host, and lets no time pass", async () => {
  const realDate = Date;
  const reports = await luaTestReports({
    "server/host.ts": `import { defineHost, fn } from "tidewire/host";
      export default defineHost({ expose: { Today: fn([], "string", () => new Date().toISOString() + new Date(Date.now()).getUTCDate()) } });`,
    "server/main.lua": `Weekly = DS.Store:Leaderboard("weekly", { Reset = "0 0 * * 1" })
      Timer.After(100, function() Fired = true end)
      Walker = DS.World:Spawn({ Kind = "walker" })`,
    "test/a_spec.lua": `
      it("before the server starts", function()
        Test.SetTime("2024-02-29T12:00:00+01:00")
        assert.equal("2024-02-29 11:00", Test.Room():Run(function() return os.date("!%Y-%m-%d %H:%M") end))
        assert.equal("2024-02-29T11:00:00.000Z29", Today())
        assert.error_matches(function() Test.SetTime("2024-02-28") end, "cannot go back from 2024%-02%-29")
        for _, wrong in ipairs({ "Monday", "2030-02-30", "2030-01-01T00:00:00", 1893456000000 }) do
          assert.error_matches(function() Test.SetTime(wrong) end, "the time must be like")
        end
      end)
      it("while players are in a room", function()
        local ann, room = Test.Join(), Test.Room()
        Wait(2)
        room:Run(function() Weekly:Submit(1, 5) end)
        Test.SetTime("2030-01-06T23:59:50Z")
        assert.equal(1, room:Run(function() return #Weekly:Top(1) end))
        Wait(11)
        assert.same({ 0, 1 }, room:Run(function() return { #Weekly:Top(1), #Weekly:Top(1, { Previous = true }) } end))
        local function now() return Clock:Now() end
        assert.near(os.time() * 1000, room:Run(now), 1000)
        assert.near(room:Run(now), ann:Run(now), 50)
        room:Run(function() Walker.Position = Vector(3, 0, 0) end)
        Wait(1)
        assert.near(3, ann:GetEntities("walker")[1].Position.X, 0.05)
        assert.same({ "main", "main" }, { ann.Room, Test.Join().Room })
        assert.is_nil(room:Run(function() return rawget(_G, "Fired") end))
      end)`,
  });
  expect(reports).toEqual(["passed", "passed"]);
  expect(Date).toBe(realDate);
});
