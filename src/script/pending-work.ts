import type { Guards } from "../core/settings.js";

/** A client's message, join or leave, as the cause of the timers and waits that its handler has left, and of those that they leave. */
interface Cause {
  uid: number;
  id: number;
  /** The memory that the decoded message may keep alive, counted in waits. */
  weight: number;
  waits: number;
  timers: number;
}

/** The `id` of a cause that is a join or a leave. No message has it. */
const JOIN_OR_LEAVE = 0;
/** Once the clients' waits have filled half of their space, one player gets this many for each kind of message. */
const SHARE_WHEN_CROWDED = 16;
/** The part of a script's memory that the messages of waiting handlers may take. */
const MEMORY_SHARE = 1 / 4;

/**
 * Counts a script's timers and its waits for the host, by the message that has caused each. What clients cause has
 * `limits.timers` to itself and is held to that by refusing messages, so no client can push a room over its own limit.
 * Joins and leaves have the same again, and are held to it by refusing joins.
 * A key is a handle of Lua's, or the negated id of a call to the game's host.
 */
export class PendingWork {
  /** What has caused the code that is running. */
  private cause: Cause | undefined = undefined;
  /** The cause of the last message, which the next one uses again if no wait has kept it. */
  private spare: Cause | undefined = undefined;
  private readonly causes = new Map<number, Cause>();
  /** By message id and then by UID. An id is here once its handler has been seen to wait. */
  private readonly loads = new Map<number, Map<number, number>>();
  private load = 0;
  private joinLoad = 0;
  private ownTimers = 0;
  private readonly bytesPerWait: number;

  constructor(private readonly guards: Guards) {
    this.bytesPerWait = (guards.memoryBytes * MEMORY_SHARE) / guards.timers;
  }

  /** The reason why a message's handler may not start now, if there is one. */
  refusalOf(uid: number, id: number, bytes: number): string | undefined {
    const most = this.guards.timers;
    const loads = this.load < most / 2 ? undefined : this.loads.get(id);
    if (loads === undefined) return undefined;
    if (this.load < most && (loads.get(uid) ?? 0) + this.weightOf(bytes) < SHARE_WHEN_CROWDED)
      return undefined;
    return "too many handlers are waiting, or have set timers (limits.timers)";
  }

  /** Whether joins and leaves have left so many timers and waits that no more players may join. */
  get refusesJoins(): boolean {
    return this.joinLoad >= this.guards.timers;
  }

  /** What the script sets in `body` is the doing of this player's join or leave. */
  runJoinOrLeave(uid: number, body: () => void): void {
    this.runAs({ uid, id: JOIN_OR_LEAVE, weight: 0, waits: 0, timers: 0 }, body);
  }

  /** Until `endMessage`, what the script sets is this message's doing. */
  startMessage(uid: number, id: number, decodedBytes: number): void {
    const cause = (this.cause = this.spare ??= { uid, id, weight: 0, waits: 0, timers: 0 });
    cause.uid = uid;
    cause.id = id;
    cause.weight = decodedBytes === 0 ? 0 : this.weightOf(decodedBytes);
  }

  endMessage(): void {
    this.cause = undefined;
  }

  addWait(key: number): void {
    const { cause } = this;
    if (cause === undefined) return;
    if (cause === this.spare) this.spare = undefined;
    this.causes.set(key, cause);
    this.addLoad(cause, ++cause.waits === 1 ? 1 + cause.weight : 1);
  }

  /** Returns how many timers the running code's cause now has, or the script itself if there is none. */
  addTimer(key: number): number {
    this.addWait(key);
    return this.cause === undefined ? ++this.ownTimers : ++this.cause.timers;
  }

  /** Runs what a wait was for, with the cause that the wait had. */
  endWait(key: number, body?: () => void): void {
    const cause = this.causes.get(key);
    if (cause !== undefined) {
      this.causes.delete(key);
      this.addLoad(cause, --cause.waits === 0 ? -1 - cause.weight : -1);
    }
    this.runAs(cause, body);
  }

  endTimer(key: number, body?: () => void): void {
    const cause = this.causes.get(key);
    if (cause === undefined) this.ownTimers--;
    else cause.timers--;
    this.endWait(key, body);
  }

  private runAs(cause: Cause | undefined, body?: () => void): void {
    const outer = this.cause;
    this.cause = cause;
    try {
      body?.();
    } finally {
      this.cause = outer;
    }
  }

  private weightOf(bytes: number): number {
    return Math.floor(bytes / this.bytesPerWait);
  }

  private addLoad({ uid, id }: Cause, change: number): void {
    if (id === JOIN_OR_LEAVE) return void (this.joinLoad += change);
    const loads = this.loads.get(id) ?? new Map<number, number>();
    const load = (loads.get(uid) ?? 0) + change;
    if (load === 0) loads.delete(uid);
    else loads.set(uid, load);
    this.loads.set(id, loads);
    this.load += change;
  }
}
