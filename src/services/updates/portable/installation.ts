import { LONGEST_REPORT } from "../../../core/link/frames.js";
import type { Log } from "../../../core/log.js";
import type { Cancel, Done, RunStatus, UpdateHost } from "../../../core/update/host.js";
import { formatBytes } from "../../../core/update/size.js";
import { type Outcome, Updater, type UpdaterOptions } from "../../../core/update/updater.js";
import type { Version } from "../../../core/update/version.js";
import type { Edit } from "../../../core/client/snapshot.js";
import type { Offer, Releases, UpdateFailure } from "./script-updates.js";

const FIRST_RETRY_SECONDS = 2;
const LONGEST_RETRY_SECONDS = 30;
/** After this many restarts for an asset that cannot be read, the start counts as failed like any other. */
const MOST_ASSET_RESTARTS = 4;

/** What a start hands to the next one after a restart. It ends a loop of restarts even where the store cannot be written. */
export interface RestartState {
  /** The releases that have failed to start since the player opened the game. */
  failed: number[];
  /** The highest release that a server has caused a restart for. */
  restartedFor: number;
  /** How often the game has waited to try again, which makes each wait longer. */
  retries: number;
  assetRestarts: number;
  /** The error of each release that has failed to start, for the server. */
  problems?: { release: number; text: string }[];
}

/** @noSelf */
export interface InstallationOptions<Bytes, Pack> extends Pick<UpdaterOptions, "info" | "manifest"> {
  restartState: RestartState | undefined;
  log: Log;
  /** Whether a player is there, who would rather wait for an update than see the program end. */
  hasPlayer: boolean;
  /** Makes a release that a check has found ready to run. */
  open: (version: Version<Bytes>, done: Done<Pack>) => void;
  /** The running game has taken a release that `open` made ready. */
  onTaken: (pack: Pack) => void;
  /** Shows a text to the player, or removes it. During a download, `progress` goes from 0 to 1. */
  show?: (text: string | undefined, progress?: number) => void;
  /** The game has begun to wait for another try. */
  onWaiting?: () => void;
  /** The host must stop the game, `close` this, and start afresh. It may be called while Lua runs. */
  onRestart: (restartState: RestartState) => void;
}

/** One start of an installed game. */
export class Installation<Bytes, Pack extends Edit<Bytes>> implements Releases<Bytes> {
  private readonly updater: Updater<Bytes>;
  private readonly restartState: RestartState;
  private isEnding = false;
  private hasAssetFailed = false;
  private cancelRetry: Cancel | undefined = undefined;

  constructor(
    private readonly host: UpdateHost<Bytes>,
    private readonly options: InstallationOptions<Bytes, Pack>,
  ) {
    // A page may be reloaded into a newer package, whose state has more fields.
    this.restartState = {
      failed: [],
      restartedFor: 0,
      retries: 0,
      assetRestarts: 0,
      ...options.restartState,
    };
    this.updater = new Updater(host, {
      info: options.info,
      manifest: options.manifest,
      failed: this.restartState.failed,
      onProgress: (received, total) =>
        options.show?.(
          `Updating the game: ${formatBytes(received)} of ${formatBytes(total)}`,
          received / Math.max(total, 1),
        ),
    });
  }

  running(): number {
    return this.updater.order;
  }

  rolledBack(): number {
    return this.updater.rolledBack();
  }

  rollbackReason(): string | undefined {
    const release = this.rolledBack();
    const known = this.restartState.problems?.find((problem) => problem.release === release);
    return known?.text ?? this.updater.rollbackReason();
  }

  /**
   * Takes an update if there is one, and answers with what to run: with nothing if the package is damaged. If a
   * required update fails, it keeps trying for a player, and otherwise answers with the reason.
   */
  start(done: Done<Version<Bytes> | string | undefined>): void {
    const { options } = this;
    const begin = ({ version, problem, mustUpdate }: Outcome<Bytes>): void => {
      if (mustUpdate !== true) {
        if (problem !== undefined) options.log("warn", `The game was not updated: ${problem}`);
        return done(version);
      }
      const reason = `The game needs an update before it can be played, but ${problem}.`;
      if (!options.hasPlayer) return done(reason);
      options.log("warn", reason);
      options.show?.(`${reason} Trying again…`);
      this.retryLater(() => {
        this.updater.failedReleases = [];
        this.start(done);
      });
    };
    this.updater.start(this.afterDownload(begin));
  }

  /** An asset of the running version could not be read. If the start now fails, the release is not to blame. */
  onAssetFailed(): void {
    this.hasAssetFailed = true;
  }

  onStartEnded(hasFailed: boolean, problem = "OnStart has failed"): boolean {
    if (this.isEnding) return hasFailed;
    if (hasFailed) return this.restartAfterFailure(problem);
    this.updater.started(() => undefined);
    return false;
  }

  /** Returns false if there is nothing better to start. */
  private restartAfterFailure(problem: string): boolean {
    const { options, restartState } = this;
    if (this.hasAssetFailed && restartState.assetRestarts < MOST_ASSET_RESTARTS) {
      restartState.assetRestarts++;
      if (options.hasPlayer) {
        options.show?.("A file of the game could not be loaded. Trying again…");
        this.retryLater(() => this.restart());
      } else this.restart();
      return true;
    }
    const release = this.running();
    if (!this.updater.failed()) return false;
    options.log("warn", `Release ${release} did not start, and is rolled back`);
    const others = (restartState.problems ?? []).filter((other) => other.release !== release);
    restartState.problems = [{ release, text: problem.slice(0, LONGEST_REPORT) }, ...others];
    this.restart();
    return true;
  }

  check(done: Done<Offer<Bytes> | string | undefined>): void {
    const offer = ({ version, problem }: Outcome<Bytes>): void => {
      if (version === undefined) return done(problem);
      this.options.open(version, (pack) => {
        const onTaken = (): void => {
          this.options.onTaken(pack);
          this.updater.applied(version.order);
        };
        done({ release: version.order, pack, onTaken });
      });
    };
    this.updater.check(0, this.afterDownload(offer));
  }

  updateTo(leastRelease: number, done: Done<UpdateFailure | undefined>): void {
    if (leastRelease <= this.running())
      return done({ problem: "the game has that release already", willRetry: false });
    const { restartState } = this;
    // A release may have failed because the server was down. The server answers now, so the release gets one more try.
    if (restartState.restartedFor < leastRelease) this.updater.failedReleases = [];
    const restart = ({ version, problem }: Outcome<Bytes>): void => {
      if (version === undefined) {
        const willRetry = this.options.hasPlayer;
        if (willRetry) this.retryLater(() => this.updateTo(leastRelease, () => undefined));
        return done({ problem: problem ?? "no such release is on offer", willRetry });
      }
      if (version.order <= restartState.restartedFor)
        return done({ problem: "the update did not stay on this device", willRetry: false });
      restartState.restartedFor = version.order;
      this.restart();
      done(undefined);
    };
    this.updater.check(leastRelease, this.afterDownload(restart));
  }

  /** Call this before stopping the game. That ends its requests, and an `OnStart` which fails for it is not broken. */
  beginStop(): void {
    this.isEnding = true;
    this.cancelRetry?.();
  }

  close(status: RunStatus, done: Done<void>): void {
    this.beginStop();
    this.updater.close(status, done);
  }

  /** The wait is spread out, so that the players whom one outage has stopped do not return together. */
  private retryLater(retry: (this: void) => void): void {
    if (this.isEnding) return;
    const longest = Math.min(FIRST_RETRY_SECONDS * 2 ** this.restartState.retries, LONGEST_RETRY_SECONDS);
    this.restartState.retries++;
    this.cancelRetry?.();
    this.cancelRetry = this.host.after(longest * (0.5 + (this.host.random() % 500) / 1000), retry);
    this.options.onWaiting?.();
  }

  private restart(): void {
    if (this.isEnding) return;
    this.beginStop();
    this.options.onRestart({ ...this.restartState, failed: this.updater.failedReleases });
  }

  private afterDownload(use: Done<Outcome<Bytes>>): Done<Outcome<Bytes>> {
    return (outcome) => {
      this.options.show?.(undefined);
      use(outcome);
    };
  }
}
