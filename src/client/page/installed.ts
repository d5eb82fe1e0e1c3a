// The entry of `updater.js`, which only a built package's page loads.

import { byteTools } from "../../core/js/bytes.js";
import type { GamePack } from "../../core/js/game-pack.js";
import type { Log } from "../../core/log.js";
import {
  MANIFEST_PATH,
  PACKAGE_PATH,
  type Parsed,
  readManifest,
  readPackageInfo,
} from "../../core/update/format.js";
import { encodePath, findAssetsWith } from "../../api/host/assets.js";
import { browserDevice } from "../../services/updates/devices/browser-device.js";
import { type RestartState, Updates } from "../updates.js";
import { fetchNow } from "./fetch-now.js";
import { hideProgress, showProgress } from "./progress.js";

export interface Installed {
  /** The release to run, or the package. */
  pack: GamePack;
  updates: Updates;
  serverUrl: string | undefined;
}

const root = new URL("..", import.meta.url);
const urlOf = (path: string): string => new URL(encodePath(path), root).href;

async function download(path: string): Promise<Uint8Array | undefined> {
  const response = await fetch(urlOf(path), { cache: "no-cache" });
  return response.ok ? new Uint8Array(await response.arrayBuffer()) : undefined;
}

function parse<Value>(
  path: string,
  bytes: Uint8Array | undefined,
  read: (text: string) => Parsed<Value>,
): Value {
  if (bytes === undefined) throw new Error(`The package has no ${path}`);
  const parsed = read(byteTools.toText(bytes));
  if (!parsed.ok) throw new Error(`${path} ${parsed.problem}`);
  return parsed.value;
}

/** Keeps the restart state in `history.state`, which outlives a reload and works where storage is forbidden. */
function swapRestartState(next: RestartState | undefined): RestartState | undefined {
  const { tidewire, ...rest } = (history.state ?? {}) as { tidewire?: RestartState };
  if (next !== tidewire) history.replaceState({ ...rest, tidewire: next }, "");
  return tidewire;
}

/** `packed` is the package's `game.bin`. */
export async function startInstalled(packed: GamePack, log: Log): Promise<Installed> {
  const [description, manifest] = await Promise.all([download(PACKAGE_PATH), download(MANIFEST_PATH)]);
  const info = parse(PACKAGE_PATH, description, readPackageInfo);
  const read = async (path: string): Promise<Uint8Array | undefined> =>
    path === MANIFEST_PATH ? manifest : (packed.files.get(path) ?? download(path));
  const updates: Updates = new Updates({
    device: browserDevice({
      name: `${info.game} ${root.pathname}`,
      urlOf,
      read,
      packed: packed.files,
      fetchNow,
    }),
    info: { ...info, updatesUrl: info.updatesUrl && new URL(info.updatesUrl, root).href },
    manifest: parse(MANIFEST_PATH, manifest, readManifest),
    restartState: swapRestartState(undefined),
    log,
    onProgress: showProgress,
    onDownloadEnded: hideProgress,
    onRestart(restartState) {
      swapRestartState(restartState);
      void updates.close("closed").then(() => location.reload());
    },
  });
  const pack = await updates.start();
  findAssetsWith((path) => updates.files?.urlOf(path));
  return { pack: { ...pack, hasHost: packed.hasHost }, updates, serverUrl: info.serverUrl };
}
