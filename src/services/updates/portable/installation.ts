import type { Log } from "../../../core/log.js";
import type { Done, RunStatus, UpdateHost } from "../../../core/update/host.js";
import { type Outcome, Updater, type UpdaterOptions } from "../../../core/update/updater.js";
import type { Version } from "../../../core/update/version.js";
import type { Edit } from "../../../core/client/snapshot.js";
import type { Offer, Releases } from "./script-updates.js";

/** What a start hands to the next one after a restart. It ends a loop of restarts even where the store cannot be written. */
export interface RestartState {
  rolledBack: number[];
  /** The highest release that a server has caused a restart for. */
  restartedFor: number;
}

/** @noSelf */
export interface InstallationOptions<Bytes, Pack> extends Omit<UpdaterOptions, "rolledBack"> {
  restartState: RestartState | undefined;
  log: Log;
  /** Makes a release that a check has found ready to run. */
  open: (version: Version<Bytes>, done: Done<Pack>) => void;
  /** The running game has taken a release that `open` made ready. */
  onTaken: (pack: Pack) => void;
  /** A download has ended, in whichever way. */
  onDownloadEnded?: () => void;
  /** The host must stop the game, `close` this, and start afresh. It may be called while Lua runs. */
  onRestart: (restartState: RestartState) => void;
}

/** One start of an installed game. */
export class Installation<Bytes, Pack extends Edit<Bytes>> implements Releases<Bytes> {
  private readonly updater: Updater<Bytes>;
  private readonly restartState: RestartState;
  private isRestarting = false;

  constructor(
    host: UpdateHost<Bytes>,
    private readonly options: InstallationOptions<Bytes, Pack>,
  ) {
    this.restartState = options.restartState ?? { rolledBack: [], restartedFor: 0 };
    this.updater = new Updater(host, { ...options, rolledBack: this.restartState.rolledBack });
  }

  running(): number {
    return this.updater.order;
  }

  rolledBack(): number {
    return this.updater.rolledBack();
  }

  /** Takes an update if there is one, and answers with what to run. That is undefined only if the package is damaged. */
  start(done: Done<Version<Bytes> | undefined>): void {
    this.updater.start(
      this.afterDownload(({ version, problem }) => {
        if (problem !== undefined) this.options.log("warn", `The game was not updated: ${problem}`);
        done(version);
      }),
    );
  }

  onStartEnded(hasFailed: boolean): void {
    if (this.isRestarting) return;
    if (!hasFailed) return this.updater.started(() => undefined);
    const release = this.running();
    if (!this.updater.failed()) return;
    this.options.log("warn", `Release ${release} did not start, and is rolled back`);
    this.restart({ rolledBack: [...this.restartState.rolledBack, release] });
  }

  check(done: Done<Offer<Bytes> | string | undefined>): void {
    const offer = ({ version, problem }: Outcome<Bytes>): void => {
      if (version === undefined) return done(problem);
      this.options.open(version, (pack) => {
        const onTaken = (): void => {
          this.options.onTaken(pack);
          this.updater.setRunning(version.order);
        };
        done({ release: version.order, pack, onTaken });
      });
    };
    this.updater.check(0, this.afterDownload(offer));
  }

  meet(leastRelease: number, done: Done<string | undefined>): void {
    if (leastRelease <= this.running()) return done("the game has that release already");
    const restart = ({ version, problem }: Outcome<Bytes>): void => {
      if (version === undefined) return done(problem ?? "no such release is on offer");
      if (version.order <= this.restartState.restartedFor)
        return done("the update did not stay on this device");
      this.restart({ restartedFor: version.order });
      done(undefined);
    };
    this.updater.check(leastRelease, this.afterDownload(restart));
  }

  close(status: RunStatus, done: Done<void>): void {
    this.updater.close(status, done);
  }

  private restart(changes: Partial<RestartState>): void {
    if (this.isRestarting) return;
    this.isRestarting = true;
    this.options.onRestart({ ...this.restartState, ...changes });
  }

  private afterDownload(use: Done<Outcome<Bytes>>): Done<Outcome<Bytes>> {
    return (outcome) => {
      this.options.onDownloadEnded?.();
      use(outcome);
    };
  }
}
