import type { GamePack } from "../core/js/game-pack.js";
import type { Hello } from "../core/link/frames.js";
import type { Scheduler } from "../core/time/scheduler.js";
import { readDemand } from "../core/update/demand.js";
import type { HostFunction } from "../vm/vm.js";
import type { Script } from "./script.js";

/** A release that is on the device, and newer than the one that runs. */
export interface Offer {
  release: number;
  pack: GamePack;
  onTaken: () => void;
}

/** What an installed game's client is given. */
export interface ClientUpdates {
  readonly release: number;
  readonly rolledBack: number;
  onStartEnded(hasFailed: boolean): void;
  /** Resolves with an offer, a problem or nothing. */
  check(): Promise<Offer | string | undefined>;
  /** Restarts the game on a release that a server admits, or resolves with why it cannot. */
  meet(demanded: number): Promise<string | undefined>;
}

const POLL_SECONDS = 300;

/** The part of a client's script that deals with releases. Without `updates` it finds none. */
export class ScriptUpdates {
  /** Answers that are still to come. */
  pending = 0;
  private release: number | undefined;
  private offer: Offer | undefined;
  private isStarting = true;

  constructor(
    private readonly script: Script,
    private readonly scheduler: Scheduler,
    private readonly updates: ClientUpdates | undefined,
  ) {
    this.release = updates?.release;
    if (updates === undefined) return;
    const poll = (): void => {
      timer = scheduler.after(POLL_SECONDS, poll);
      if (script.defines("OnUpdateReady")) this.check(0);
    };
    let timer = scheduler.after(POLL_SECONDS, poll);
    script.disposers.push(() => scheduler.cancel(timer));
  }

  hello(): Pick<Hello, "release" | "rolledBack"> {
    return { release: this.release, rolledBack: this.updates?.rolledBack };
  }

  callOnStart(): void {
    if (this.updates === undefined) this.script.call("call", "OnStart", {});
    else if (this.script.isRunning)
      this.script.callGame("OnStart", [{}], (hasFailed) => this.endStart(hasFailed));
  }

  /** Only the first call counts. */
  endStart(hasFailed: boolean): void {
    if (this.isStarting) this.updates?.onStartEnded(hasFailed);
    this.isStarting = false;
  }

  /** Passes a join's end on, unless the server wants a newer release and the game can restart on one. */
  unlessUpdating(reason: string, end: (reason: string) => void): void {
    const demanded = readDemand(reason);
    if (demanded === undefined || this.updates === undefined) return end(reason);
    this.later(
      this.updates.meet(demanded),
      (problem) => problem !== undefined && end(`${reason}, but ${problem}`),
    );
  }

  port(): Record<string, HostFunction> {
    const { script } = this;
    return {
      release: () => script.returnValue(this.release),
      checkForUpdate: () => (this.check(script.vm.numberAt(1)!), 0),
      applyUpdate: () => {
        const handle = script.vm.numberAt(1)!;
        // A reload happens between two calls into Lua.
        this.scheduler.soon(() => script.call("updateApplied", handle, this.apply()));
        return 0;
      },
    };
  }

  private check(handle: number): void {
    this.later(this.updates?.check(), (found) => {
      if (typeof found === "string")
        return this.script.call("updateChecked", handle, false, undefined, found);
      const isNew = found !== undefined && found.release > (this.offer?.release ?? 0);
      this.offer = found;
      this.script.call("updateChecked", handle, isNew, found?.release);
    });
  }

  private apply(): string | undefined {
    const { script, offer } = this;
    if (offer === undefined) return "no update is ready";
    const problem = script.prepareReload(script.snapshot.updated(offer.pack));
    // Before the new code runs, since it may ask for its assets.
    if (problem === undefined && script.isRunning) {
      this.release = offer.release;
      this.offer = undefined;
      offer.onTaken();
    }
    script.finishReload(problem === undefined);
    return problem;
  }

  private later<Answer>(
    answer: Promise<Answer> | undefined,
    use: (answer: Answer | undefined) => unknown,
  ): void {
    const deliver = (value?: Answer): void =>
      this.scheduler.soon(() => {
        this.pending--;
        if (this.script.isRunning) use(value);
      });
    this.pending++;
    if (answer === undefined) deliver();
    else void answer.then(deliver);
  }
}
