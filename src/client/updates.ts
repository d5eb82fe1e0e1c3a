import {
  Installation,
  type InstallationOptions,
  type RestartState,
} from "../services/updates/portable/installation.js";
import type { Schema } from "../core/codec/schema.js";
import { byteTools } from "../core/js/bytes.js";
import type { GamePack } from "../core/js/game-pack.js";
import { InputError } from "../core/js/input-error.js";
import type { ClientSettings } from "../core/settings.js";
import { CLIENT_SETTINGS_PATH, PROTOCOL_PATH } from "../core/update/format.js";
import type { RunStatus } from "../core/update/host.js";
import type { Version } from "../core/update/version.js";
import type { UpdateFailure } from "../services/updates/portable/script-updates.js";
import type { ClientUpdates, Offer } from "./client-updates.js";
import type { Device } from "../services/updates/devices/device.js";
import { createUpdateHost } from "../services/updates/devices/host.js";
import { ReleaseFiles } from "../services/updates/devices/release-files.js";

export type { RestartState };

type OpenedVersion = GamePack & { files: ReleaseFiles };

/** `info` has an absolute `updatesUrl`. */
export interface UpdatesOptions extends Omit<
  InstallationOptions<Uint8Array, OpenedVersion>,
  "open" | "onTaken"
> {
  device: Device;
}

/** One start of an installed game, in a page or in a bot. */
export class Updates implements ClientUpdates {
  /** The files of the version that runs. */
  files: ReleaseFiles | undefined;
  private readonly installation: Installation<Uint8Array, OpenedVersion>;

  constructor(private readonly options: UpdatesOptions) {
    this.installation = new Installation(createUpdateHost(options.device, options.info.updatesUrl ?? ""), {
      ...options,
      open: (version, answer) => void this.open(version).then(answer),
      onTaken: (pack) => void (this.files = pack.files),
      onRestart: (restartState) => queueMicrotask(() => options.onRestart(restartState)),
    });
  }

  get release(): number {
    return this.installation.running();
  }

  get rolledBack(): number {
    return this.installation.rolledBack();
  }

  get rollbackReason(): string | undefined {
    return this.installation.rollbackReason();
  }

  /** Takes an update if there is one, and resolves with what to run. */
  async start(): Promise<GamePack> {
    const version = await new Promise<Version<Uint8Array> | string | undefined>((resolve) =>
      this.installation.start(resolve),
    );
    if (version === undefined) throw new Error("The game's own files cannot be read.");
    if (typeof version === "string") throw new InputError(version);
    const pack = await this.open(version);
    this.files = pack.files;
    return pack;
  }

  onStartEnded(hasFailed: boolean, problem?: string): boolean {
    return this.installation.onStartEnded(hasFailed, problem);
  }

  check(): Promise<Offer | string | undefined> {
    return new Promise((resolve) => this.installation.check(resolve));
  }

  updateTo(leastRelease: number): Promise<UpdateFailure | undefined> {
    return new Promise((resolve) => this.installation.updateTo(leastRelease, resolve));
  }

  beginStop(): void {
    this.installation.beginStop();
  }

  close(status: RunStatus): Promise<void> {
    return new Promise((resolve) => this.installation.close(status, resolve));
  }

  private async open(version: Version<Uint8Array>): Promise<OpenedVersion> {
    const files = await ReleaseFiles.open(this.options.device, version, () =>
      this.installation.onAssetFailed(),
    );
    const json = (path: string): unknown => JSON.parse(byteTools.toText(files.get(path)!));
    const settings = json(CLIENT_SETTINGS_PATH) as ClientSettings;
    return { version: "", hasHost: false, files, schema: json(PROTOCOL_PATH) as Schema, settings };
  }
}
