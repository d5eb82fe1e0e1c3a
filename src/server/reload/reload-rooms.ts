import type { Scheduler } from "../../core/time/scheduler.js";
import type { Game } from "../../game/game.js";
import type { Room } from "../room/room.js";

/**
 * This many rooms try an edit together, and one failure refuses it. The others follow one in each turn of the
 * event loop, so that play goes on.
 */
const FIRST_BATCH_ROOMS = 16;

/** All of these rooms take the edit, or none does. */
function reloadTogether(rooms: Room[], game: Game, isTrial = false): string | undefined {
  const prepared: Room[] = [];
  let problem: string | undefined;
  for (const room of rooms) {
    prepared.push(room);
    problem =
      room.receive({ type: "prepareReload", game }) ??
      (room.isOpen() ? undefined : "it has stopped the room");
    if (problem !== undefined) {
      problem = `[${room.lease.name}] ${problem}`;
      break;
    }
  }
  for (const room of prepared)
    room.receive({ type: "finishReload", takesEdit: problem === undefined && !isTrial });
  const stopped = prepared.find((room) => room.failure !== undefined);
  return problem ?? (stopped && `[${stopped.lease.name}] it has stopped the room`);
}

/** Returns the report if the edit is refused, and otherwise the rooms that have yet to take it. */
export function reloadFirstBatch(all: Room[], game: Game, isTrial = false): string | Room[] {
  const open = all.filter((room) => room.isOpen());
  const oneOfEachKind = new Map(open.toReversed().map((room) => [room.lease.kind, room]));
  const rooms = [...new Set([...open.slice(0, 1), ...oneOfEachKind.values(), ...open])];
  return (
    reloadTogether(rooms.splice(0, Math.max(FIRST_BATCH_ROOMS, oneOfEachKind.size)), game, isTrial) ?? rooms
  );
}

export function reloadRemaining(rooms: Room[], game: Game, scheduler: Scheduler, done: () => void): void {
  const room = rooms.pop();
  if (room === undefined) return done();
  const failure = room.isOpen() ? reloadTogether([room], game) : undefined;
  if (failure !== undefined) room.log("error", `This room keeps its old code: ${failure}`);
  scheduler.soon(() => reloadRemaining(rooms, game, scheduler, done));
}
