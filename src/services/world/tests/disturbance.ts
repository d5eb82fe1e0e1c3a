import { vi } from "vitest";
import { ServerLink } from "../../../core/link/server-link.js";
import { CHANGES_ID, POSES_ID } from "../../../core/replica/format.js";
import type { Scheduler } from "../../../core/time/scheduler.js";

export function seeded(seed: number) {
  let state = seed;
  return (most = 1) => ((state = (state * 48_271) % 2_147_483_647) / 2_147_483_647) * most;
}

export type Random = ReturnType<typeof seeded>;

/**
 * Poses are lost, repeated and late, and changes stall in order, so that each kind overtakes the other.
 * Each link has its own random numbers, so what one client is sent changes nothing for another.
 */
export function disturbPushes(scheduler: Scheduler, seed: number, loss: number) {
  const push = Reflect.get(ServerLink.prototype, "push");
  const links = new Map<unknown, { random: Random; stalledUntil: number }>();
  vi.spyOn(ServerLink.prototype, "push").mockImplementation(function (this: ServerLink<unknown>, ...args) {
    if (!links.has(this)) links.set(this, { random: seeded(seed + links.size), stalledUntil: 0 });
    const link = links.get(this)!;
    const { random } = link;
    const send = () => push.apply(this, args);
    if (args[0] === POSES_ID) {
      for (const chance of [1 - loss, 0.05]) if (random() < chance) scheduler.after(random() ** 4, send);
    } else if (args[0] === CHANGES_ID) {
      const arrival = scheduler.now() + (random() < loss / 3 ? random(900) : 0);
      link.stalledUntil = Math.max(arrival, link.stalledUntil + 0.001);
      scheduler.at(link.stalledUntil, send);
    } else send();
  });
}
