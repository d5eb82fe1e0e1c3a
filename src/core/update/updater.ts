import { Queue } from "../collections.js";
import type { Manifest, PackageInfo, Pointer, Release } from "./format.js";
import { Gathering, type OnProgress } from "./gather.js";
import type { Done, Fate, UpdateHost } from "./host.js";
import { type Job, run } from "./job.js";
import { StateFile } from "./state-file.js";
import { chooseRelease, fetchPointer } from "./pointer.js";
import { BlobStore } from "./blob-store.js";
import { type Installed, install, keepInstalled, refuse } from "./state.js";
import { Transfers } from "./transfer.js";
import { loadPackage, loadRelease, type Version } from "./version.js";

/** For the pointer: while the player waits for the game, and while the game runs. */
const START_STALL_TIMEOUT_SECONDS = 2;
const STALL_TIMEOUT_SECONDS = 10;
const SWEEP_WAIT_SECONDS = 0.1;
const MOST_SWEEP_WAITS = 50;
const UNWRITABLE = "the update cannot be stored";

export interface UpdaterOptions {
  info: PackageInfo;
  /** The package's. */
  manifest: Manifest;
  /** Releases that failed just before a restart, in case the store could not note that. */
  refused?: number[];
  onProgress?: OnProgress;
}

export interface Outcome<Bytes> {
  version: Version<Bytes> | undefined;
  /** Why there is no newer version than this one, unless none is on offer. */
  problem: string | undefined;
}

/** One run of a game on a device: `start`, then `started` or `failed`, any number of `check`s, and `close`. */
export class Updater<Bytes> {
  /** The order of the version that the game runs. */
  order: number;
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
    const { info, manifest, refused = [] } = options;
    this.order = info.order;
    this.stateFile = new StateFile(host, info, refused.slice());
    this.blobStore = new BlobStore(host, info.manifest, manifest);
    this.transfers = new Transfers(host);
  }

  /** The newest release that was rolled back and that nothing has overtaken, or 0. */
  rolledBack(): number {
    let newest = 0;
    for (const order of this.stateFile.state.refused)
      if (order > this.order && order > newest) newest = order;
    return newest;
  }

  /** Takes an update if there is one, and answers with what to run. That is nothing only if the package is damaged. */
  start(done: Done<Outcome<Bytes>>): void {
    this.inTurn(this.starting(), done);
  }

  /** `OnStart` has returned. */
  started(done: Done<void>): void {
    const { order } = this;
    this.hasStarted = true;
    const noting = this.stateFile.change((state, own) => {
      own.starting = 0;
      const release = state.installed.find((installed) => installed.order === order);
      if (release === undefined) return;
      release.hasStarted = true;
      release.unfinished = 0;
    });
    run(noting, () => this.inTurn(this.sweeping(), done));
  }

  /** The start has failed. Returns whether a release is rolled back; if so, `close` this and start afresh. */
  failed(): boolean {
    if (this.running === undefined) return false;
    const { order } = this.running;
    this.stateFile.refused.push(order);
    run(
      this.stateFile.change((state) => refuse(state, order)),
      () => undefined,
    );
    return true;
  }

  /** Installs an update for the next start, and answers with it. `demanded` is a server's least release, or 0. */
  check(demanded: number, done: Done<Outcome<Bytes>>): void {
    this.inTurn(this.checking(demanded), done);
  }

  /** The running game has taken a version that `check` gave it. */
  tookLive(order: number): void {
    if (this.ready?.order === order) this.running = this.ready;
    this.order = order;
  }

  /** With `died`, a start that has not finished counts against its release. */
  close(fate: Fate, done: Done<void>): void {
    this.transfers.stop();
    this.inTurn(this.closing(this.hasStarted ? "closed" : fate), done);
  }

  private inTurn<Result>(job: Job<Result>, done: Done<Result>): void {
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

  private *starting(): Job<Outcome<Bytes>> {
    const { info, manifest } = this.options;
    yield* this.stateFile.buryEndedRuns();
    // Before the update, which can then repair what this finds damaged.
    let version = yield* this.loadNewest();
    const problem = yield* this.updating(0, START_STALL_TIMEOUT_SECONDS);
    if (this.stateFile.state.installed[0]?.order !== version?.order) version = yield* this.loadNewest();
    this.tookLive(version?.order ?? info.order);
    const { running } = this;
    yield* this.stateFile.change((_, own) => {
      own.starting = running?.order ?? 0;
      own.holds = running === undefined ? [] : [running.manifest];
    });
    if (version === undefined) version = yield* loadPackage(this.host, info.order, manifest);
    return { version, problem };
  }

  private *checking(demanded: number): Job<Outcome<Bytes>> {
    const problem = yield* this.updating(demanded, STALL_TIMEOUT_SECONDS);
    const newest = this.stateFile.state.installed[0]?.order ?? 0;
    if (newest <= this.order || newest < demanded) return { version: undefined, problem };
    const version = yield* this.loadNewest();
    yield* this.sweeping();
    if (version !== undefined && version.order === newest) return { version, problem: undefined };
    this.ready = undefined;
    return { version: undefined, problem: problem ?? UNWRITABLE };
  }

  private *closing(fate: Fate): Job<void> {
    yield* this.stateFile.bury(this.host.runId, fate);
    yield* this.sweeping();
  }

  /** Holds the newest release that is whole. One that is not is dropped, and can be taken again. */
  private *loadNewest(): Job<Version<Bytes> | undefined> {
    const damaged: number[] = [];
    for (;;) {
      yield* this.stateFile.change((state, own) => {
        keepInstalled(state, ({ order }) => !damaged.includes(order));
        this.ready = state.installed[0];
        own.holds = state.installed.slice(0, 1).map(({ manifest }) => manifest);
        if (this.running !== undefined) own.holds.push(this.running.manifest);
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
  private *updating(demanded: number, stallTimeout: number): Job<string | undefined> {
    const { stateFile } = this;
    const { info } = this.options;
    if (info.keys.length === 0 || info.updatesUrl === undefined)
      return demanded > 0 ? "this copy of the game takes no updates" : undefined;
    const trusted = yield* fetchPointer(this.host, this.transfers, info, stateFile.state, stallTimeout);
    if (typeof trusted === "string") return trusted;
    const { pointer, key } = trusted;
    yield* stateFile.change((state) => {
      if (pointer.sequence < state.sequence) return;
      state.sequence = pointer.sequence;
      state.key = key;
    });
    const release = chooseRelease(pointer, info, stateFile.state, demanded);
    if (release === undefined || typeof release === "string") return release;

    let problem = yield* this.claim(release);
    if (problem === undefined) problem = yield* this.fetching(pointer, release);
    const { order, leastHost, manifest } = release;
    const isStored = yield* stateFile.change((state, own) => {
      own.chore = "idle";
      if (problem === undefined)
        install(state, { order, leastHost, manifest: manifest.hash, hasStarted: false, unfinished: 0 });
    });
    return problem ?? (isStored ? undefined : UNWRITABLE);
  }

  private *claim(release: Release): Job<string | undefined> {
    const { stateFile } = this;
    const isSwept = (): boolean =>
      stateFile.state.runs.some(({ id, chore }) => chore === "sweeping" && id !== this.host.runId);
    const isStored = yield* stateFile.change((state, own) => {
      own.chore = "fetching";
      state.wanted = release.manifest.hash;
      state.hasLitter = true;
    });
    if (!isStored) return UNWRITABLE;
    for (let count = 0; isSwept(); count++) {
      if (count === MOST_SWEEP_WAITS) return "another copy of the game is using the store";
      yield* this.transfers.pause(SWEEP_WAIT_SECONDS);
      yield* stateFile.buryEndedRuns();
    }
    return undefined;
  }

  private *fetching(pointer: Pointer, release: Release): Job<string | undefined> {
    const { host, blobStore, transfers } = this;
    const unseen: OnProgress = () => undefined;
    yield* blobStore.refresh();
    const problem = yield* new Gathering(host, blobStore, transfers, unseen).gather(
      [release.manifest],
      pointer.deltas,
    );
    if (problem !== undefined) return problem;
    const manifest = yield* blobStore.readManifest(release.manifest.hash);
    if (manifest === undefined) return "the release's manifest cannot be read";
    const files = new Gathering(host, blobStore, transfers, this.options.onProgress ?? unseen);
    return yield* files.gather(manifest.files, manifest.deltas);
  }

  private *sweeping(): Job<void> {
    const { stateFile } = this;
    let kept: string[] | undefined;
    const isStored = yield* stateFile.change((state, own) => {
      kept = undefined;
      own.chore = "idle";
      if (!state.hasLitter || state.runs.some(({ chore }) => chore !== "idle")) return;
      own.chore = "sweeping";
      state.hasLitter = false;
      kept = state.installed.map(({ manifest }) => manifest).concat(state.runs.flatMap(({ holds }) => holds));
      if (state.wanted !== "") kept.push(state.wanted);
    });
    if (!isStored || kept === undefined) return;
    yield* this.blobStore.sweep(kept);
    yield* stateFile.change((_, own) => {
      own.chore = "idle";
    });
  }
}
