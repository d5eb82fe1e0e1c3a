import type { Guards } from "../../core/settings.js";
import type { Snapshot } from "../../script/snapshot.js";
import type { Guard } from "../../vm/guard.js";
import { MAIN } from "../kinds.js";

/**
 * Only waiting tells a slow step from an endless one, and all other rooms wait too. So a step that each
 * room takes has `startSeconds` until it has run away once, and from then on about what it is known to need.
 */
class Step {
  private longestSeconds = 0;
  private hasRunAway = false;

  constructor(private readonly guards: Guards) {}

  take(guard: Guard, isKnown: boolean, body: () => void): void {
    const { runSeconds, startSeconds } = this.guards;
    const most = Math.max(runSeconds, startSeconds);
    const needed = Math.min(runSeconds + 2 * this.longestSeconds, most);
    guard.allow(isKnown || this.hasRunAway ? needed : most, () => {
      if (guard.halt !== undefined) return body();
      body();
      if (guard.halt !== undefined) this.hasRunAway = true;
      else this.longestSeconds = Math.max(this.longestSeconds, guard.secondsSpent());
    });
  }
}

/** How long the rooms of one version of a game get to start, and to take that version as an edit. */
class StartBudget {
  private readonly starting: Step;
  private readonly reloading: Step;
  private hasMainStarted = false;

  constructor(guards: Guards) {
    this.starting = new Step(guards);
    this.reloading = new Step(guards);
  }

  start(room: string, guard: Guard, body: () => void): void {
    this.starting.take(guard, room === MAIN && this.hasMainStarted, body);
    this.hasMainStarted ||= room === MAIN;
  }

  reload(guard: Guard, body: () => void): void {
    this.reloading.take(guard, false, body);
  }
}

const bySnapshot = new WeakMap<Snapshot, StartBudget>();

export function startBudgetOf(snapshot: Snapshot, guards: Guards): StartBudget {
  const budget = bySnapshot.get(snapshot) ?? new StartBudget(guards);
  bySnapshot.set(snapshot, budget);
  return budget;
}
