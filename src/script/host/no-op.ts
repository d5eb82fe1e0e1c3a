import type { Log } from "../../core/log.js";
import type { Host } from "../../api/host/index.js";
import { noOpHost } from "../../api/host/no-op.js";
import type { Script } from "../script.js";
import { exposeHost } from "./bridge.js";

/** For a client without a page: none of the host's code runs, and an `async` function takes one tick. */
export function exposeNoOpHost(script: Script, host: Host, tickRate: number, log: Log): void {
  const { scheduler } = script.environment;
  const pause = (): Promise<void> => new Promise((resolve) => scheduler.after(1 / tickRate, resolve));
  exposeHost(script, noOpHost(host, pause), log);
}
