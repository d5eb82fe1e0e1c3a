import type { Scheduler } from "../../core/time/scheduler.js";
import type { Directory } from "../cluster/directory.js";
import { mayEvict } from "../cluster/store.js";
import { type Session, tryAgain, visitOf } from "./session.js";

const REPLACED = "this account has signed in somewhere else";

/** A client that returns by itself may end its lost session, and its own earlier tries, but not one that has replaced it. */
function evictsOf({ hello, isNewGuest }: Session): string {
  return isNewGuest || hello.lostKey !== "" ? visitOf(hello.lostKey) : "*";
}

/** Gives each UID to one session at a time, in all processes. The next waits until its room has finished with the last. */
export class UserClaims {
  private readonly holders = new Map<number, Session>();
  private readonly successors = new Map<number, Session>();

  constructor(
    private readonly directory: Directory,
    private readonly scheduler: Scheduler,
    private readonly enter: (session: Session) => void,
  ) {}

  has(uid: number): boolean {
    return this.holders.has(uid);
  }

  claim(session: Session): void {
    const { uid } = session;
    const [holder, rival] = [this.holders.get(uid), this.successors.get(uid)];
    if (holder === undefined && rival === undefined) return this.hold(session);
    const living = [rival, holder].find((other) => other?.link.isOpen);
    if (
      living !== undefined &&
      !mayEvict(evictsOf(session), { visit: visitOf(living.key), evicts: evictsOf(living) })
    )
      return session.link.close(REPLACED);
    this.successors.set(uid, session);
    rival?.link.close(REPLACED);
    holder?.link.close(REPLACED);
  }

  release(session: Session): void {
    const { uid } = session;
    if (this.successors.get(uid) === session) this.successors.delete(uid);
    if (this.holders.get(uid) !== session) return;
    this.holders.delete(uid);
    this.directory.tell("releaseUser", { uid });
    if (!this.successors.has(uid)) return;
    // Later, since the last room's logic may still be running.
    this.scheduler.soon(() => {
      const successor = this.successors.get(uid);
      if (successor === undefined || this.holders.has(uid)) return;
      this.successors.delete(uid);
      this.hold(successor);
    });
  }

  visits(): { uid: number; visit: string }[] {
    const signedIn = [...this.holders.values()].filter(({ stage }) => stage !== "claiming");
    return signedIn.map(({ uid, key }) => ({ uid, visit: visitOf(key) }));
  }

  evict(uid: number, visit: string): void {
    const holder = this.holders.get(uid);
    if (holder !== undefined && visitOf(holder.key) === visit) holder.link.close(REPLACED);
  }

  private hold(session: Session): void {
    this.holders.set(session.uid, session);
    this.signIn(session);
  }

  private signIn(session: Session): void {
    const { uid, link, key, isNewGuest } = session;
    this.directory.ask("claimUser", { uid, visit: visitOf(key), evicts: evictsOf(session) }, (answer) => {
      if (!link.isOpen) return;
      if (answer === "granted") {
        session.stage = "signed in";
        session.tries = 0;
        this.enter(session);
      } else if (answer === "taken" && isNewGuest) link.redirect("", "");
      else if (answer === "taken") link.close(REPLACED);
      else tryAgain(session, this.directory, this.scheduler, () => this.signIn(session));
    });
  }
}
