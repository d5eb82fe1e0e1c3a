import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, it } from "vitest";
import { CHANGES_ID, POSES_ID } from "../../../core/replica/format.js";
import { builtFile } from "../../../vm/node.js";
import { StateFields } from "../replication/state-fields.js";
import { ROOT } from "../../../../test/support/games.js";
import { onEachLua } from "../../../../test/support/luas.js";
import { type Push, rig } from "./rig.js";

const at = (x: number, z = 0) => ({ x, y: 0, z });
const hex = (bytes: Uint8Array | undefined) => Buffer.from(bytes ?? []).toString("hex");
const size = (pushes: Push[]) => pushes.reduce((sum, { bytes }) => sum + bytes.length, 0);

function stateOf(message: string): StateFields {
  const state = new StateFields("Note");
  state.assign(Buffer.from(message, "hex"));
  return state;
}

it("sends the bytes of the wire format's example", () => {
  const { world, link, tick, deliver } = rig();
  const entity = world.spawn({ kind: "a", position: at(1), state: stateOf("082a") });
  const first = deliver(tick());
  world.setPosition(entity, at(1.2));
  const bodies = [first[0].bytes, link.acks[0], tick()[0].bytes];
  const page = readFileSync(join(ROOT, "docs/wire-format.md"), "utf8");
  const printed = [...page.matchAll(/^-[345] +((?: [0-9a-f]{2})+)/gm)].map(([, text]) =>
    text.replaceAll(" ", ""),
  );
  expect(printed).toEqual(bodies.map(hex));
});

it("sends nothing while nothing changes, and of a state only the fields that have", () => {
  const { world, replica, tick, deliver } = rig();
  const long = `12ff01${"61".repeat(255)}`;
  const group = "1b08011b1c1c";
  const { state } = world.spawn({ kind: "a", state: stateOf(`0801${long}${group}20012002`) });
  deliver(tick());
  expect(Array.from({ length: 20 }, tick).flat()).toEqual([]);
  state!.assign(Buffer.from(`0802${long}${group}`, "hex"));
  expect(size(deliver(tick()))).toBeLessThan(30);
  expect(hex(replica.all()[0].state)).toBe(`0802${long}${group}`);
});

it("splits poses into datagrams, each of use without the others", () => {
  const { world, replica, tick, deliver } = rig();
  const entities = Array.from({ length: 2000 }, () => world.spawn({ kind: "a" }));
  deliver(tick());
  for (const entity of entities) world.setPosition(entity, { x: 999_999, y: -999_999, z: entity.id });
  const parts = tick();
  expect(parts.filter(({ id, bytes }) => id !== POSES_ID || bytes.length > 995)).toEqual([]);
  deliver(parts.slice(1).toReversed());
  const moved = replica
    .all()
    .filter(({ id, interpolationBuffer }) => interpolationBuffer.poseAt(Infinity).z === id).length;
  expect(moved).toBeGreaterThan(1880);
  expect(moved).toBeLessThan(2000);
});

it("goes on with poses while a keyframe is lost, and ends exactly with every pose lost", () => {
  const { world, replica, tick, deliver } = rig();
  const entity = world.spawn({ kind: "a" });
  deliver(tick());
  const newest = () => replica.all()[0].interpolationBuffer.poseAt(Infinity).x;
  const stalled: Push[] = [];
  for (let step = 1; step <= 30; step++) {
    world.setPosition(entity, at(step));
    for (const push of tick()) {
      if (push.id === CHANGES_ID) stalled.push(push);
      else deliver([push]);
    }
    expect(step - newest()).toBeLessThanOrEqual(1);
  }
  expect(stalled).toHaveLength(1);
  deliver(stalled);
  world.setPosition(entity, at(-12.34));
  for (let step = 0; step < 10; step++) deliver(tick().filter(({ id }) => id === CHANGES_ID));
  expect([replica.all()[0].pose().x, tick()]).toEqual([-12.34, []]);
});

it("skips ticks under pressure, and then sends the present once", () => {
  const { world, replica, link, tick, deliver } = rig();
  const entity = world.spawn({ kind: "a", state: stateOf("") });
  deliver(tick());
  link.isKeepingUp = false;
  for (let step = 1; step <= 100; step++) {
    world.setPosition(entity, at(step));
    entity.state!.assign(Uint8Array.of(8, step));
    expect(tick()).toEqual([]);
  }
  link.isKeepingUp = true;
  expect(deliver(tick())).toHaveLength(1);
  const [seen] = replica.all();
  expect([seen.interpolationBuffer.poseAt(Infinity).x, hex(seen.state)]).toEqual([100, "0864"]);
});

it("ignores acknowledgements of what was not sent, and falls silent for a client that gives no other", () => {
  const { world, tick } = rig();
  const entity = world.spawn({ kind: "a" });
  const counts = Array.from({ length: 100 }, (_, step) => {
    for (const bytes of ["", "00", "02", "ff", "ffffffff0f"])
      world.replicator.acknowledge(1, Buffer.from(bytes, "hex"));
    world.replicator.acknowledge(2, Uint8Array.of(1));
    world.setPosition(entity, at(step));
    return tick().length;
  });
  expect([counts[1], Math.max(...counts.slice(60))]).toEqual([1, 0]);
});

it("hides what has left the range from a client that withholds its acknowledgements", () => {
  const { world, tick } = rig();
  world.spawn({ kind: "eye", owner: 1 });
  const entity = world.spawn({ kind: "a", position: at(30) });
  const counts = Array.from({ length: 45 }, (_, step) => {
    world.setPosition(entity, at(30 + step));
    return tick().length;
  });
  expect([counts[20], Math.max(...counts.slice(27))]).toEqual([1, 0]);
});

onEachLua(({ program, flags }) => {
  it("the client's half shows what JavaScript shows, at every tick of a lossy run", () => {
    const { world, replica, link, clock, tick, deliver } = rig({ seesAll: true });
    const script: string[] = [];
    const expected: string[] = [];
    let late: Push[] = [];
    for (let step = 0; step < 120; step++) {
      if (step % 9 === 0)
        world.spawn({ kind: "é", owner: step % 2 ? -7 : undefined, state: stateOf("0801") });
      for (const entity of world.scene.bodies.values()) {
        const phase = step + entity.id * 7;
        if (phase % 53 === 0) world.destroy(entity);
        else if (phase % 31 === 0) world.teleport(entity, at(-step, step));
        else if (phase % 11 === 0) entity.state!.assign(Uint8Array.of(16, step));
        else if (phase % 20 < 14) {
          world.setPosition(entity, {
            x: entity.x - 0.13,
            y: Math.sin(phase),
            z: entity.z + Math.cos(phase / 5),
          });
          world.setHeading(entity, -phase / 3);
        }
      }
      const pushes = tick();
      const arriving = [...pushes.filter(({ id }) => id === CHANGES_ID || step % 3 === 0), ...late];
      late = pushes.filter(({ id }) => id === POSES_ID && step % 3 === 1);
      script.push(
        `time ${clock.now()}`,
        ...deliver(arriving).map(({ id, bytes }) => `${id} ${hex(bytes)}`),
        "show 0",
      );
      expected.push(...link.acks.splice(0).map((bytes) => `ack ${hex(bytes)}`));
      for (const entity of replica.all()) {
        const pose = Object.values(entity.pose()).map((value: number) => Math.floor(value * 1e6));
        expected.push([entity.id, entity.kind, entity.owner ?? "nil", hex(entity.state), ...pose].join(" "));
      }
    }
    const library = fileURLToPath(builtFile("Tidewire.lua"));
    const { stdout, stderr } = spawnSync(
      program,
      [...flags, join(import.meta.dirname, "replay.lua"), library],
      {
        input: script.join("\n"),
        encoding: "utf8",
      },
    );
    expect([stderr, stdout.trim().split(/\r?\n/)]).toEqual(["", expected]);
  });
});

describe("in a session with very many adds and jumps", () => {
  /** Leaves both ends as that many adds and removals would. */
  function useHandlesUpTo({ world, replica }: ReturnType<typeof rig>, handle: number): void {
    world.replicator["views"].get(1)!["lastHandle"] = replica["lastHandle"] = handle;
  }

  it.each([2 ** 28 - 1, 2 ** 28, 2 ** 28 + 1, 2 ** 29, 2 ** 31 + 5, 2 ** 32 - 2 ** 25])(
    "entities move after %i handles, and no others do",
    (handles) => {
      const session = rig();
      const { world, replica, tick, deliver } = session;
      useHandlesUpTo(session, 2 ** 28 - 2);
      world.spawn({ kind: "statue", position: at(7) });
      if (handles >= 2 ** 28) world.spawn({ kind: "statue", position: at(7) });
      deliver(tick());
      useHandlesUpTo(session, handles);
      const runners = Array.from({ length: 400 }, () => world.spawn({ kind: "runner" }));
      for (let step = 0; step <= 10; step++) {
        for (const runner of runners) world.setPosition(runner, at(step * step, step));
        const poses = deliver(tick()).filter(({ id }) => id === POSES_ID);
        for (const { bytes } of poses) expect(bytes.length).toBeLessThan(990);
        const samplesOf = (kind: string) =>
          replica
            .all()
            .flatMap((entity) => (entity.kind === kind ? [entity.interpolationBuffer.samples] : []));
        for (const samples of samplesOf("statue")) expect(samples).toMatchObject([{ x: 700 }]);
        expect(samplesOf("runner").map((samples) => samples.at(-1)!.x)).toEqual(
          Array(400).fill(step * step * 100),
        );
      }
      expect(replica.all().length).toBeGreaterThan(400);
    },
  );

  it("the session ends before a handle would overflow", () => {
    const session = rig();
    useHandlesUpTo(session, 2 ** 32 - 1);
    session.world.spawn({ kind: "a" });
    expect(session.tick()).toEqual([]);
    expect(session.link.closed).toEqual([expect.stringContaining("used up its entity handles")]);
  });
});
