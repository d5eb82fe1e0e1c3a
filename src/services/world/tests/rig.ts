import { byteTools } from "../../../core/js/bytes.js";
import { serverClock } from "../../../core/clock/clock.js";
import { CHANGES_ID } from "../../../core/replica/format.js";
import { Replica } from "../../../core/replica/replica.js";
import { VirtualTime } from "../../../core/time/virtual-time.js";
import { World } from "../world.js";

export interface Push {
  id: number;
  bytes: Uint8Array;
}

/** A world and one replica, with nothing between them: the test delivers each push, or does not. */
export function rig({ seesAll = false } = {}) {
  let now = 1_800_000_000_000;
  const clock = { ...serverClock(new VirtualTime().scheduler), now: () => now };
  const world = new World({ clock, viewRange: 50, level: () => undefined, seed: () => 1 });
  const link = { isKeepingUp: true, acks: [] as Uint8Array[], closed: [] as string[] };
  const pushes: Push[] = [];
  world.replicator.join(1, {
    push: (id, bytes) => void pushes.push({ id, bytes }),
    isKeepingUp: () => link.isKeepingUp,
    close: (reason) => void link.closed.push(reason),
  });
  world.scene.setFocus(1, seesAll ? "All" : undefined);
  const replica = new Replica(byteTools, clock, {
    request(_id, _replyId, bytes) {
      link.acks.push(bytes);
      world.replicator.acknowledge(1, bytes);
    },
  });
  function tick(): Push[] {
    now += 50;
    world.tick(0.05);
    return pushes.splice(0);
  }
  function deliver(given: Push[]): Push[] {
    for (const { id, bytes } of given) {
      if (id === CHANGES_ID) replica.readChanges(bytes);
      else replica.readPoses(bytes);
    }
    return given;
  }
  return { world, replica, link, clock, tick, deliver };
}
