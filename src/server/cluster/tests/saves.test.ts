import { cpSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { tempFolder } from "../../../../test/support/games.js";
import type { Untyped } from "../../../core/js/typed.js";
import type { SetUpRoom } from "../../runtimes/typescript.js";
import { HandoffFiles } from "../handoff-files.js";
import { LEASE, virtualCluster } from "./rig.js";

const authenticate = ({ token }: { token: string }) => ({ uid: Number(token) });

describe.each(["Lua", "TypeScript"])("a room in %s whose process has lost its lease", (language) => {
  const LUA = `local function say(...) if DS.Room ~= "main" then print(DS.Room .. " " .. table.concat({ ... }, " ")) end end
    function OnPlayerJoin(uid) say("join", uid, DS:GetPlayer(uid).Epoch) end
    function OnPlayerLeave(uid) say("leave", uid) end
    function OnPlayerDropped(uid) say("dropped", uid) end
    function OnStop() say("stop") end`;

  /** The players 1 and 2 are in the room x of process a, which has been cut off for longer than its lease. */
  async function cutOff(keepsEpochs = false) {
    const room: SetUpRoom<Untyped> = ({ name }) => {
      const say = (...words: unknown[]) =>
        name !== "main" && rig.output.printed.push([name, ...words].join(" "));
      return {
        onPlayerJoin: (uid, _, epoch) => say("join", uid, epoch),
        onPlayerLeave: (uid) => say("leave", uid),
        onPlayerDropped: (uid) => say("dropped", uid),
        onStop: () => say("stop"),
      };
    };
    const rig = virtualCluster(
      { "server/main.lua": LUA },
      { authenticate, keepsEpochs, room: language === "Lua" ? undefined : room },
    );
    if (keepsEpochs) void rig.gameStore.read((sql) => sql.query("SELECT 1", []));
    const clients = ["1", "2"].map((token) => rig.join({ token, room: "x", via: "ws://a" }));
    await rig.advance(1);
    const joins = rig.output.printed.splice(0);
    rig.processes[0].isCutOff = true;
    await rig.advance(LEASE + 1);
    /** A whole session at process b. Returns what its room printed. */
    async function playElsewhere(token: string, name: string) {
      const client = rig.join({ token, room: name, via: "ws://b" });
      await rig.advance(1);
      void client.close();
      await rig.advance(1);
      return rig.output.printed.splice(0);
    }
    async function reconnect() {
      rig.processes[0].isCutOff = false;
      await rig.advance(1);
      return rig.output.printed.splice(0).toSorted();
    }
    return { rig, clients, joins, playElsewhere, reconnect };
  }

  it("saves no player who has had a later session, even one that has ended, which has a higher epoch", async () => {
    const { clients, joins, playElsewhere, reconnect } = await cutOff();
    const [later] = await playElsewhere("1", "y");
    const [first, second] = [joins.find((line) => line.includes("join 1"))!, later].map(
      (line) => line.split(" ")[3],
    );
    expect([first, Number(second) > Number(first)]).toEqual([expect.stringMatching(/^\d+$/), true]);
    expect(await reconnect()).toEqual(["x dropped 1"]);
    expect(clients.map(({ events }) => events.at(-1))).toEqual([
      "out: this account has signed in somewhere else",
      "join",
    ]);
  });

  it("defers the saves of those who leave meanwhile, however long, and then makes those that are safe", async () => {
    const { rig, clients, playElsewhere, reconnect } = await cutOff();
    await playElsewhere("1", "y");
    for (const client of clients) void client.close();
    await rig.advance(700);
    expect(rig.output.printed).toEqual([]);
    expect(await reconnect()).toEqual(["x dropped 1", "x leave 2", "x stop"]);
  });

  it.each([true, false])(
    "gets no OnStop after a later owner, and saves its players; they had left: %s",
    async (haveLeft) => {
      const { clients, playElsewhere, reconnect } = await cutOff();
      await playElsewhere("3", "x");
      if (haveLeft) for (const client of clients) void client.close();
      expect((await reconnect()).filter((line) => !line.includes("join"))).toEqual([
        "x leave 1",
        "x leave 2",
      ]);
    },
  );

  it("learns of later sessions and owners from the game's store, if the directory has forgotten them", async () => {
    const { rig, clients, playElsewhere, reconnect } = await cutOff(true);
    await playElsewhere("1", "x");
    for (const client of clients) void client.close();
    rig.loseData();
    await rig.advance(LEASE + 1);
    const printed = [...(await reconnect()), ...(await reconnect())];
    expect(printed.map(String).toSorted()).toEqual(["x dropped 1", "x leave 2"]);
  });

  it("saves everything if it has to stop before it can know", async () => {
    const { rig } = await cutOff();
    rig.processes[0].terminate(0);
    await rig.advance(1);
    expect(rig.output.printed.slice(0, 3).toSorted()).toEqual(["x leave 1", "x leave 2", "x stop"]);
  });
});

it("lets no save go backwards, whichever processes are cut off and wherever a player signs in", () => {
  const step = fc.tuple(fc.constantFrom("cut", "mend", "join", "join", "leave"), fc.nat(2), fc.nat(80));
  const property = fc.asyncProperty(fc.array(step, { minLength: 12 }), async (steps) => {
    const saves: number[] = [];
    const room: SetUpRoom<Untyped> = () => {
      let own = 0;
      return { onPlayerJoin: (_uid, _account, epoch) => (own = epoch), onPlayerLeave: () => saves.push(own) };
    };
    const rig = virtualCluster({}, { authenticate, room });
    const clients = [];
    for (const [what, index, tenths] of steps) {
      const process = rig.processes[index];
      if (what === "join") clients.push(rig.join({ token: "1", room: `r${tenths % 3}`, via: process.url }));
      else if (what === "leave") void clients.at(-1 - index)?.close();
      else process.isCutOff = what === "cut";
      await rig.advance(tenths / 10);
    }
    for (const process of rig.processes) process.isCutOff = false;
    for (const client of clients) void client.close();
    await rig.advance(2);
    expect(saves).toEqual(saves.toSorted((a, b) => a - b));
  });
  return fc.assert(property, { seed: 4, numRuns: 60 });
});

describe("what OnStop returned", () => {
  /** The room r counts its starts, and its process has just been told to stop. */
  async function moving(loadSeconds = 0) {
    const folder = tempFolder();
    const starts: unknown[] = [];
    const room: SetUpRoom<Untyped> = ({ name, saved }) =>
      name === "main"
        ? {}
        : {
            onStart() {
              starts.push(saved);
              if (saved !== undefined)
                return new Promise<void>((end) => rig.time.scheduler.after(loadSeconds, end));
              return undefined;
            },
            onStop: () => "gold",
          };
    const backup = new HandoffFiles(folder, (_, text) => expect.unreachable(text));
    const rig = virtualCluster({}, { room, backup });
    const client = rig.join({ room: "r" });
    await rig.advance(1);
    const setReachable = (isReachable: boolean) =>
      rig.processes.forEach((process) => (process.isCutOff = !isReachable));
    return { rig, client, starts, owner: rig.owners("r")[0], setReachable, files: () => readdirSync(folder) };
  }

  it.each([0.03, 0.05, 0.1, 0.2, 0.4])(
    "arrives if the store loses its data %d s into the move",
    async (seconds) => {
      const { rig, starts, owner, files } = await moving();
      owner.terminate(0);
      await rig.advance(seconds);
      rig.loseData();
      await rig.advance(20);
      expect([starts, owner.hasExited, owner.rooms.unsavedRooms, files()]).toEqual([
        [undefined, "gold"],
        true,
        0,
        [],
      ]);
    },
  );

  it("arrives after an outage that is longer than a lease, and is in a file meanwhile", async () => {
    const { rig, starts, owner, setReachable, files } = await moving();
    setReachable(false);
    owner.terminate(0);
    await rig.advance(12);
    expect([files().length, owner.hasExited]).toEqual([1, false]);
    rig.loseData();
    setReachable(true);
    await rig.advance(20);
    expect([starts, owner.rooms.unsavedRooms, files()]).toEqual([[undefined, "gold"], 0, []]);
  });

  it("arrives from its file if the store returns only after the process has gone", async () => {
    const { rig, starts, owner, setReachable, files } = await moving();
    setReachable(false);
    owner.terminate(0);
    await rig.advance(20);
    expect([owner.hasExited, owner.rooms.unsavedRooms]).toEqual([true, 1]);
    expect(rig.output.logs.at(-1)).toMatch(new RegExp(`^\\[r\\] .*OnStop returned stays in .*${files()[0]}`));
    rig.loseData();
    setReachable(true);
    await rig.advance(20);
    expect([starts, files()]).toEqual([[undefined, "gold"], []]);
  });

  it("arrives if the store loses it after every process has gone", async () => {
    const { rig, starts, owner } = await moving();
    for (const process of rig.processes) process.terminate(0);
    await rig.advance(5);
    rig.loseData();
    rig.processes.push(rig.startProcess("ws://d"));
    await rig.advance(20);
    expect([starts, owner.rooms.unsavedRooms]).toEqual([[undefined, "gold"], 0]);
  });

  it("never replaces a later owner's room, and is kept for people then", async () => {
    const { rig, starts, owner, files } = await moving();
    owner.isCutOff = true;
    owner.terminate(0);
    await rig.advance(LEASE + 1);
    rig.join({ room: "r" });
    await rig.advance(2);
    owner.isCutOff = false;
    await rig.advance(5);
    expect([starts, files()]).toEqual([[undefined, undefined], [expect.stringMatching(/\.json\.unused$/)]]);
    expect(rig.output.logs).toContainEqual(
      expect.stringMatching(/started without what OnStop returned.*\.unused/),
    );
  });

  it.each([false, true])(
    "outlives a next process that dies while it loads; the store lost its data: %s",
    async (isLost) => {
      const { rig, starts, owner } = await moving(30);
      owner.terminate(0);
      await rig.advance(4);
      if (isLost) rig.loseData();
      await rig.advance(3);
      rig.owners("r")[0].kill();
      await rig.advance(20);
      expect(starts).toEqual([undefined, "gold", "gold"]);
    },
  );

  it("is not given again to a room that has used it and ended", async () => {
    const { rig, client, starts, owner } = await moving();
    owner.terminate(0);
    await rig.advance(3);
    void client.close();
    await rig.advance(1);
    rig.join({ room: "r" });
    await rig.advance(1);
    expect(starts).toEqual([undefined, "gold", undefined]);
  });

  it("is read from a file of version 1, and any other file is reported and left", async () => {
    const folder = tempFolder();
    const logs: string[] = [];
    const starts: unknown[] = [];
    cpSync(join(import.meta.dirname, "fixtures/handoffs-1"), folder, { recursive: true });
    writeFileSync(join(folder, "5.json"), '{ "version": 2 }');
    const backup = new HandoffFiles(folder, (_, text) => logs.push(text));
    const rig = virtualCluster({}, { backup, room: ({ saved }) => void starts.push(saved) });
    await rig.advance(6);
    expect([starts, readdirSync(folder)]).toEqual([["gold"], ["5.json"]]);
    expect(logs[0]).toMatch(/5\.json is no handoff that this version can read/);
  });
});
