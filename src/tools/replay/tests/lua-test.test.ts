import { expect, it } from "vitest";
import { luaTestReports } from "../../../../test/support/lua-tests.js";
import { recordedStage } from "./rig.js";

const counting = (amount: string) => `total = 0
  DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, message, reply)
    total = total + ${amount}
    reply(0)
  end)`;

it("starts a Lua test from a recording, with the present scripts", async () => {
  const faulty = counting("({ 1, 10 })[message.n]");
  const { stage, bytesOf } = recordedStage({ "server/main.lua": faulty });
  const client = stage.addClient();
  for (const n of [1, 2, 3]) {
    await stage.advance(1);
    await stage.settle(client.request("E_ASK", { n }).catch(() => undefined));
  }
  await stage.close();
  const files = {
    "test/bug.recording": bytesOf(),
    "test/a_spec.lua": `
      it("plays to a moment, and on", function()
        local room = Test.Replay("test/bug.recording", { Seconds = 1.5 })
        assert.equal(1, room:Get("total"))
        Wait(1)
        assert.equal(11, room:Run(function() Wait(0.1) return total end))
      end)
      it("plays to the end", function()
        local room = Test.Replay("test/bug.recording")
        Wait(20)
        assert.equal(11, room:Get("total"))
      end)
      it("needs a recording", function()
        assert.error_matches(function() Test.Replay("server/main.lua") end, "server/main.lua is not a recording")
      end)`,
  };
  expect(await luaTestReports({ ...files, "server/main.lua": faulty })).toEqual([
    "passed",
    expect.stringContaining("server/main.lua:3: attempt to perform arithmetic"),
    "passed",
  ]);
  const mended = counting("(({ 1, 10 })[message.n] or 0)");
  expect(await luaTestReports({ ...files, "server/main.lua": mended })).toEqual([
    "passed",
    "passed",
    "passed",
  ]);
});
