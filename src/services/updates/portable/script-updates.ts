import type { Emitter } from "../../../api/implementation.js";
import type { client as declaration } from "../declaration.js";
import type { Hello } from "../../../core/link/frames.js";
import type { Timer } from "../../../core/time/scheduler.js";
import { readLeastRelease } from "../../../core/update/least-release.js";
import type { Done } from "../../../core/update/host.js";
import type { ClientLua } from "../../../core/client/lua.js";
import type { Edit } from "../../../core/client/snapshot.js";

/** A release that is on the device, and newer than the one that runs. */
export interface Offer<Bytes> {
  release: number;
  pack: Edit<Bytes>;
  onTaken: (this: void) => void;
}

/** Why the game cannot restart on a release that a server admits. */
export interface UpdateFailure {
  problem: string;
  /** Whether the game keeps trying, and restarts once it can. */
  willRetry: boolean;
}

/** What an installed game's client is given. */
export interface Releases<Bytes> {
  running(): number;
  rolledBack(): number;
  /** Why that release was rolled back, if that has happened since the player opened the game. */
  rollbackReason(): string | undefined;
  /** Returns whether the game starts afresh because of the failure. */
  onStartEnded(hasFailed: boolean, problem?: string): boolean;
  /** Answers with an offer, a problem or nothing. */
  check(done: Done<Offer<Bytes> | string | undefined>): void;
  /** Restarts the game on a release that a server admits, or answers with why it cannot. */
  updateTo(leastRelease: number, done: Done<UpdateFailure | undefined>): void;
}

const POLL_SECONDS = 300;

type OnChecked = (this: void, release: number | undefined, problem: string | undefined) => void;
type OnApplied = (this: void, wasTaken: boolean, problem: string | undefined) => void;

/** Finds and takes releases for a running script. Without `releases` it finds none. */
export class ScriptUpdates<Value, Bytes> {
  /** Answers that are still to come. */
  pending = 0;
  release: number | undefined;
  /** The start has failed, and these scripts run only until the game starts afresh. */
  isAbandoned = false;
  private offer: Offer<Bytes> | undefined = undefined;
  private isStarting = true;
  private timer: Timer | undefined = undefined;

  constructor(
    private readonly script: ClientLua<Value, Bytes> & Emitter<typeof declaration>,
    private readonly releases: Releases<Bytes> | undefined,
    private readonly onNewProtocol: (this: void) => void,
  ) {
    this.release = releases?.running();
    if (releases !== undefined) this.pollLater();
  }

  stopPolling(): void {
    this.script.environment.scheduler.cancel(this.timer);
  }

  hello(): Pick<Hello, "release" | "rolledBack"> {
    return { release: this.release, rolledBack: this.releases?.rolledBack() };
  }

  /** Only the first call counts. */
  endStart(hasFailed: boolean, problem?: string): void {
    if (this.isStarting) this.isAbandoned = this.releases?.onStartEnded(hasFailed, problem) === true;
    this.isStarting = false;
  }

  /** Passes a join's end on, unless the server wants a newer release and the game can restart on one. */
  unlessUpdating(reason: string, end: (this: void, reason: string, willRetry: boolean) => void): void {
    const leastRelease = readLeastRelease(reason);
    if (leastRelease === undefined || this.releases === undefined) return end(reason, false);
    this.releases.updateTo(
      leastRelease,
      this.later((failure) => {
        if (failure !== undefined) end(`${reason}, but ${failure.problem}`, failure.willRetry);
      }),
    );
  }

  check(callback: OnChecked | undefined): void {
    const done = this.later<Offer<Bytes> | string | undefined>((found) => {
      if (typeof found === "string") return callback?.(undefined, found);
      const isNew = found !== undefined && found.release > (this.offer?.release ?? 0);
      this.offer = found;
      callback?.(found?.release, undefined);
      if (isNew) this.script.emit("onUpdateReady", found.release);
    });
    if (this.releases === undefined) done(undefined);
    else this.releases.check(done);
  }

  apply(callback: OnApplied | undefined): void {
    const { scheduler, log } = this.script.environment;
    // A reload happens between two calls into Lua.
    scheduler.soon(() => {
      const problem = this.take();
      if (callback !== undefined) callback(problem === undefined, problem);
      else if (problem !== undefined) log("error", `The update was not taken: ${problem}`);
    });
  }

  private pollLater(): void {
    this.timer = this.script.environment.scheduler.after(POLL_SECONDS, () => {
      this.pollLater();
      if (this.script.defines("OnUpdateReady")) this.check(undefined);
    });
  }

  private take(): string | undefined {
    const { script, offer } = this;
    if (offer === undefined) return "no update is ready";
    const { protocol } = script.snapshot;
    const problem = script.prepareReload(script.snapshot.updated(offer.pack));
    // Before the new code runs, since it may ask for its assets and its number.
    if (problem === undefined && script.isRunning) {
      this.release = offer.release;
      this.offer = undefined;
      offer.onTaken();
      script.emit("setRelease", offer.release);
    }
    script.finishReload(problem === undefined);
    if (script.snapshot.protocol !== protocol) this.onNewProtocol();
    return problem;
  }

  private later<Answer>(use: Done<Answer>): Done<Answer> {
    this.pending++;
    return (answer) =>
      this.script.environment.scheduler.soon(() => {
        this.pending--;
        if (this.script.isRunning) use(answer);
      });
  }
}
