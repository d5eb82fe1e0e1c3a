import type { RoomContext } from "../../server/room/context.js";
import type { Key } from "./document.js";
import { GRACE_MS, type Store } from "./store.js";
import { StoreError } from "./store-error.js";
import { Transaction } from "./transaction.js";

/** A room's calls of the store that have not ended. A closing room waits for them, so no save is cut off. */
export class RoomCalls {
  readonly store: Store;
  private count = 0;
  private onIdle: (() => void) | undefined;

  constructor(private readonly room: RoomContext) {
    this.store = room.server.store;
    room.hooks.beforeClose.push((done) => this.waitForAll(done));
  }

  /** Under `dev` and in tests each function runs twice, so that any effect besides its writes shows at once. */
  begin(once: Key | undefined): Transaction {
    const transaction = new Transaction(this.store, once, this.room.server.isDev, this.onEnded);
    this.count++;
    return transaction;
  }

  async read<Result>(start: () => Promise<Result>): Promise<Result> {
    this.count++;
    try {
      return await start();
    } catch (error) {
      throw error instanceof StoreError
        ? new StoreError(error.kind, `the store has failed: ${error.message}`)
        : error;
    } finally {
      this.onEnded();
    }
  }

  private readonly onEnded = (): void => {
    // The caller has yet to get its result, and may then make another call.
    if (--this.count === 0 && this.onIdle !== undefined) this.checkSoon();
  };

  private checkSoon(): void {
    this.room.scheduler.after(0.001, () => this.count === 0 && this.onIdle?.());
  }

  /** A script may go on making calls for ever, so this waits only as long as one call can take. */
  private waitForAll(done: () => void): void {
    const { scheduler, log } = this.room;
    const finish = (): void => {
      scheduler.cancel(deadline);
      this.onIdle = undefined;
      done();
    };
    const deadline = scheduler.after((this.store.timeoutMs + GRACE_MS + 500) / 1000, () => {
      log("warn", "The room has closed while its script was still calling the store");
      finish();
    });
    this.onIdle = finish;
    if (this.count === 0) this.checkSoon();
  }
}
