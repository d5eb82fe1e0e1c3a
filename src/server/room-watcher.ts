import type { Timer } from "../core/time/scheduler.js";
import type { Bus, Subject } from "./cluster/bus.js";
import type { RoomLocation } from "./cluster/store.js";
import type { ServerContext } from "./context.js";

export interface Closing {
  reason: string;
  /** False if the room starts again when one of its players comes back. */
  isFinal: boolean;
}

interface Watch {
  readonly listeners: Set<(reason: string) => void>;
  readonly unsubscribe: () => void;
  /** When the directory was first seen to have no owner for the room. */
  missingSince: number | undefined;
  /** Why the room has stopped, if its process has said. */
  reason: string | undefined;
}

const CHECK_SECONDS = 2;
const MOST_CHECKED_AT_ONCE = 1000;

function channelOf(name: string): Subject<Closing> {
  return `closed:${name}`;
}

export function announceClosing(bus: Bus, name: string, closing: Closing): void {
  bus.publish(channelOf(name), closing);
}

/**
 * Learns when rooms have closed, in whichever process. A room's process announces that on the bus. A dead process
 * announces nothing, and the bus may lose a message, so the directory is checked too.
 */
export class RoomWatcher {
  /** In the order of their next checks. */
  private readonly watches = new Map<string, Watch>();
  private timer: Timer | undefined;

  constructor(private readonly server: ServerContext) {}

  /** Calls the listener once, and later, unless the returned function is called first. */
  watch(name: string, listener: (reason: string) => void): () => void {
    const watch = this.watches.get(name) ?? this.add(name);
    watch.listeners.add(listener);
    return () => {
      if (watch.listeners.delete(listener) && watch.listeners.size === 0) this.remove(name, watch);
    };
  }

  private add(name: string): Watch {
    const onMessage = ({ reason, isFinal }: Closing): void => {
      watch.reason = reason;
      if (isFinal) this.report(name, watch, reason);
    };
    const unsubscribe = this.server.bus.subscribe(channelOf(name), { onMessage });
    const watch: Watch = { listeners: new Set(), unsubscribe, missingSince: undefined, reason: undefined };
    this.watches.set(name, watch);
    this.timer ??= this.server.scheduler.after(CHECK_SECONDS, () => this.check());
    return watch;
  }

  private remove(name: string, watch: Watch): void {
    watch.unsubscribe();
    this.watches.delete(name);
    if (this.watches.size > 0) return;
    this.server.scheduler.cancel(this.timer);
    this.timer = undefined;
  }

  private report(name: string, watch: Watch, reason: string): void {
    const listeners = [...watch.listeners];
    watch.listeners.clear();
    this.remove(name, watch);
    for (const listener of listeners) listener(reason);
  }

  private check(): void {
    const { watches, server } = this;
    const checked = [...watches].slice(0, MOST_CHECKED_AT_ONCE);
    for (const [name, watch] of checked) {
      watches.delete(name);
      watches.set(name, watch);
    }
    this.timer = server.scheduler.after(CHECK_SECONDS, () => this.check());
    server.directory.request("findRooms", { names: checked.map(([name]) => name) }, (found) => {
      for (const [index, location] of found?.rooms.entries() ?? []) {
        const [name, watch] = checked[index];
        if (watches.get(name) === watch) this.update(name, watch, location);
      }
    });
  }

  private update(name: string, watch: Watch, { status }: RoomLocation): void {
    if (status === "running" || status === "wait")
      return void (watch.missingSince = watch.reason = undefined);
    const { scheduler, game } = this.server;
    const missingMs = scheduler.now() - (watch.missingSince ??= scheduler.now());
    // The announcement, which has the reason, may still be on its way at the first check.
    if (status === "none" && missingMs > 0) this.report(name, watch, watch.reason ?? "the room has closed");
    else if (missingMs >= game.settings.seatTimeout * 1000)
      this.report(name, watch, watch.reason ?? "the room's process has gone");
  }
}
