import type { Rooms } from "../rooms.js";
import { Profile } from "./profile.js";
import type { ProfileNode } from "./tree.js";

export type LiveProfile = { root: ProfileNode; problem?: undefined } | { problem: string };

/** Profiles a running room for a while. The answer is undefined if this process does not have the room. */
export async function profileRoom(
  rooms: Rooms,
  name: string,
  seconds: number,
): Promise<LiveProfile | undefined> {
  const room = rooms.find(name);
  if (room === undefined) return undefined;
  const { script } = room.runtime;
  if (script === undefined)
    return { problem: `The room ${name} runs TypeScript. Profile it with node --cpu-prof.` };
  if (script.vm.guard.sampler !== undefined)
    return { problem: `The room ${name} is being profiled already.` };
  const profile = new Profile();
  const stop = profile.watchRoom(room);
  await new Promise<void>((resolve) => rooms.scheduler.after(seconds, resolve));
  stop();
  return { root: profile.root };
}
