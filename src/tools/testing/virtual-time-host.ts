import { setImmediate } from "node:timers/promises";
import { isThenable } from "../../core/js/typed.js";
import type { Authenticate, Host } from "../../api/host/index.js";
import { ResolvedHost } from "../../api/host/resolved-host.js";
import type { VirtualTime } from "../../core/time/virtual-time.js";
import type { Output } from "../../script/script.js";
import type { CreateRuntime } from "../../server/room/context.js";
import { luaRuntime } from "../../server/runtimes/lua.js";

/** A promise that takes longer than this may be waiting for the game, so virtual time then goes on. */
const LONGEST_WAIT_MS = 3000;

/**
 * A server's host under virtual time. Time stands still while the host is at work, since a request would
 * otherwise time out before a file could be read.
 */
export class VirtualTimeHost {
  readonly authenticate: Authenticate | undefined;
  /** The real time for which virtual time has stood still. */
  waitedMs = 0;
  private readonly resolved: ResolvedHost;
  private readonly pendingCalls = new Set<Promise<void>>();

  constructor(host: Host) {
    const { authenticate } = host;
    this.authenticate = authenticate && ((attempt) => this.track(authenticate(attempt)));
    this.resolved = new ResolvedHost(host);
    for (const call of this.resolved.calls) {
      const { body } = call;
      call.body = (...args) => this.track(body(...args));
    }
  }

  /** The globals that scripts get. */
  names(): string[] {
    return [...this.resolved.globals.keys()];
  }

  /** Lua rooms that have this host, and whose `os.time` and order of `pairs` follow virtual time. */
  runtime(output: Output, time: VirtualTime): CreateRuntime {
    return luaRuntime({ output, host: this.resolved, unixTime: time.unixTime });
  }

  /** Waits for the host's pending calls. It is awaited before each step of virtual time. */
  readonly pause = async (): Promise<void> => {
    await setImmediate();
    if (this.pendingCalls.size === 0) return;
    const began = performance.now();
    // A script may answer each result with another call, so the total wait is limited too.
    while (this.pendingCalls.size > 0 && performance.now() - began < LONGEST_WAIT_MS) {
      await Promise.all(this.pendingCalls);
      await setImmediate();
    }
    this.waitedMs += performance.now() - began;
  };

  private track<Result>(result: Result): Result {
    if (!isThenable(result)) return result;
    // The result comes a turn later. Otherwise a script that loops on the call would starve the test's own timers.
    const promise = Promise.resolve(result).finally(() => setImmediate());
    const pendingCall = new Promise<void>((resolve) => {
      const release = (): void => {
        clearTimeout(timer);
        this.pendingCalls.delete(pendingCall);
        resolve();
      };
      const timer = setTimeout(release, LONGEST_WAIT_MS);
      promise.then(release, release);
    });
    this.pendingCalls.add(pendingCall);
    return promise as Result;
  }
}
