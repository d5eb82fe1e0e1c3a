import type { PackageInfo } from "./format.js";
import type { RunStatus, SwapResult, UpdateHost } from "./host.js";
import { waitFor, forEachConcurrently, type Job } from "./job.js";
import { emptyState, keepInstalled, readState, rollBack, type Run, type State, writeState } from "./state.js";

const COHORTS = 100;
export const MOST_UNFINISHED_STARTS = 3;
const MOST_SWAPS = 100;
/** Runs are checked concurrently, since a host may need a second to tell that a run is still alive. */
const RUNS_AT_ONCE = 8;

/** Changes the state, which other processes and tabs may be changing too. */
export class StateFile<Bytes> {
  /** The state after the last change, even if that change could not be stored. */
  state: State;
  /** The release that this run has rolled back because earlier runs ended while it started, or 0. */
  crashedRelease = 0;

  constructor(
    private readonly host: UpdateHost<Bytes>,
    private readonly info: PackageInfo,
  ) {
    this.state = emptyState(info.game, host.random() % COHORTS);
  }

  /** Returns whether the change is stored. `edit` runs again whenever another run has changed the state first. */
  *change(edit: (this: void, state: State, own: Run) => void): Job<boolean> {
    const { host } = this;
    // Without a key nothing in a store can be trusted.
    if (this.info.keys.length === 0) return false;
    for (let count = 0; count < MOST_SWAPS; count++) {
      const before = yield* waitFor<string>((done) => host.readState(done));
      const state = this.reconcileWithPackage(readState(before));
      const found = state.runs.find(({ id }) => id === host.runId);
      const own: Run = found ?? { id: host.runId, activity: "idle", starting: 0, manifestsInUse: [] };
      if (found === undefined) state.runs.push(own);
      edit(state, own);
      state.runs = state.runs.filter((run) => run.activity !== "idle" || run.manifestsInUse.length > 0);
      this.state = state;
      const after = writeState(state);
      if (after === before) return true;
      const swap = yield* waitFor<SwapResult>((done) => host.swapState(before, after, done));
      if (swap !== "stale") return swap === "swapped";
    }
    return false;
  }

  /** Forgets the runs that have ended, and counts the starts that they left unfinished. */
  *removeEndedRuns(): Job<void> {
    yield* this.change(() => undefined);
    const others = this.state.runs.filter(({ id }) => id !== this.host.runId);
    yield* forEachConcurrently(others, RUNS_AT_ONCE, ({ id }) => this.removeIfEnded(id));
  }

  *removeRun(runId: string, status: RunStatus): Job<void> {
    yield* this.change((state) => {
      const ended = state.runs.find(({ id }) => id === runId);
      if (ended === undefined) return;
      state.runs = state.runs.filter((run) => run !== ended);
      const isInstalled = (hash: string): boolean =>
        state.installed.some(({ manifest }) => manifest === hash);
      if (!ended.manifestsInUse.every((hash) => isInstalled(hash))) state.hasGarbage = true;
      if (ended.activity === "sweeping") state.hasGarbage = true;
      const release = state.installed.find(({ order }) => order === ended.starting);
      if (release === undefined || status === "closed") return;
      release.unfinishedStarts++;
      if (release.unfinishedStarts < MOST_UNFINISHED_STARTS) return;
      rollBack(state, release.order, this.host.now());
      this.crashedRelease = release.order;
    });
  }

  private *removeIfEnded(runId: string): Job<undefined> {
    const status = yield* waitFor<RunStatus>((done) => this.host.statusOfRun(runId, done));
    if (status !== "running") yield* this.removeRun(runId, status);
    return undefined;
  }

  private reconcileWithPackage(stored: State | undefined): State {
    const { game, keys, order, hostVersion } = this.info;
    const isTrusted = stored?.game === game && (stored.key === "" || keys.includes(stored.key));
    const state = isTrusted ? stored : emptyState(game, (stored ?? this.state).cohort);
    keepInstalled(state, (release) => release.order > order && release.leastHost <= hostVersion);
    state.rolledBack = state.rolledBack.filter((rollback) => rollback.order > order);
    for (const rollback of state.rolledBack)
      if (rollback.time === 0) rollback.time = Math.floor(this.host.now());
    return state;
  }
}
