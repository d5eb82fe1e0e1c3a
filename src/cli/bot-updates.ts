import type { Bots } from "../client/bots.js";
import { type RestartState, Updates, type UpdatesOptions } from "../client/updates.js";
import { Protocol } from "../core/codec/protocol.js";
import { InputError } from "../core/js/input-error.js";
import { MANIFEST_PATH, writeManifest } from "../core/update/format.js";
import { sha256 } from "../tools/publish/content.js";
import { libraryFeatures } from "../tools/publish/library/features.js";
import { packageManifest, scanGame } from "../tools/publish/scan.js";
import { standardOutput } from "../script/node-output.js";
import { Snapshot } from "../script/snapshot.js";
import { nodeDevice } from "../services/updates/devices/node-device.js";
import type { Launch } from "./bot-folder.js";

/** A shell gives a process that a signal has ended a status above this. */
const SIGNAL_STATUS_BASE = 128;

function folderUrl(address: string): string {
  if (!/^https?:\/\/[^?#]+$/i.test(address) || !URL.canParse(address))
    throw new InputError(
      `--updates ${address} is no folder's address; one looks like https://cdn.example/game/`,
    );
  return address.replace(/\/?$/, "/");
}

/** Describes a game's folder as a package that is older than every release. */
function packageOf(
  folder: string,
  updatesUrl: string,
): Pick<UpdatesOptions, "info" | "manifest"> & { read: (path: string) => Uint8Array | undefined } {
  const { settings, released } = scanGame(folder, standardOutput.log);
  const { gameId: game = "", releaseKeys: keys = [], hostVersion } = settings;
  if (keys.length === 0)
    standardOutput.log("warn", "This game takes no updates: it needs the key that `tidewire keygen` writes");
  const manifest = packageManifest(released);
  const text = Buffer.from(writeManifest(manifest));
  const readers = new Map(released.map(({ path, read }) => [path, read])).set(MANIFEST_PATH, () => text);
  const info = {
    game,
    keys,
    hostVersion,
    features: libraryFeatures(),
    updatesUrl,
    order: 0,
    manifest: sha256(text),
  };
  return { info, manifest, read: (path) => readers.get(path)?.() };
}

/** Runs bots as a device runs an installed game, starting them afresh as often as that takes. Resolves with their status. */
export async function runInstalled(
  { folder, extraScript, log, start }: Launch,
  address: string,
  data: string,
): Promise<number> {
  const { read, ...installed } = packageOf(folder, folderUrl(address));
  let next: RestartState | undefined;
  let bots: Bots | undefined;

  async function play(updates: Updates): Promise<number> {
    const { files, schema, settings } = await updates.start();
    const snapshot = new Snapshot(files, new Protocol(schema!), "client", extraScript);
    return new Promise((resolve) => {
      const onDone = (status: number): void => {
        updates.beginStop();
        resolve(status);
      };
      bots = start({ snapshot, settings, updates, onDone });
    });
  }

  for (;;) {
    bots = undefined;
    const restartState = next;
    next = undefined;
    const updates = new Updates({
      ...installed,
      device: nodeDevice(data, read),
      restartState,
      log,
      hasPlayer: false,
      onRestart(state) {
        next = state;
        bots?.stop("the game is starting afresh", 0);
      },
    });
    const ending = await play(updates).catch((error: unknown) => error as Error);
    const hasEndedWell = typeof ending === "number" && (ending === 0 || ending > SIGNAL_STATUS_BASE);
    await updates.close(hasEndedWell ? "closed" : "crashed");
    if (next === undefined) {
      if (typeof ending === "number") return ending;
      throw ending;
    }
    if (typeof ending !== "number") log("error", ending.message);
  }
}
