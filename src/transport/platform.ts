import type { OpenChannel } from "../core/link/channel.js";
import type { Dial } from "../core/link/socket.js";
import type { Scheduler } from "../core/time/scheduler.js";

/** What a client needs from Node or from a browser. */
export interface Platform {
  createScheduler: () => Scheduler;
  dial: (url: string) => Dial<Uint8Array>;
  channels?: (url: string) => OpenChannel<Uint8Array> | undefined;
}
