import type { Cancel, FetchRequest, UpdateHost } from "./host.js";
import { waitFor, type Job } from "./job.js";

export const TIMED_OUT = "the update server does not answer";
export const STOPPED = "the game has stopped";

/** @noSelf */
export interface Receiver<Bytes> {
  /** What to tell the player if the connection fails. The cause is added. */
  failure: string;
  /** The server has ignored the range, and sends from the start. */
  onRestart: () => void;
  /** A problem ends the transfer. */
  onBytes: (bytes: Bytes) => string | undefined;
}

/** Requests and pauses, which all end when the game does. */
export class Transfers<Bytes> {
  isStopped = false;
  private open: ((this: void, problem: string | undefined) => void)[] = [];

  constructor(private readonly host: UpdateHost<Bytes>) {}

  stop(): void {
    this.isStopped = true;
    for (const end of this.open) end(STOPPED);
  }

  /** Adds a query that no cache has seen. */
  uncached(path: string): string {
    return `${path}?fresh=${Math.floor(this.host.now())}-${this.host.random()}`;
  }

  *pause(seconds: number): Job<void> {
    yield* this.until((end) => this.host.after(seconds, () => end(undefined)));
  }

  /** Returns the problem, if there is one. `stallTimeout` gives the seconds to wait for the next bytes. */
  *get(
    request: FetchRequest,
    stallTimeout: (this: void) => number,
    receiver: Receiver<Bytes>,
  ): Job<string | undefined> {
    const { host } = this;
    return yield* this.until((end) => {
      let cancelTimer = host.after(stallTimeout(), () => end(TIMED_OUT));
      const cancelFetch = host.fetch(request, {
        onStatus: (status) => {
          if (status === 200) receiver.onRestart();
          else if (status !== 206) end(`the update server answered with status ${status}`);
        },
        onBytes: (bytes) => {
          cancelTimer();
          cancelTimer = host.after(stallTimeout(), () => end(TIMED_OUT));
          const problem = receiver.onBytes(bytes);
          if (problem !== undefined) end(problem);
        },
        onEnd: (problem) => end(problem === undefined ? undefined : `${receiver.failure} (${problem})`),
      });
      return () => {
        cancelTimer();
        cancelFetch();
      };
    });
  }

  private *until(
    begin: (this: void, end: (this: void, problem: string | undefined) => void) => Cancel,
  ): Job<string | undefined> {
    if (this.isStopped) return STOPPED;
    return yield* waitFor<string | undefined>((done) => {
      const end = (problem: string | undefined): void => {
        this.open = this.open.filter((other) => other !== end);
        cancel();
        done(problem);
      };
      const cancel = begin(end);
      this.open.push(end);
    });
  }
}
