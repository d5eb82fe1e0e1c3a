import type { Scheduler } from "../../core/time/scheduler.js";
import type { Directory } from "../cluster/directory.js";
import { type ClaimedSession, mayEvict } from "../cluster/store.js";
import type { Sessions } from "../room/members.js";
import { type Session, type SessionLink, sessionIdOf } from "./session.js";

export const REPLACED = "this account has signed in somewhere else";

/** A client that returns by itself may end its lost session, and its own earlier tries, but not one that has replaced it. */
export function evictsOf({ hello, isNewGuest }: Session): string {
  return isNewGuest || hello.lostKey !== "" ? sessionIdOf(hello.lostKey) : "*";
}

/** Gives each UID to one session of this process at a time. The next session waits until the room has finished with the last. */
export class UserClaims implements Sessions {
  private readonly holders = new Map<number, Session>();
  private readonly successors = new Map<number, { session: Session; onAcquired: () => void }>();

  constructor(
    private readonly directory: Directory,
    private readonly scheduler: Scheduler,
  ) {}

  has(uid: number): boolean {
    return this.holders.has(uid);
  }

  all(): Session[] {
    return [...this.holders.values()];
  }

  find(uid: number): Session | undefined {
    return this.holders.get(uid);
  }

  linkOf(uid: number): SessionLink {
    return this.holders.get(uid)!.link;
  }

  credentialsOf(uid: number): (string | undefined)[] {
    const { token, pass, account } = this.holders.get(uid)!.hello;
    return [token, pass, account?.password, account?.session, account?.device];
  }

  /** Calls `onAcquired` when the session has its UID. A session that may not have it is closed instead. */
  acquire(session: Session, onAcquired: () => void): void {
    const { uid } = session;
    const [holder, rival] = [this.holders.get(uid), this.successors.get(uid)?.session];
    if (holder === undefined && rival === undefined) {
      this.holders.set(uid, session);
      return onAcquired();
    }
    const living = [rival, holder].find((other) => other?.link.isOpen);
    if (
      living !== undefined &&
      !mayEvict(evictsOf(session), { sessionId: sessionIdOf(living.key), evicts: evictsOf(living) })
    )
      return session.link.close(REPLACED);
    this.successors.set(uid, { session, onAcquired });
    rival?.link.close(REPLACED);
    holder?.link.close(REPLACED);
  }

  /** For a session that has ended before it reached a room. */
  withdraw(session: Session): void {
    const { uid } = session;
    if (this.successors.get(uid)?.session === session) this.successors.delete(uid);
    if (this.holders.get(uid) === session) this.release(uid);
  }

  release(uid: number): void {
    const wasUnused = this.holders.get(uid)?.room === undefined;
    this.holders.delete(uid);
    this.directory.notify("releaseUser", { uid, wasUnused });
    if (!this.successors.has(uid)) return;
    // Later, since the last room's script may still be running.
    this.scheduler.soon(() => {
      const successor = this.successors.get(uid);
      if (successor === undefined || this.holders.has(uid)) return;
      this.successors.delete(uid);
      this.holders.set(uid, successor.session);
      successor.onAcquired();
    });
  }

  sessions(): ClaimedSession[] {
    return this.all().flatMap(({ uid, key, epoch, roomName }) =>
      epoch === 0 ? [] : [{ uid, sessionId: sessionIdOf(key), epoch, room: roomName || undefined }],
    );
  }

  /** Ends a session whose account has signed in at another process. If it `isLost`, its room must not save it. */
  evict(uid: number, sessionId: string, isLost: boolean): void {
    const holder = this.holders.get(uid);
    if (holder === undefined || sessionIdOf(holder.key) !== sessionId) return;
    if (isLost) holder.room?.receive({ type: "superseded", uid });
    holder.link.close(REPLACED);
  }
}
