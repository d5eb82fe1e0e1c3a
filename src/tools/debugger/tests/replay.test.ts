import { describe, expect, it } from "vitest";
import { tempFolder, tidewire, whenMatched } from "../../../../test/support/games.js";
import { fileWith, recordedStage } from "../../replay/tests/rig.js";
import { attachEditor } from "./editor.js";

// Its output depends on the addresses of tables, so any trace of the debugger in Lua's memory would show.
const MAIN = `local set, ticks = {}, 0 -- @top
local function deep(n)
  local a, b, c, d, e, f, g, h = n, n, n, n, n, n, n, n
  if n > 0 then return deep(n - 1) + a end
  return 0
end
function OnStart() Hero = DS.World:Spawn({ Kind = "hero", Position = Vector(1, 2, 3) }) end
function Update()
  ticks = ticks + 1
  set[{ n = ticks }] = deep(ticks % 9) -- @set
  local order = {}
  for key in pairs(set) do order[#order + 1] = key.n end
  print(table.concat(order, " "), tostring({}), Clock:Now())
  table.sort(order, function(first, second)
    return first < second -- @compare
  end)
  if ticks == 30 then
    local target = nil
    print(target.hp) -- @fails
  end
end`;

async function recorded() {
  const { stage, bytesOf } = recordedStage({ "server/main.lua": MAIN });
  await stage.advance(2);
  return fileWith(bytesOf());
}

describe("a replay", () => {
  it("stops at any line and at its error, and still equals the record", async () => {
    const folder = tempFolder({ "server/main.lua": MAIN });
    const running = tidewire("replay", await recorded(), folder, "--debug-port", "0");
    const [, port] = await whenMatched(running, /debugger at 127\.0\.0\.1:(\d+)/);
    const { breakAt, begin, stopped } = await attachEditor(Number(port), folder, ["uncaught"]);
    await breakAt(["top", { mark: "set", condition: "ticks == 10" }]);
    await begin();
    let stop = await stopped();
    expect(stop.stack()).toEqual(["(top level) top"]);
    stop = await stop.toNext();
    expect(await stop.evaluate("ticks, Hero.Position.Y, Clock:Now() > 0")).toBe("10, 2.0, true");
    await stop.values("Globals");
    await stop.evaluate("ticks = 1000; print(('x'):rep(5e6 // 1):len())");
    await expect(stop.evaluate("while true do end")).rejects.toThrow("too long");
    stop = await stop.into();
    expect(await stop.evaluate("ticks", 1)).toBe("10");
    await breakAt(["compare"]);
    stop = await stop.toNext();
    expect(stop.at).toBe("compare");
    await breakAt([]);
    stop = await stop.toNext();
    expect([stop.reason, stop.at, await stop.evaluate("ticks")]).toEqual(["exception", "fails", "30"]);
    await stop.run();
    expect(await running.exited, running.stderr).toBe(0);
    expect(running.stderr).toContain("The run equals the record");
  });

  it("stops inside a transaction's function at an error that the game does not catch", async () => {
    const main = `local Notes = DS.Store:Collection("notes", { Type = "Note", Default = { n = 5 } })
      Timer.After(0.1, function()
        pcall(Notes.Update, Notes, 1, function() error("caught") end)
        Notes:Update(1, function(note)
          note.n = note.n + note.missing -- @fails
        end)
      end)`;
    const { stage, bytesOf } = recordedStage({ "server/main.lua": main });
    await stage.advance(1);
    const folder = tempFolder({ "server/main.lua": main });
    const running = tidewire("replay", fileWith(bytesOf()), folder, "--debug-port", "0");
    const [, port] = await whenMatched(running, /debugger at 127\.0\.0\.1:(\d+)/);
    const { begin, stopped } = await attachEditor(Number(port), folder, ["uncaught"]);
    await begin();
    const stop = await stopped();
    expect([stop.reason, stop.at, await stop.evaluate("note.n")]).toEqual(["exception", "fails", "5"]);
    await (await stop.toNext()).run();
    expect(await running.exited, running.stderr).toBe(0);
    expect(running.stderr).toMatch(/traceback:\s+server\/main.lua:5: [^]*The run equals the record/);
  });

  it("is profiled, and still equals the record", async () => {
    const file = `${tempFolder()}/a.cpuprofile`;
    const running = tidewire("replay", await recorded(), "--profile", file);
    expect(await running.exited, running.stderr).toBe(0);
    expect(running.stderr).toMatch(/own ms[^]*the world's tick[^]*The run equals the record/);
  });
});
