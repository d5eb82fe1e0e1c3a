import type { Later } from "../../api/implementation.js";
import { InputError } from "../../core/js/input-error.js";
import { NetError, SUCCESS } from "../../core/rpc/net-error.js";
import type { ServerContext } from "../../server/context.js";
import { explainService, isService, MADE_UP, ROOM_NAME } from "../../server/kinds.js";
import { MOST_FOUND_AT_ONCE, OFFLINE } from "../../server/player-router.js";
import { ADD_SEATS, ROOM_PROBLEMS } from "../../server/room-router.js";

function checkUid(uid: number): void {
  if (typeof uid !== "number" || (uid | 0) !== uid) throw new InputError(`${String(uid)} is not a UID`);
}

/** What scripts can do with players who are in other rooms. It is the same for Lua and TypeScript. */
export class Presence {
  constructor(private readonly server: ServerContext) {}

  locate(given: Iterable<number>): Later<{ uid: number; room: string }[]> {
    const uids = [...new Set(given)];
    uids.forEach(checkUid);
    if (uids.length > MOST_FOUND_AT_ONCE)
      throw new InputError(`at most ${MOST_FOUND_AT_ONCE} players can be found at once, not ${uids.length}`);
    return (done) =>
      this.server.playerRouter.find(uids, (found, problem) =>
        done(
          found?.map(({ uid, room }) => ({ uid, room })),
          problem,
        ),
      );
  }

  find(uid: number): Later<string | undefined> {
    const locate = this.locate([uid]);
    return (done) => locate((found, problem) => done(found?.at(0)?.room, problem));
  }

  /** Without `bytes`, the message was too large to be encoded. */
  push(uid: number, name: string, bytes: Uint8Array | undefined): number {
    checkUid(uid);
    if (bytes === undefined) return NetError.E_TOO_LARGE;
    return this.server.playerRouter.push(uid, name, bytes) ? SUCCESS : NetError.E_QUEUE_FULL;
  }

  /** The seat comes first, so that a player whom the room would refuse stays where they are. */
  move(uid: number, room: string): Later<boolean> {
    const { playerRouter, game } = this.server;
    checkUid(uid);
    if (typeof room !== "string" || !ROOM_NAME.test(room))
      throw new InputError("a room's name has 1 to 128 characters, and no control characters");
    if (isService(game.settings, room)) throw new InputError(explainService(room));
    return (done) => {
      const end = (problem: string | undefined): void =>
        done(problem === undefined ? true : undefined, problem);
      playerRouter.find([uid], (found, problem) => {
        const player = found?.at(0);
        if (player === undefined) return end(problem ?? OFFLINE);
        if (player.room === room) return end(undefined);
        this.keepSeat(uid, room, (refusal) =>
          refusal === undefined ? playerRouter.move(player, room, end) : end(refusal),
        );
      });
    };
  }

  private keepSeat(uid: number, room: string, done: (problem: string | undefined) => void): void {
    this.server.router.request(room, ADD_SEATS, { uids: [uid], keepsRoles: true }, (outcome) => {
      if (outcome.failure === undefined) return done(outcome.answer);
      // The client's join opens such a room.
      done(
        outcome.failure === "no room" && !room.includes(MADE_UP) ? undefined : ROOM_PROBLEMS[outcome.failure],
      );
    });
  }
}
