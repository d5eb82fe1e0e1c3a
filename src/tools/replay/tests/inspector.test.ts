import { describe, expect, it, onTestFinished } from "vitest";
import { WebSocket } from "ws";
import { expectText, useBrowser } from "../../../../test/support/browser.js";
import { tempFolder } from "../../../../test/support/games.js";
import { programs } from "../../../../test/support/programs.js";
import { PROTO } from "../../../../test/support/stage.js";
import { serveInspected } from "../../inspector/serve.js";
import type { ReplayApi } from "../api.js";
import { recordedStage } from "./rig.js";

const NAME = "match.recording";
const MARKUP = "<img src=x onerror=alert(1)>";

const FILES = {
  "proto/game.proto": PROTO,
  "server/main.lua": `local seconds = 0
    local hero
    function OnPlayerJoin(uid) hero = DS.World:Spawn({ Kind = "hero", Owner = uid }) end
    DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, _, reply) reply(0, MessageEnum.E_ANSWER, { text = "recorded" }) end)
    Timer.Every(1, function()
      seconds = seconds + 1
      hero.Position = Vector(seconds, 0, 0)
      DS.Network:BroadcastMessage(MessageEnum.E_NEWS, { n = seconds })
      if seconds == 5 then error("${MARKUP}") end
    end)`,
  "client/main.lua": `function OnJoin()
      print("as " .. Client.UID .. ", " .. select(2, Client.Network:Request(MessageEnum.E_ASK, {})).text)
    end
    Client.Network:RegisterMessage(MessageEnum.E_NEWS, {}, function(_, news) print("news " .. news.n) end)
    function Update()
      local hero = Client.World:GetEntities()[1]
      if hero and hero.Position.X > 20 and not isShown then isShown = true print("far") end
    end`,
};

/** Serves the game as `dev` does, with a recording of 60 s in its folder. */
async function inspectRecording() {
  const { stage, bytesOf } = recordedStage(FILES, { authenticate: () => ({ uid: 7 }) });
  await stage.settle(stage.addClient({ token: "a" }).request("E_ASK", {}));
  await stage.advance(60);
  await stage.close();
  const game = tempFolder({ ...FILES, "server/main.lua": "", [`.tidewire/recordings/${NAME}`]: bytesOf() });
  const server = await serveInspected({ game, port: 0, log: () => undefined }, 0);
  onTestFinished(() => server.close());
  const address = new URL(server.inspectorUrl);
  async function call<Name extends keyof ReplayApi>(
    name: Name,
    query: Partial<Parameters<ReplayApi[Name]>[0]>,
  ) {
    const response = await fetch(new URL(`/api/${name}`, address), {
      method: "POST",
      headers: { Authorization: `Bearer ${address.searchParams.get("token")}`, "X-Operator": "developer" },
      body: JSON.stringify({ name: NAME, ...query }),
    });
    if (!response.ok) throw new Error(((await response.json()) as { error: string }).error);
    return (await response.json()) as ReturnType<ReplayApi[Name]>;
  }
  return { server, call };
}

it("goes to any moment, backwards too, and undoes what the console has changed", async () => {
  const { call } = await inspectRecording();
  const run = async (code: string) => (await call("runInReplay", { code })).lines.at(-1)!.text;
  const error = (await call("openReplay", {})).marks.find(({ kind }) => kind === "error")!;
  expect(error).toMatchObject({ seconds: 5, text: expect.stringContaining(MARKUP) });
  for (const [query, expected] of [
    [{ seconds: 30.5 }, "30"],
    [{ seconds: error.seconds, isBefore: true }, "4"],
    [{ seconds: error.seconds }, "5"],
    [{ seconds: 0 }, "0"],
  ] as const) {
    await call("seekReplay", query);
    expect(await run("seconds")).toBe(expected);
    await run("seconds = 1000");
  }
  expect(await run("DS:ListRooms('main')")).toContain("a replay cannot call rooms.listRooms");
  expect(await call("seekReplay", { seconds: 1e6 })).toMatchObject({
    hasParted: false,
    ending: expect.stringMatching(/equals/),
  });
  await expect(call("openReplay", { name: `../${NAME}` })).rejects.toThrow("Name a file in the folder");
});

it("shows a recorded player's view only to a browser that has the address", async () => {
  const { call } = await inspectRecording();
  const { url } = await call("watchReplay", { uid: 7, seconds: 0 });
  const { origin } = new URL(url);
  const cookie = (await fetch(url, { redirect: "manual" })).headers.get("set-cookie")!.split(";")[0];
  expect([(await fetch(origin)).status, (await fetch(origin, { headers: { cookie } })).status]).toEqual([
    403, 200,
  ]);
  for (const headers of [{ origin }, { origin: "http://127.0.0.1:1", cookie }]) {
    const socket = new WebSocket(origin.replace("http", "ws"), { headers });
    const first = await new Promise((resolve) => socket.once("message", resolve));
    expect(String(first)).toContain("open this page from the inspector");
    socket.terminate();
  }
  await expect(call("watchReplay", { uid: 8, seconds: 0 })).rejects.toThrow(
    "The player 8 is not in this recording",
  );
});

describe.skipIf(!programs.chromium)("in a browser", () => {
  const openTab = useBrowser();

  it("lists a recording, goes to its error, and opens the game's page as its player", async () => {
    const { server } = await inspectRecording();
    const { page, problems } = await openTab(server.inspectorUrl);
    await page.click("#tabs >> text=Recordings");
    await page.click("#page td a >> text=main");
    await page.click(".mark.error");
    await expectText(page, ".replay-lines .error", MARKUP);
    await page.click("text=+10 s");
    await expectText(page, ".timeline b", "0:15.000");
    await page.click("text=+10 s");
    await page.fill(".replay-prompt input", "seconds, hero.Position.X");
    await page.keyboard.press("Enter");
    await expectText(page, ".replay-lines .result", /25\s+25/);

    const printed: string[] = [];
    page.context().on("console", (message) => printed.push(message.text().replace(/^%s /, "").trim()));
    await page.click("text=Watch");
    await expect
      .poll(() => printed, { timeout: 60_000 })
      .toEqual(expect.arrayContaining(["as 7, recorded", "news 1", "news 26", "far"]));
    expect(problems).toEqual([]);
  });
});
