import type { Log } from "../../../core/log.js";
import type { Done, Fate, UpdateHost } from "../../../core/update/host.js";
import { type Outcome, Updater, type UpdaterOptions } from "../../../core/update/updater.js";
import type { Version } from "../../../core/update/version.js";
import type { Edit } from "../../../core/client/snapshot.js";
import type { Offer, Releases } from "./script-updates.js";

/** What a restart takes along, so that it cannot loop even where nothing can be stored. */
export interface Carried {
  refused: number[];
  /** The highest release that a server has caused a restart for. */
  demanded: number;
}

/** @noSelf */
export interface InstallationOptions<Bytes, Pack> extends Omit<UpdaterOptions, "refused"> {
  carried: Carried | undefined;
  log: Log;
  /** Makes a release that a check has found ready to run. */
  open: (version: Version<Bytes>, done: Done<Pack>) => void;
  /** The running game has taken that. */
  onTaken: (pack: Pack) => void;
  /** A download has ended, in whichever way. */
  onDownloadEnded?: () => void;
  /** The host must stop the game, `close` this, and start afresh. Lua may be running. */
  onRestart: (carried: Carried) => void;
}

/** One start of an installed game. */
export class Installation<Bytes, Pack extends Edit<Bytes>> implements Releases<Bytes> {
  private readonly updater: Updater<Bytes>;
  private readonly carried: Carried;
  private isRestarting = false;

  constructor(
    host: UpdateHost<Bytes>,
    private readonly options: InstallationOptions<Bytes, Pack>,
  ) {
    this.carried = options.carried ?? { refused: [], demanded: 0 };
    this.updater = new Updater(host, { ...options, refused: this.carried.refused });
  }

  running(): number {
    return this.updater.order;
  }

  rolledBack(): number {
    return this.updater.rolledBack();
  }

  /** Takes an update if there is one, and answers with what to run. That is nothing only if the package is damaged. */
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
    this.restart({ refused: [...this.carried.refused, release] });
  }

  check(done: Done<Offer<Bytes> | string | undefined>): void {
    const offer = ({ version, problem }: Outcome<Bytes>): void => {
      if (version === undefined) return done(problem);
      this.options.open(version, (pack) => {
        const onTaken = (): void => {
          this.options.onTaken(pack);
          this.updater.tookLive(version.order);
        };
        done({ release: version.order, pack, onTaken });
      });
    };
    this.updater.check(0, this.afterDownload(offer));
  }

  meet(demanded: number, done: Done<string | undefined>): void {
    if (demanded <= this.running()) return done("the game has that release already");
    const restart = ({ version, problem }: Outcome<Bytes>): void => {
      if (version === undefined) return done(problem ?? "no such release is on offer");
      if (version.order <= this.carried.demanded) return done("the update did not stay on this device");
      this.restart({ demanded: version.order });
      done(undefined);
    };
    this.updater.check(demanded, this.afterDownload(restart));
  }

  close(fate: Fate, done: Done<void>): void {
    this.updater.close(fate, done);
  }

  private restart(news: Partial<Carried>): void {
    if (this.isRestarting) return;
    this.isRestarting = true;
    this.options.onRestart({ ...this.carried, ...news });
  }

  private afterDownload(use: Done<Outcome<Bytes>>): Done<Outcome<Bytes>> {
    return (outcome) => {
      this.options.onDownloadEnded?.();
      use(outcome);
    };
  }
}
