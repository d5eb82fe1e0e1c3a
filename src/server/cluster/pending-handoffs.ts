import type { LogLevel } from "../../core/log.js";
import type { Scheduler, Timer } from "../../core/time/scheduler.js";
import { readHandoff } from "../room/handoff.js";
import type { Directory } from "./directory.js";
import { type Answer, type RoomLease, UNOWNED_MS } from "./store.js";

export interface HandoffRecord {
  /** The lease of the room that has ended, with the handoff that it leaves. */
  room: RoomLease & { handoff: string };
  /** In Unix milliseconds. It is set while the store has the handoff, to when the store forgets it. */
  expiresAt?: number;
}

/** Keeps handoffs beyond the end of the process. It logs its own failures. */
export interface HandoffBackup {
  readAll(): HandoffRecord[];
  /** Returns the file's path, if it was written. `readAll` leaves out an unused handoff, which is kept only for people. */
  write(record: HandoffRecord, isUnused?: boolean): string | undefined;
  remove(record: HandoffRecord): void;
}

/** Keeps handoffs where every process finds them. It tries each change until that is made. */
export interface SharedBackup {
  readAll(deliver: (record: HandoffRecord) => void): void;
  write(record: HandoffRecord, onWritten: () => void): void;
  remove(epoch: number): void;
  /** Whether a change has yet to be made. */
  isBusy(): boolean;
  close(): void;
}

export interface HandoffBackups {
  backup?: HandoffBackup;
  sharedBackup?: SharedBackup;
}

interface Pending extends HandoffRecord {
  /** Whether the handoff has what `OnStop` returned, and not only seats. */
  readonly hasSaved: boolean;
  /** When the store took the handoff. Undefined if it has not, or may have lost it since. */
  storedAt: number | undefined;
  /** Whether the backup has the handoff, and if so whether with an expiry. */
  backup: "none" | "lasting" | "expiring";
  path: string | undefined;
  /** Whether the shared backup has the handoff, which then needs no file. */
  isShared: boolean;
  checks: number;
  timer: Timer | undefined;
}

const FIRST_CHECK_SECONDS = 0.1;
const LONGEST_CHECK_SECONDS = 5;
/** A stopping process checks this often. */
const STOPPING_CHECK_SECONDS = 0.2;
/** A stopping process waits this long for a stored handoff to get its next owner, and this long for an unreachable store. */
const NEXT_OWNER_SECONDS = 2;
const OUTAGE_SECONDS = 15;

/** Without its options, nobody could start a created room again. */
function isWorthKeeping({ hasSaved, room }: Pending): boolean {
  return hasSaved || room.options !== undefined;
}

/**
 * The handoffs that have no next owner yet. The store may be unreachable or lose its data at any time, so the
 * process keeps each handoff until another owner has it, and sends it again after every reconnection.
 */
export class PendingHandoffs {
  private readonly byEpoch = new Map<number, Pending>();
  private readonly backup: HandoffBackup | undefined;
  private readonly sharedBackup: SharedBackup | undefined;

  constructor(
    private readonly directory: Directory,
    private readonly scheduler: Scheduler,
    private readonly log: (room: string, level: LogLevel, text: string) => void,
    { backup, sharedBackup }: HandoffBackups = {},
  ) {
    [this.backup, this.sharedBackup] = [backup, sharedBackup];
  }

  /** Gives up a room, and leaves its handoff for the next owner. */
  add(room: HandoffRecord["room"]): void {
    const pending = this.track({ room }, "none");
    this.share(pending);
    this.send(pending);
  }

  /** A room has loaded here. The process that left its handoff may be gone, and cannot remove that then. */
  noteLoaded({ handoffEpoch }: RoomLease): void {
    if (handoffEpoch > 0) this.sharedBackup?.remove(handoffEpoch);
  }

  /** For each connection to the store. It also takes up what other processes have left in the backup. */
  sendAll(): void {
    for (const record of this.backup?.readAll() ?? []) {
      if (this.byEpoch.has(record.room.epoch)) continue;
      if (this.hasExpired(record)) this.backup!.remove(record);
      else this.track(record, record.expiresAt === undefined ? "lasting" : "expiring");
    }
    for (const pending of this.byEpoch.values()) {
      pending.storedAt = undefined;
      this.send(pending);
    }
    this.sharedBackup?.readAll((record) => {
      if (this.byEpoch.has(record.room.epoch) || this.hasExpired(record)) return;
      this.send(Object.assign(this.track(record, "none"), { isShared: true }));
    });
  }

  /** Waits for the handoffs to be delivered, and backs up the rest. `done` gets the count of saves that no other process can find. */
  close(done: (undelivered: number) => void, startedAt = this.scheduler.now()): void {
    const { scheduler } = this;
    const all = [...this.byEpoch.values()];
    const isWithin = (since: number, seconds: number): boolean => scheduler.now() < since + seconds * 1000;
    const isAwaited = ({ storedAt, isShared }: Pending): boolean =>
      storedAt === undefined
        ? !isShared || isWithin(startedAt, NEXT_OWNER_SECONDS)
        : isWithin(Math.max(storedAt, startedAt), NEXT_OWNER_SECONDS);
    const isBusy = all.some(isAwaited) || this.sharedBackup?.isBusy() === true;
    if (isBusy && isWithin(startedAt, OUTAGE_SECONDS)) {
      scheduler.after(STOPPING_CHECK_SECONDS, () => this.close(done, startedAt));
      for (const pending of all) if (pending.storedAt !== undefined) this.send(pending);
      return;
    }
    for (const pending of all) {
      scheduler.cancel(pending.timer);
      this.updateBackup(pending);
    }
    this.byEpoch.clear();
    this.sharedBackup?.close();
    const undelivered = all.filter(
      ({ hasSaved, storedAt, isShared }) => hasSaved && storedAt === undefined && !isShared,
    );
    for (const { room, path } of undelivered) {
      const outcome = path === undefined ? "is lost" : `stays in ${path}, for a later start to deliver`;
      this.log(room.name, "error", `The directory is unreachable, so what OnStop returned ${outcome}`);
    }
    done(undelivered.length);
  }

  private track({ room, expiresAt }: HandoffRecord, backup: Pending["backup"]): Pending {
    const hasSaved = readHandoff(room.handoff).saved !== undefined;
    // prettier-ignore
    const pending = { room, expiresAt, hasSaved, storedAt: undefined, backup, path: undefined, isShared: false, checks: 0, timer: undefined };
    this.byEpoch.set(room.epoch, pending);
    return pending;
  }

  /** Sends the handoff, or only asks about it if the store has it. */
  private send(pending: Pending): void {
    const isCheck = pending.storedAt !== undefined;
    const request = isCheck ? { ...pending.room, handoff: undefined } : pending.room;
    this.scheduler.cancel(pending.timer);
    this.directory.notify("storeHandoff", request, (answer) => {
      // A check's answer says nothing if the store has lost its data since the check was sent.
      const isOutdated = isCheck && pending.storedAt === undefined;
      if (this.byEpoch.get(pending.room.epoch) === pending && !isOutdated) this.readAnswer(pending, answer);
    });
  }

  private readAnswer(pending: Pending, answer: Answer<"storeHandoff">): void {
    const { scheduler } = this;
    if (answer === undefined) {
      pending.storedAt = undefined;
      this.setExpiry(pending, undefined);
      // At once, since a supervisor may kill this process before it has given up.
      return this.updateBackup(pending);
    }
    if (answer === "superseded" && pending.hasSaved) this.reportUnused(pending);
    if (
      answer === "taken" ||
      answer === "superseded" ||
      !this.directory.hasOtherServers ||
      this.hasExpired(pending)
    )
      return this.forget(pending);
    if (answer === "missing") {
      pending.storedAt = undefined;
      return this.send(pending);
    }
    pending.storedAt ??= scheduler.now();
    this.setExpiry(pending, pending.expiresAt ?? scheduler.origin + scheduler.now() + UNOWNED_MS);
    if (pending.backup !== "none") this.updateBackup(pending);
    const seconds = Math.min(FIRST_CHECK_SECONDS * 2 ** pending.checks++, LONGEST_CHECK_SECONDS);
    scheduler.cancel(pending.timer);
    pending.timer = scheduler.after(seconds, () => this.send(pending));
  }

  private setExpiry(pending: Pending, expiresAt: number | undefined): void {
    if (pending.expiresAt === expiresAt) return;
    pending.expiresAt = expiresAt;
    this.share(pending);
  }

  private share(pending: Pending): void {
    if (!isWorthKeeping(pending)) return;
    this.sharedBackup?.write(pending, () => {
      pending.isShared = true;
      // A file would outlast the handoff's delivery by another process, and a later start would deliver it again.
      this.removeFile(pending);
    });
  }

  private removeFile(pending: Pending): void {
    if (pending.backup !== "none") this.backup!.remove(pending);
    [pending.backup, pending.path] = ["none", undefined];
  }

  private updateBackup(pending: Pending): void {
    if (pending.isShared) return;
    const wanted = pending.expiresAt === undefined ? "lasting" : "expiring";
    if (!isWorthKeeping(pending) || (pending.backup === wanted && pending.path !== undefined)) return;
    pending.path = this.backup?.write(pending);
    if (pending.path === undefined) return;
    pending.backup = wanted;
    if (wanted === "lasting")
      this.log(pending.room.name, "warn", `The room's handoff waits for the directory in ${pending.path}`);
  }

  private reportUnused(pending: Pending): void {
    const path = this.backup?.write(pending, true);
    const outcome = path === undefined ? "is lost" : `is kept in ${path}`;
    const text = `The room has had another owner, which started without what OnStop returned. That value ${outcome}`;
    this.log(pending.room.name, "error", text);
  }

  private forget(pending: Pending): void {
    this.byEpoch.delete(pending.room.epoch);
    this.scheduler.cancel(pending.timer);
    this.removeFile(pending);
    if (isWorthKeeping(pending)) this.sharedBackup?.remove(pending.room.epoch);
  }

  private hasExpired({ expiresAt = Infinity }: HandoffRecord): boolean {
    return expiresAt <= this.scheduler.origin + this.scheduler.now();
  }
}
