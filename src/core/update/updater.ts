import { Queue } from "../collections.js";
import type { Manifest, PackageInfo, Pointer, Release } from "./format.js";
import { BatchDownload, type OnProgress } from "./batch-download.js";
import type { Done, RunStatus, UpdateHost } from "./host.js";
import { type Job, run } from "./job.js";
import { MOST_UNFINISHED_STARTS, StateFile } from "./state-file.js";
import { chooseRelease, releaseToStart } from "./choice.js";
import { fetchPointer } from "./pointer.js";
import { BlobStore } from "./blob-store.js";
import { type Installed, install, keepInstalled, rollBack } from "./state.js";
import { Transfers } from "./transfer.js";
import { loadPackage, loadRelease, type Version } from "./version.js";

/** How long the pointer may take: at a start, when the player is waiting; and when the game is running, or cannot start without it. */
const START_STALL_TIMEOUT_SECONDS = 2;
const STALL_TIMEOUT_SECONDS = 10;
const SWEEP_WAIT_SECONDS = 0.1;
const MOST_SWEEP_WAITS = 50;
const UNWRITABLE = "the update cannot be stored";

export interface UpdaterOptions {
  info: PackageInfo;
  /** The package's manifest. */
  manifest: Manifest;
  /** `Updater.failedReleases`, from before a restart. */
  failed?: number[];
  onProgress?: OnProgress;
}

export interface Outcome<Bytes> {
  version: Version<Bytes> | undefined;
  /** Why the update failed. Undefined if it succeeded, or if there was none. */
  problem: string | undefined;
  /** At a start: there is no version, because all that the device has is older than the required release. */
  mustUpdate?: boolean;
}

/** One run of a game on a device: `start`, then `started` or `failed`, any number of `check`s, and `close`. */
export class Updater<Bytes> {
  /** The order of the version that the game runs. */
  order: number;
  /** The releases that have failed to start since the player opened the game. None is started until this is emptied. */
  failedReleases: number[];
  /** The state has this too, unless the store cannot be written. */
  private required = 0;
  private running: Installed | undefined = undefined;
  private ready: Installed | undefined = undefined;
  private readonly stateFile: StateFile<Bytes>;
  private readonly blobStore: BlobStore<Bytes>;
  private readonly transfers: Transfers<Bytes>;
  private readonly waiting = new Queue<(this: void) => void>();
  private isBusy = false;
  private hasStarted = false;

  constructor(
    private readonly host: UpdateHost<Bytes>,
    private readonly options: UpdaterOptions,
  ) {
    const { info, manifest, failed = [] } = options;
    this.order = info.order;
    this.failedReleases = failed.slice();
    this.stateFile = new StateFile(host, info);
    this.blobStore = new BlobStore(host, info.manifest, manifest);
    this.transfers = new Transfers(host);
  }

  /** The newest release that was rolled back and that nothing has overtaken, or 0. */
  rolledBack(): number {
    let newest = 0;
    const stored = this.stateFile.state.rolledBack.map(({ order }) => order);
    for (const order of stored.concat(this.failedReleases))
      if (order > this.order && order > newest) newest = order;
    return newest;
  }

  /** For a release that was rolled back without any error of its script. */
  rollbackReason(): string | undefined {
    const { crashedRelease } = this.stateFile;
    if (crashedRelease === 0 || crashedRelease !== this.rolledBack()) return undefined;
    return `the game has ended ${MOST_UNFINISHED_STARTS} times in a row before OnStart had returned`;
  }

  /**
   * Takes an update if there is one, and answers with what to run. After `mustUpdate` it may be called again. Otherwise
   * the version is undefined only if the package is damaged.
   */
  start(done: Done<Outcome<Bytes>>): void {
    this.enqueue(this.startJob(), done);
  }

  /** `OnStart` has returned. */
  started(done: Done<void>): void {
    const { order } = this;
    this.hasStarted = true;
    const change = this.stateFile.change((state, own) => {
      own.starting = 0;
      const release = state.installed.find((installed) => installed.order === order);
      if (release === undefined) return;
      release.hasStarted = true;
      release.unfinishedStarts = 0;
      state.rolledBack = state.rolledBack.filter((rollback) => rollback.order !== order);
    });
    run(change, () => this.enqueue(this.sweep(), done));
  }

  /** The start has failed. Returns whether a release is rolled back; if so, `close` this and start afresh. */
  failed(): boolean {
    if (this.running === undefined) return false;
    const { order } = this.running;
    this.failedReleases.push(order);
    const change = this.stateFile.change((state, own) => {
      own.starting = 0;
      // A release that has started well before has probably met an outage, so it stays for the player's next visit.
      if (state.installed.some((release) => release.order === order && !release.hasStarted))
        rollBack(state, order, this.host.now());
    });
    this.enqueue(change, () => undefined);
    return true;
  }

  /** Installs an update for the next start, and answers with it. `leastRelease` is a server's least release, or 0. */
  check(leastRelease: number, done: Done<Outcome<Bytes>>): void {
    this.enqueue(this.checkJob(leastRelease), done);
  }

  /** The running game has taken a version that `check` gave it. */
  applied(order: number): void {
    this.setRunning(order);
    const change = this.stateFile.change((state) => {
      for (const release of state.installed) if (release.order === order) release.wasApplied = true;
    });
    this.enqueue(change, () => undefined);
  }

  /** With `crashed`, a start that has not finished counts against its release. */
  close(status: RunStatus, done: Done<void>): void {
    this.transfers.stop();
    this.enqueue(this.closeJob(this.hasStarted ? "closed" : status), done);
  }

  private setRunning(order: number): void {
    if (this.ready?.order === order) this.running = this.ready;
    this.order = order;
  }

  private orderToStart(): number | undefined {
    return releaseToStart(this.stateFile.state, this.failedReleases)?.order;
  }

  private enqueue<Result>(job: Job<Result>, done: Done<Result>): void {
    const begin = (): void =>
      run(job, (result) => {
        const next = this.waiting.shift();
        this.isBusy = next !== undefined;
        done(result);
        next?.();
      });
    if (this.isBusy) return this.waiting.push(begin);
    this.isBusy = true;
    begin();
  }

  private *startJob(): Job<Outcome<Bytes>> {
    const { info, manifest } = this.options;
    yield* this.stateFile.removeEndedRuns();
    // Loading removes damaged files, so it comes before the update, which then fetches them again.
    let version = yield* this.loadNewest();
    this.required = Math.max(this.required, this.stateFile.state.required);
    const mustUpdate = (): boolean => (version?.order ?? info.order) < this.required;
    const problem = yield* this.update(0, mustUpdate() ? STALL_TIMEOUT_SECONDS : START_STALL_TIMEOUT_SECONDS);
    if (this.orderToStart() !== version?.order) version = yield* this.loadNewest();
    if (mustUpdate()) return { version: undefined, problem: problem ?? UNWRITABLE, mustUpdate: true };
    this.setRunning(version?.order ?? info.order);
    const { running } = this;
    yield* this.stateFile.change((_, own) => {
      own.starting = running?.order ?? 0;
      own.manifestsInUse = running === undefined ? [] : [running.manifest];
    });
    if (version === undefined) version = yield* loadPackage(this.host, info.order, manifest);
    return { version, problem };
  }

  private *checkJob(leastRelease: number): Job<Outcome<Bytes>> {
    const problem = yield* this.update(leastRelease, STALL_TIMEOUT_SECONDS);
    const newest = this.orderToStart() ?? 0;
    if (newest <= this.order || newest < leastRelease) return { version: undefined, problem };
    const version = yield* this.loadNewest();
    yield* this.sweep();
    if (version !== undefined && version.order === newest) return { version, problem: undefined };
    this.ready = undefined;
    return { version: undefined, problem: problem ?? UNWRITABLE };
  }

  private *closeJob(status: RunStatus): Job<void> {
    yield* this.stateFile.removeRun(this.host.runId, status);
    yield* this.sweep();
  }

  /** Loads the newest complete release, and marks it as in use. An incomplete one is uninstalled, and can be downloaded again. */
  private *loadNewest(): Job<Version<Bytes> | undefined> {
    const damaged: number[] = [];
    for (;;) {
      yield* this.stateFile.change((state, own) => {
        keepInstalled(state, ({ order }) => !damaged.includes(order));
        this.ready = releaseToStart(state, this.failedReleases);
        own.manifestsInUse = this.ready === undefined ? [] : [this.ready.manifest];
        if (this.running !== undefined) own.manifestsInUse.push(this.running.manifest);
      });
      const { ready } = this;
      if (ready === undefined) return undefined;
      yield* this.blobStore.refresh();
      const version = yield* loadRelease(this.blobStore, ready.order, ready.manifest);
      if (version !== undefined) return version;
      damaged.push(ready.order);
    }
  }

  /** Returns the problem, if there is one. */
  private *update(leastRelease: number, stallTimeout: number): Job<string | undefined> {
    const { stateFile } = this;
    const { info } = this.options;
    if (info.keys.length === 0 || info.updatesUrl === undefined)
      return leastRelease > 0 ? "this copy of the game takes no updates" : undefined;
    const verified = yield* fetchPointer(this.host, this.transfers, info, stateFile.state, stallTimeout);
    if (typeof verified === "string") return verified;
    const { pointer, key } = verified;
    yield* stateFile.change((state) => {
      if (pointer.sequence < state.sequence) return;
      state.sequence = pointer.sequence;
      state.key = key;
      state.required = pointer.required;
    });
    this.required = pointer.required;
    const release = chooseRelease(pointer.releases, {
      info,
      state: stateFile.state,
      least: Math.max(pointer.required, leastRelease),
      failed: this.failedReleases,
      now: this.host.now(),
    });
    if (release === undefined || typeof release === "string") return release;

    let problem = yield* this.beginDownload(release);
    if (problem === undefined) problem = yield* this.download(pointer, release);
    const { order, leastHost, manifest } = release;
    const isStored = yield* stateFile.change((state, own) => {
      own.activity = "idle";
      if (problem === undefined)
        install(state, {
          order,
          leastHost,
          manifest: manifest.hash,
          hasStarted: false,
          unfinishedStarts: 0,
          wasApplied: false,
        });
    });
    return problem ?? (isStored ? undefined : UNWRITABLE);
  }

  private *beginDownload(release: Release): Job<string | undefined> {
    const { stateFile } = this;
    const isAnotherSweeping = (): boolean =>
      stateFile.state.runs.some(({ id, activity }) => activity === "sweeping" && id !== this.host.runId);
    const isStored = yield* stateFile.change((state, own) => {
      own.activity = "fetching";
      state.downloading = release.manifest.hash;
      state.hasGarbage = true;
    });
    if (!isStored) return UNWRITABLE;
    for (let count = 0; isAnotherSweeping(); count++) {
      if (count === MOST_SWEEP_WAITS) return "another copy of the game is using the store";
      yield* this.transfers.pause(SWEEP_WAIT_SECONDS);
      yield* stateFile.removeEndedRuns();
    }
    return undefined;
  }

  private *download(pointer: Pointer, release: Release): Job<string | undefined> {
    const { host, blobStore, transfers } = this;
    const ignoreProgress: OnProgress = () => undefined;
    yield* blobStore.refresh();
    const problem = yield* new BatchDownload(host, blobStore, transfers, ignoreProgress).fetch(
      [release.manifest],
      pointer.deltas,
    );
    if (problem !== undefined) return problem;
    const manifest = yield* blobStore.readManifest(release.manifest.hash);
    if (manifest === undefined) return "the release's manifest cannot be read";
    const files = new BatchDownload(host, blobStore, transfers, this.options.onProgress ?? ignoreProgress);
    return yield* files.fetch(manifest.files, manifest.deltas);
  }

  private *sweep(): Job<void> {
    const { stateFile } = this;
    let kept: string[] | undefined;
    const isStored = yield* stateFile.change((state, own) => {
      kept = undefined;
      own.activity = "idle";
      if (!state.hasGarbage || state.runs.some(({ activity }) => activity !== "idle")) return;
      own.activity = "sweeping";
      state.hasGarbage = false;
      kept = state.installed
        .map(({ manifest }) => manifest)
        .concat(state.runs.flatMap(({ manifestsInUse }) => manifestsInUse));
      if (state.downloading !== "") kept.push(state.downloading);
    });
    if (!isStored || kept === undefined) return;
    yield* this.blobStore.sweep(kept);
    yield* stateFile.change((_, own) => {
      own.activity = "idle";
    });
  }
}
