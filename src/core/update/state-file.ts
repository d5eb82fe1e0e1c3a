import type { PackageInfo } from "./format.js";
import type { Fate, Swap, UpdateHost } from "./host.js";
import { ask, eachAtOnce, type Job } from "./job.js";
import { blankState, keepInstalled, readState, refuse, type Run, type State, writeState } from "./state.js";

const COHORTS = 100;
const MOST_UNFINISHED_STARTS = 3;
const MOST_SWAPS = 100;
/** A host may need a while to tell that one is still running. */
const RUNS_AT_ONCE = 8;

/** Changes the state, which other processes and tabs may be changing too. */
export class StateFile<Bytes> {
  /** As of the last change, whether or not that could be stored. */
  state: State;

  /** `refused` counts as rolled back even while the store cannot be written. */
  constructor(
    private readonly host: UpdateHost<Bytes>,
    private readonly info: PackageInfo,
    readonly refused: number[],
  ) {
    this.state = blankState(info.game, host.random() % COHORTS);
  }

  /** Returns whether the change is stored. `edit` runs again whenever someone else was quicker. */
  *change(edit: (this: void, state: State, own: Run) => void): Job<boolean> {
    const { host } = this;
    // Without a key nothing in a store can be trusted.
    if (this.info.keys.length === 0) return false;
    for (let count = 0; count < MOST_SWAPS; count++) {
      const before = yield* ask<string>((done) => host.readState(done));
      const state = this.fitToPackage(readState(before));
      const found = state.runs.find(({ id }) => id === host.runId);
      const own: Run = found ?? { id: host.runId, chore: "idle", starting: 0, holds: [] };
      if (found === undefined) state.runs.push(own);
      edit(state, own);
      state.runs = state.runs.filter((run) => run.chore !== "idle" || run.holds.length > 0);
      this.state = state;
      const after = writeState(state);
      if (after === before) return true;
      const swap = yield* ask<Swap>((done) => host.swapState(before, after, done));
      if (swap !== "stale") return swap === "swapped";
    }
    return false;
  }

  /** Forgets the runs that have ended, and counts the starts that they left unfinished. */
  *buryEndedRuns(): Job<void> {
    yield* this.change(() => undefined);
    const others = this.state.runs.filter(({ id }) => id !== this.host.runId);
    yield* eachAtOnce(others, RUNS_AT_ONCE, ({ id }) => this.buryIfEnded(id));
  }

  *bury(runId: string, fate: Fate): Job<void> {
    yield* this.change((state) => {
      const ended = state.runs.find(({ id }) => id === runId);
      if (ended === undefined) return;
      state.runs = state.runs.filter((run) => run !== ended);
      const isInstalled = (hash: string): boolean =>
        state.installed.some(({ manifest }) => manifest === hash);
      if (!ended.holds.every((hash) => isInstalled(hash))) state.hasLitter = true;
      if (ended.chore === "sweeping") state.hasLitter = true;
      const release = state.installed.find(({ order }) => order === ended.starting);
      if (release === undefined || fate === "closed") return;
      release.unfinished++;
      if (release.unfinished >= MOST_UNFINISHED_STARTS) refuse(state, release.order);
    });
  }

  private *buryIfEnded(runId: string): Job<undefined> {
    const fate = yield* ask<Fate>((done) => this.host.fateOf(runId, done));
    if (fate !== "running") yield* this.bury(runId, fate);
    return undefined;
  }

  private fitToPackage(stored: State | undefined): State {
    const { game, keys, order, hostVersion } = this.info;
    const isTrusted = stored?.game === game && (stored.key === "" || keys.includes(stored.key));
    const state = isTrusted ? stored : blankState(game, (stored ?? this.state).cohort);
    keepInstalled(state, (release) => release.order > order && release.leastHost <= hostVersion);
    for (const refused of this.refused) refuse(state, refused);
    state.refused = state.refused.filter((refused) => refused > order);
    return state;
  }
}
