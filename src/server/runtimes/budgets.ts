import type { Guards } from "../../core/settings.js";
import type { Snapshot } from "../../script/snapshot.js";
import type { Budget } from "../../vm/guard.js";
import { MAIN } from "../kinds.js";

/** A step gets its long budget back once in this time. */
const RECOVERY_MS = 60_000;
/** A save that is cut short loses data, so saves keep their long budget through more runaways. */
const LONG_RUNAWAYS: Record<string, number | undefined> = { OnPlayerLeave: 3, OnStop: 3 };

/**
 * Only waiting tells a slow step from an endless one, and all other rooms wait too. So a step that each room takes has
 * `startSeconds` until it has run away, and for a while after that about what it is known to need.
 */
class Step implements Budget {
  private longestSeconds = 0;
  private isLongFrom = -Infinity;

  constructor(
    private readonly guards: Guards,
    private readonly now: () => number,
    private readonly longRunaways: number,
  ) {}

  get seconds(): number {
    return this.now() >= this.isLongFrom ? this.longSeconds : this.shortSeconds;
  }

  get shortSeconds(): number {
    return Math.min(this.guards.runSeconds + 2 * this.longestSeconds, this.longSeconds);
  }

  noteRun(seconds: number): void {
    this.longestSeconds = Math.max(this.longestSeconds, seconds);
  }

  noteRunaway(): void {
    const now = this.now();
    if (now < this.isLongFrom) return;
    this.isLongFrom = Math.max(this.isLongFrom, now - (this.longRunaways - 1) * RECOVERY_MS) + RECOVERY_MS;
  }

  private get longSeconds(): number {
    return Math.max(this.guards.runSeconds, this.guards.startSeconds);
  }
}

/** How long the rooms of one version of a game get to start, to take that version as an edit, to load and to save. */
class Budgets {
  private readonly steps = new Map<string, Step>();
  private hasMainStarted = false;

  constructor(
    private readonly guards: Guards,
    private readonly now: () => number,
  ) {}

  /** For "start", "reload", or the name of an awaited callback. */
  of(name: string): Step {
    const step = this.steps.get(name) ?? new Step(this.guards, this.now, LONG_RUNAWAYS[name] ?? 1);
    this.steps.set(name, step);
    return step;
  }

  /** What `main` needs is known once it has started, so its restart tries that first. */
  ofStart(room: string): Budget {
    const step = this.of("start");
    if (room !== MAIN) return step;
    const seconds = this.hasMainStarted ? step.shortSeconds : step.seconds;
    this.hasMainStarted = true;
    return {
      seconds,
      noteRun: (taken) => step.noteRun(taken),
      noteRunaway: () => {
        this.hasMainStarted = false;
        step.noteRunaway();
      },
    };
  }
}

const bySnapshot = new WeakMap<Snapshot, Budgets>();

export function budgetsOf(snapshot: Snapshot, guards: Guards, now: () => number): Budgets {
  const budgets = bySnapshot.get(snapshot) ?? new Budgets(guards, now);
  bySnapshot.set(snapshot, budgets);
  return budgets;
}
