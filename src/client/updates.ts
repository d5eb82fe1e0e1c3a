import type { Schema } from "../core/codec/schema.js";
import { byteTools } from "../core/js/bytes.js";
import type { GamePack } from "../core/js/game-pack.js";
import type { Log } from "../core/log.js";
import type { ClientSettings } from "../core/settings.js";
import {
  CLIENT_SETTINGS_PATH,
  type Manifest,
  type PackageInfo,
  PROTOCOL_PATH,
} from "../core/update/format.js";
import type { OnProgress } from "../core/update/gather.js";
import type { Fate } from "../core/update/host.js";
import { type Outcome, Updater } from "../core/update/updater.js";
import type { Version } from "../core/update/version.js";
import type { ClientUpdates, Offer } from "../script/client-updates.js";
import type { Device } from "../updater/device.js";
import { hostOn } from "../updater/host.js";
import { ReleaseFiles } from "../updater/release-files.js";

/** What a restart takes along, so that it cannot loop even where nothing can be stored. */
export interface Carried {
  refused: number[];
  /** The highest release that a server has caused a restart for. */
  demanded: number;
}

export interface UpdatesOptions {
  device: Device;
  /** With an absolute `updatesUrl`. */
  info: PackageInfo;
  manifest: Manifest;
  carried: Carried | undefined;
  log: Log;
  onProgress?: OnProgress;
  /** A download has ended, in whichever way. */
  onSettled?: () => void;
  /** The host must stop the game, `close` this, and start afresh. */
  onRestart: (carried: Carried) => void;
}

/** One start of an installed game, in a page or in a bot. */
export class Updates implements ClientUpdates {
  /** Of the version that runs. */
  files: ReleaseFiles | undefined;
  private readonly updater: Updater<Uint8Array>;
  private readonly carried: Carried;
  private isRestarting = false;

  constructor(private readonly options: UpdatesOptions) {
    const { device, info, carried = { refused: [], demanded: 0 } } = options;
    this.carried = carried;
    this.updater = new Updater(hostOn(device, info.updatesUrl ?? ""), {
      ...options,
      refused: carried.refused,
    });
  }

  get release(): number {
    return this.updater.order;
  }

  get rolledBack(): number {
    return this.updater.rolledBack();
  }

  /** Takes an update if there is one, and resolves with what to run. */
  async start(): Promise<GamePack> {
    const { version, problem } = await this.outcome((done) => this.updater.start(done));
    if (problem !== undefined) this.options.log("warn", `The game was not updated: ${problem}`);
    if (version === undefined) throw new Error("The game's own files cannot be read.");
    const pack = await this.open(version);
    this.files = pack.files;
    return pack;
  }

  onStartEnded(hasFailed: boolean): void {
    if (this.isRestarting) return;
    if (!hasFailed) return this.updater.started(() => undefined);
    const { release } = this;
    if (!this.updater.failed()) return;
    this.options.log("warn", `Release ${release} did not start, and is rolled back`);
    this.restart({ refused: [...this.carried.refused, release] });
  }

  async check(): Promise<Offer | string | undefined> {
    const { version, problem } = await this.outcome((done) => this.updater.check(0, done));
    if (version === undefined) return problem;
    const pack = await this.open(version);
    const onTaken = (): void => {
      this.files = pack.files;
      this.updater.tookLive(version.order);
    };
    return { release: version.order, pack, onTaken };
  }

  async meet(demanded: number): Promise<string | undefined> {
    if (demanded <= this.release) return "the game has that release already";
    const { version, problem } = await this.outcome((done) => this.updater.check(demanded, done));
    if (version === undefined) return problem ?? "no such release is on offer";
    if (version.order <= this.carried.demanded) return "the update did not stay on this device";
    this.restart({ demanded: version.order });
    return undefined;
  }

  close(fate: Fate): Promise<void> {
    return new Promise((resolve) => this.updater.close(fate, resolve));
  }

  private restart(news: Partial<Carried>): void {
    if (this.isRestarting) return;
    this.isRestarting = true;
    // Lua may be running.
    queueMicrotask(() => this.options.onRestart({ ...this.carried, ...news }));
  }

  private outcome(ask: (done: (outcome: Outcome<Uint8Array>) => void) => void): Promise<Outcome<Uint8Array>> {
    return new Promise(ask).finally(this.options.onSettled);
  }

  private async open(version: Version<Uint8Array>): Promise<GamePack & { files: ReleaseFiles }> {
    const files = await ReleaseFiles.open(this.options.device, version);
    const json = (path: string): unknown => JSON.parse(byteTools.toText(files.get(path)!));
    const settings = json(CLIENT_SETTINGS_PATH) as ClientSettings;
    return { version: "", hasHost: false, files, schema: json(PROTOCOL_PATH) as Schema, settings };
  }
}
