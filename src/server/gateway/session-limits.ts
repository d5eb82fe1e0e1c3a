import type { Scheduler } from "../../core/time/scheduler.js";
import type { Settings } from "../../game/settings.js";
import { AddressCounts } from "./addresses.js";
import { JoinRates } from "./join-rates.js";

export type SessionLimit = "connections" | "connectionsPerAddress" | "joins";

/** Counts a whole server's sessions. */
export interface SessionLimits {
  /** Counts a session, unless `done` gets a limit. A join that another worker has passed on is not a new one. */
  enter(addressKey: string, isNewJoin: boolean, done: (exceeded: SessionLimit | undefined) => void): void;
  leave(addressKey: string): void;
}

export class SessionCounts implements SessionLimits {
  private total = 0;
  private readonly byAddress = new AddressCounts();
  private readonly joinRates: JoinRates;

  constructor(
    private readonly limits: Settings["limits"],
    clock: Pick<Scheduler, "now">,
  ) {
    this.joinRates = new JoinRates(clock, limits.connectionsPerAddress);
  }

  enter(addressKey: string, isNewJoin: boolean, done: (exceeded: SessionLimit | undefined) => void): void {
    done(this.tryToEnter(addressKey, isNewJoin));
  }

  tryToEnter(addressKey: string, isNewJoin: boolean): SessionLimit | undefined {
    if (this.total >= this.limits.connections) return "connections";
    if (this.byAddress.get(addressKey) >= this.limits.connectionsPerAddress) return "connectionsPerAddress";
    if (isNewJoin && !this.joinRates.take(addressKey)) return "joins";
    this.total++;
    this.byAddress.add(addressKey, 1);
    return undefined;
  }

  leave(addressKey: string): void {
    this.total--;
    this.byAddress.add(addressKey, -1);
  }
}
