import { setImmediate } from "node:timers/promises";
import { isThenable } from "../../core/js/typed.js";
import type { Authenticate, Host } from "../../api/host/index.js";
import { Outline } from "../../api/host/outline.js";
import type { VirtualTime } from "../../core/time/virtual-time.js";
import type { Output } from "../../script/script.js";
import type { CreateRuntime } from "../../server/room/context.js";
import { luaRuntime } from "../../server/runtimes/lua.js";

/** A promise that takes longer may be waiting for the game, which therefore has to go on. */
const LONGEST_HOLD_MS = 3000;

/**
 * A server's host under virtual time. Time stands still while the host is at work, since a request would
 * otherwise time out before a file could be read.
 */
export class LiveHost {
  readonly authenticate: Authenticate | undefined;
  /** The real time for which virtual time has stood still. */
  heldMs = 0;
  private readonly outline: Outline;
  private readonly holds = new Set<Promise<void>>();

  constructor(host: Host) {
    const { authenticate } = host;
    this.authenticate = authenticate && ((attempt) => this.follow(authenticate(attempt)));
    this.outline = new Outline(host);
    for (const call of this.outline.calls) {
      const { body } = call;
      call.body = (...args) => this.follow(body(...args));
    }
  }

  /** The globals that scripts get. */
  names(): string[] {
    return [...this.outline.globals.keys()];
  }

  /** Lua rooms that have this host, and whose `os.time` and order of `pairs` follow virtual time. */
  runtime(output: Output, time: VirtualTime): CreateRuntime {
    return luaRuntime({ output, host: this.outline, unixTime: time.unixTime });
  }

  /** Comes before each step of time. */
  readonly pause = async (): Promise<void> => {
    await setImmediate();
    if (this.holds.size === 0) return;
    const began = performance.now();
    // What the script does with a result may be to ask again, and that must not go on for ever.
    while (this.holds.size > 0 && performance.now() - began < LONGEST_HOLD_MS) {
      await Promise.all(this.holds);
      await setImmediate();
    }
    this.heldMs += performance.now() - began;
  };

  private follow<Result>(result: Result): Result {
    if (!isThenable(result)) return result;
    // A turn later, or a script that loops on the call would keep the test's own clock from running.
    const promise = Promise.resolve(result).finally(() => setImmediate());
    const hold = new Promise<void>((resolve) => {
      const release = (): void => {
        clearTimeout(timer);
        this.holds.delete(hold);
        resolve();
      };
      const timer = setTimeout(release, LONGEST_HOLD_MS);
      promise.then(release, release);
    });
    this.holds.add(hold);
    return promise as Result;
  }
}
