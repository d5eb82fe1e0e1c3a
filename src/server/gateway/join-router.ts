import { type Log, warnOnce } from "../../core/log.js";
import type { Scheduler } from "../../core/time/scheduler.js";
import type { Settings } from "../../game/settings.js";
import type { Directory } from "../cluster/directory.js";
import type { Address, RoomLease, Placement } from "../cluster/store.js";
import { type Session, tryAgain } from "./session.js";
import { explainUnknownKind, findKind, MADE_UP, MAIN, planOf } from "../kinds.js";
import type { Player } from "../room/player.js";
import type { Room } from "../room/room.js";

/** What an join router needs of its process's rooms. */
export interface LocalRooms {
  find(name: string): Room | undefined;
  mayOpen(name: string): boolean;
  /** Why it may not, unless that is soon over. */
  obstacle(): string | undefined;
  /** Nothing if it has failed to start, or the process has begun to stop. */
  open(roomLease: RoomLease): Room | undefined;
}

export interface JoinRouterOptions {
  settings: Settings;
  scheduler: Scheduler;
  log: Log;
  directory: Directory;
  localRooms: LocalRooms;
  makeUpName: (kind: string) => string;
  passOf: (session: Session) => string;
  onSeated: (player: Player) => void;
}

const ROOM_NAME = /^\P{Cc}{1,128}$/u;

function urlFor({ isTcp }: Session, address: Address | undefined): string | undefined {
  return isTcp ? address?.tcpUrl : address?.url;
}

/** Takes a client that has signed in to a seat, or sends it to the process that has its room. */
export class JoinRouter {
  private readonly warnOnce: (text: string) => void;

  constructor(private readonly options: JoinRouterOptions) {
    this.warnOnce = warnOnce(options.log);
  }

  place(session: Session): void {
    const { settings, directory, localRooms, makeUpName } = this.options;
    const { uid, link, hello } = session;
    const wanted = hello.kind ?? "";
    const isMatch = hello.room === "" && wanted !== "";
    const name = isMatch ? makeUpName(wanted) : hello.room || MAIN;
    const kindName = wanted === "" || name === MAIN ? MAIN : wanted;
    const kind = findKind(settings, kindName);
    if (kind === undefined) return link.close(explainUnknownKind(settings, kindName));
    const room = localRooms.find(name);
    if (room !== undefined) return this.enter(session, room, false);
    if (!ROOM_NAME.test(name))
      return link.close("a room's name has at most 128 characters, and no control characters");
    const mayCreate = name === MAIN || (!kind.scriptsOnly && (isMatch || !name.includes(MADE_UP)));
    const request = {
      name,
      plan: mayCreate ? planOf(kindName, kind) : undefined,
      mayOwn: localRooms.mayOpen(name),
    };
    const follow = (placement: Placement | undefined): void => this.follow(session, placement, isMatch);
    if (isMatch) directory.ask("matchRoom", { ...request, uid, kind: kindName }, follow);
    else directory.ask("claimRoom", request, follow);
  }

  private follow(session: Session, placement: Placement | undefined, isMatch: boolean): void {
    const { directory, localRooms } = this.options;
    const { link } = session;
    switch (placement?.status) {
      case "granted": {
        const room = localRooms.open(placement.roomLease);
        if (room?.isOpen() === true) return this.enter(session, room, isMatch);
        if (room !== undefined) return link.close("the room closed as it started");
        // Another process may run other scripts.
        return localRooms.obstacle() === undefined
          ? link.close("the room could not start", true)
          : this.wait(session);
      }
      case "yours": {
        const room = localRooms.find(placement.name);
        if (room !== undefined) return this.enter(session, room, isMatch);
        // It has closed since, or the store is behind.
        directory.tell("releaseRoom", { name: placement.name });
        return this.wait(session);
      }
      case "elsewhere":
        return this.redirect(session, placement.address);
      case "none":
        return link.close(isMatch ? "no room of this kind has a free seat" : "there is no such room");
      case "full": {
        const obstacle = localRooms.obstacle();
        return obstacle === undefined ? this.wait(session) : link.close(obstacle, true);
      }
      case "wait":
      case undefined:
        return this.wait(session);
    }
  }

  private enter(session: Session, room: Room, isMatch: boolean): void {
    const { directory, passOf, onSeated } = this.options;
    const { uid, link, hello } = session;
    const { name, kind } = room.roomLease;
    const isOtherKind = hello.kind !== undefined && hello.kind !== "" && hello.kind !== kind;
    const refusal = isOtherKind ? `the room is of the kind "${kind}"` : room.seats.refusalOf(uid);
    if (link.isOpen && room.isOpen() && refusal === undefined)
      return onSeated(room.admit(session, passOf(session), urlFor(session, directory.address) ?? ""));
    if (isMatch) directory.tell("updateRoom", { name, uid, ...room.occupancy() });
    // The successor of a room that is closing must see what it saved.
    if (isMatch || refusal === undefined || !room.isOpen()) this.wait(session);
    else link.close(refusal);
  }

  private redirect(session: Session, address: Address): void {
    const { directory, passOf } = this.options;
    const url = urlFor(session, address);
    if (url === undefined)
      return session.link.close("the room's process has no public address for native clients");
    if (address.url !== directory.address?.url) return session.link.redirect(url, passOf(session));
    this.warnOnce(
      `Joins are waiting for another process with the public address ${url}. Unless it has just died, give each its own.`,
    );
    this.wait(session);
  }

  private wait(session: Session): void {
    tryAgain(session, this.options.directory, this.options.scheduler, () => this.place(session));
  }
}
