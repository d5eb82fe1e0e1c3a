// Gives a running match's empty seats to waiting tickets. All of this runs in the match's process.

import type { RoomContext } from "../../server/room/context.js";
import type { RoomVacancy } from "./messages.js";

export type MatchRoom = Pick<RoomContext, "lease" | "hooks" | "seats" | "receive"> & {
  /** False while it is locked, draining or closing. */
  takesStrangers(): boolean;
  flushMessages(): void;
};

/** The list goes into the directory at each join. */
const MOST_REPLACED = 64;

export function vacancyOf(room: MatchRoom, teamSize: number): RoomVacancy | undefined {
  const { seats, lease } = room;
  const { teams, tags, rating, replaced } = seats.match!;
  if (!room.takesStrangers() || seats.taken === 0 || seats.taken >= lease.capacity) return undefined;
  const freeSeats = teams.map((team) => teamSize - team.filter((uid) => seats.isHeldBy(uid)).length);
  if (freeSeats.every((free) => free === 0)) return undefined;
  return { room: lease.name, tags, rating, freeSeats, excluded: [...teams.flat(), ...replaced] };
}

/** Keeps seats for all of these players, who are listed by team, or for none. They replace those who have left. */
export function refill(room: MatchRoom, teamSize: number, newcomers: number[][]): boolean {
  room.flushMessages();
  const { seats } = room;
  const before = seats.match!;
  const vacancy = vacancyOf(room, teamSize);
  const uids = newcomers.flat();
  if (vacancy === undefined || uids.some((uid) => vacancy.excluded.includes(uid))) return false;
  if (newcomers.some((added, team) => added.length > (vacancy.freeSeats[team] ?? 0))) return false;

  const replaced = [...before.replaced];
  const teams = before.teams.map((team, index) => {
    const added = newcomers[index];
    const surplus = Math.max(0, team.length + added.length - teamSize);
    const gone = team.filter((uid) => !seats.isHeldBy(uid)).slice(0, surplus);
    replaced.push(...gone);
    return [...team.filter((uid) => !gone.includes(uid)), ...added];
  });
  // The event stores the room's state in the directory, so the teams change first.
  seats.match = { ...before, teams, replaced: replaced.slice(-MOST_REPLACED) };
  if (room.receive({ type: "seats", uids }) === undefined) return true;
  seats.match = before;
  return false;
}
