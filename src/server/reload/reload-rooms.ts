import type { Scheduler } from "../../core/time/scheduler.js";
import type { Game } from "../../game/game.js";
import type { Room } from "../room/room.js";

/** Up to this many rooms try an edit together, and one failure refuses it. */
const FIRST_BATCH_ROOMS = 16;
/** No more rooms join that batch once it has taken this long, since nobody plays meanwhile. */
const FIRST_BATCH_MS = 50;

/**
 * After a room whose reload was slow, the others play for this long. A request needs several turns of the event loop,
 * and would otherwise wait for a reload in each.
 */
const PLAY_SECONDS = 0.02;
const SLOW_ROOM_MS = 20;

interface Trial {
  prepared: Room[];
  problem: string | undefined;
}

/** Has rooms try the edit, until one fails or the time is up. `finish` must follow in the same turn. */
function prepare(rooms: Room[], game: Game, scheduler: Scheduler): Trial {
  const deadline = scheduler.now() + FIRST_BATCH_MS;
  const prepared: Room[] = [];
  for (const room of rooms) {
    prepared.push(room);
    const problem =
      room.receive({ type: "prepareReload", game }) ??
      (room.isOpen() ? undefined : "it has stopped the room");
    if (problem !== undefined) return { prepared, problem: `[${room.lease.name}] ${problem}` };
    if (scheduler.now() > deadline) break;
  }
  return { prepared, problem: undefined };
}

/** All of the rooms take the edit, or none does. Returns the report if it has failed. */
function finish({ prepared, problem }: Trial, mayTake: boolean): string | undefined {
  for (const room of prepared)
    room.receive({ type: "finishReload", takesEdit: mayTake && problem === undefined });
  const stopped = prepared.find((room) => room.failure !== undefined);
  return problem ?? (stopped && `[${stopped.lease.name}] it has stopped the room`);
}

/**
 * Calls `done` with the report if the edit is refused, and otherwise with the rooms that have yet to take it. No room
 * takes an edit before one of each kind has tried it. Where that is too slow for one turn of the event loop, the first
 * kinds only try it, and take it later with the others. With `isTrial`, no room takes it.
 */
export function reloadFirstBatch(
  listRooms: () => Room[],
  game: Game,
  scheduler: Scheduler,
  done: (outcome: string | Room[]) => void,
  isTrial = false,
  triedKinds: string[] = [],
): void {
  const open = listRooms().filter((room) => room.isOpen());
  const untried = open.filter((room) => !triedKinds.includes(room.lease.kind));
  const oneOfEachKind = new Map(untried.toReversed().map((room) => [room.lease.kind, room]));
  const rooms = [...new Set([...untried.slice(0, 1), ...oneOfEachKind.values(), ...open])];
  const trial = prepare(rooms.slice(0, Math.max(FIRST_BATCH_ROOMS, oneOfEachKind.size)), game, scheduler);
  const hasTriedAll = trial.prepared.length >= oneOfEachKind.size;
  const problem = finish(trial, hasTriedAll && !isTrial);
  if (problem !== undefined || hasTriedAll) return done(problem ?? rooms.slice(trial.prepared.length));
  const kinds = [...triedKinds, ...trial.prepared.map((room) => room.lease.kind)];
  scheduler.after(PLAY_SECONDS, () => reloadFirstBatch(listRooms, game, scheduler, done, isTrial, kinds));
}

/** The other rooms follow one at a time. */
export function reloadRemaining(rooms: Room[], game: Game, scheduler: Scheduler, done: () => void): void {
  if (rooms.length === 0) return done();
  function reloadNext(): void {
    const room = rooms.pop();
    if (room === undefined) return done();
    const startedAt = scheduler.now();
    const failure = room.isOpen() ? finish(prepare([room], game, scheduler), true) : undefined;
    if (failure !== undefined) room.log("error", `This room keeps its old code: ${failure}`);
    if (scheduler.now() - startedAt > SLOW_ROOM_MS) scheduler.after(PLAY_SECONDS, reloadNext);
    else scheduler.soon(reloadNext);
  }
  scheduler.after(PLAY_SECONDS, reloadNext);
}
