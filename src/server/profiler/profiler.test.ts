import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { tempFolder, tidewire } from "../../../test/support/games.js";
import { PROTO, recorder, stageOf } from "../../../test/support/stage.js";
import { expectText, useBrowser } from "../../../test/support/browser.js";
import { programs } from "../../../test/support/programs.js";
import { gameWith, start, TOKEN } from "../admin/tests/rig.js";
import { serveObserved } from "../serve.js";
import { Profile } from "./profile.js";
import { functionTimes, toCpuProfile } from "./tree.js";

const WORK = `local work = {}
function work.hot(turns)
  local sum = 0
  for i = 1, turns do sum = sum + i % 7 end
  return sum
end
local function cool()
  local sum = 0
  for i = 1, 5000 do sum = sum + i % 7 end
end
function work.tick(turns)
  cool()
  work.hot(turns)
  cool()
end
return work`;

function profiled(main: string, seconds: number) {
  const { stage, server } = stageOf({ "server/work.lua": WORK, "server/main.lua": main });
  const profile = new Profile();
  const [room] = stage.rooms.all();
  const stop = profile.watchRoom(room);
  stage.time.advance(seconds);
  stop();
  expect(server.logs.filter((line) => /lua/.test(line))).toEqual([]);
  return { profile, stage };
}

describe("the profiler", () => {
  it("finds a planted hot spot, under its callers and across coroutines, and then stops", () => {
    const main = `local work = require("work")
      function Update() Async(work.tick, 500000) end`;
    const { profile, stage } = profiled(main, 2);
    const { root } = profile;
    expect(functionTimes(root)[0]).toMatchObject({ name: "work.hot", place: "server/work.lua:2" });
    const chain = [];
    for (let node = root; (node = node.children.toSorted((a, b) => b.totalMs - a.totalMs)[0]);)
      chain.push(node.name);
    expect(chain).toEqual(["Update", "Async", "work.tick", "work.hot"]);
    const { totalMs } = root;
    stage.time.advance(0.2);
    expect(root.totalMs).toBe(totalMs);
  });

  it("shows the time of a service's call, and of the world's tick, as such", () => {
    const { profile } = profiled(
      `function Update()
        local entities = {}
        for i = 1, 300 do entities[i] = DS.World:Spawn({ Kind = "rock" }) end
        for i = 1, 300 do entities[i]:Destroy() end
      end`,
      2,
    );
    const times = functionTimes(profile.root);
    expect(times[0]).toMatchObject({ name: "Spawn", place: "built in" });
    expect(times.map(({ name }) => name)).toContain("the world's tick");
  });

  it("names a metamethod as one", () => {
    const { profile } = profiled(
      `local sorted = setmetatable({}, { __sub = table.sort })
      for i = 1, 3000 do sorted[i] = i end
      function Update() local _ = sorted - function(a, b) return a < b end end`,
      1,
    );
    expect(functionTimes(profile.root).map(({ name }) => name)).toContain("__sub");
  });

  it("counts a recursion's time once, and keeps every function's share in the file", () => {
    const leaf = { name: "walk", path: "a.lua", line: 3, selfMs: 3, totalMs: 3, children: [] };
    const root = {
      name: "all",
      selfMs: 0,
      totalMs: 4,
      children: [{ ...leaf, selfMs: 1, totalMs: 4, children: [leaf] }],
    };
    expect(functionTimes(root)).toEqual([{ name: "walk", place: "a.lua:3", selfMs: 4, totalMs: 4 }]);
    const { nodes, samples, timeDeltas, startTime, endTime } = JSON.parse(toCpuProfile(root));
    expect(startTime).toBeGreaterThan(0);
    expect(endTime - startTime).toBe(4100);
    expect(nodes.map(({ id, children, hitCount }) => [id, children, hitCount])).toEqual([
      [1, [2], 0],
      [2, [3], 10],
      [3, [], 30],
    ]);
    expect([samples.length, timeDeltas[0], nodes[2].callFrame]).toMatchObject([
      40,
      100,
      { url: "a.lua", lineNumber: 2 },
    ]);
  });

  it("profiles a game's tests", async () => {
    const folder = tempFolder({
      "proto/game.proto": PROTO,
      "server/work.lua": WORK,
      "server/main.lua": "",
      "test/work_spec.lua": `it("works", function() require("work").tick(5e6 // 1) end)`,
    });
    const file = join(folder, "out.cpuprofile");
    const running = tidewire("test", folder, "--profile", file);
    expect(await running.exited, running.stdout + running.stderr).toBe(0);
    expect(running.stderr).toMatch(/ms\n +[\d.]+ +[\d.]+ {2}work\.hot \(server\/work\.lua:2\)/);
    expect(readFileSync(file, "utf8")).toContain('"functionName":"work.hot"');
  });

  describe.skipIf(!programs.chromium)("in the admin console", () => {
    const openTab = useBrowser();

    it("samples a live room, draws its flame graph, and gives its file", async () => {
      const main = `function Update() require("work").tick(200000) end`;
      const { server, call } = await start(gameWith({ "server/work.lua": WORK, "server/main.lua": main }));
      await expect(call("profile", { room: "none" })).rejects.toThrow("400 No open room is named none");
      const { page } = await openTab(`${server.adminUrl}#profiler`);
      await page.fill("dialog [name=operator]", "operator");
      await page.fill("dialog [name=token]", TOKEN);
      await page.click("dialog .primary");
      await page.selectOption("#page select", "1");
      await page.click("button:text-is('Sample')");
      await expectText(page, "#page tbody tr", "work.hot");
      const widthOf = async (name: string) =>
        (await page.locator(`.flames button[title^="${name}"]`).boundingBox())!.width;
      expect(await widthOf("work.hot")).toBeLessThan(await widthOf("all"));
      await page.click('.flames button[title^="work.hot"]');
      expect(await widthOf("work.hot")).toBe(await widthOf("all"));
      const [download] = await Promise.all([page.waitForEvent("download"), page.click("text=Download")]);
      expect(readFileSync(await download.path(), "utf8")).toContain('"url":"server/work.lua"');
    });
  });

  it("logs the hottest function of a tick that overruns, once", async () => {
    const game = tempFolder({
      "proto/game.proto": PROTO,
      "server/work.lua": WORK,
      "server/main.lua": `function Update()
        local from = Clock:Now()
        repeat require("work").tick(500000) until Clock:Now() - from > 80
        print("tick")
      end`,
    });
    const output = recorder();
    const server = await serveObserved({ game, port: 0, settings: { tickRate: 50 } }, { output });
    onTestFinished(() => server.close());
    const overruns = () => output.logs.filter((line) => line.includes("A tick took"));
    await expect.poll(() => output.printed.length > 3 && overruns().length, { timeout: 30_000 }).toBe(1);
    expect(overruns()[0]).toMatch(
      /20 ms lie between two\. Its hottest function was work\.hot at server\/work\.lua:2, with about \d+ ms/,
    );
  });
});
