// The entry of `updater.js`, which only a built package's page loads.

import { byteTools } from "../../core/js/bytes.js";
import type { GamePack } from "../../core/js/game-pack.js";
import type { Log } from "../../core/log.js";
import {
  CLIENT_SETTINGS_PATH,
  MANIFEST_PATH,
  PACKAGE_PATH,
  type Parsed,
  PROTOCOL_PATH,
  readManifest,
  readPackageInfo,
} from "../../core/update/format.js";
import { encodePath, findAssetsWith } from "../../api/host/assets.js";
import { browserDevice } from "../../services/updates/devices/browser-device.js";
import { type RestartState, Updates } from "../updates.js";
import type { showBanner } from "./banner.js";
import type { download, fetchNow } from "./network.js";

export interface Installed {
  /** The release to run, or the package. */
  pack: GamePack;
  updates: Updates;
  serverUrl: string | undefined;
  gameId: string;
}

/** `page.js` passes these to this bundle, so that the two share one banner. */
export interface PageTools {
  log: Log;
  showBanner: typeof showBanner;
  download: typeof download;
  fetchNow: typeof fetchNow;
}

const root = new URL("..", import.meta.url);
const urlOf = (path: string): string => new URL(encodePath(path), root).href;

/** For a file that the game can start without, such as the old version of an asset that a delta applies to. */
async function downloadOnce(path: string): Promise<Uint8Array | undefined> {
  const response = await fetch(urlOf(path), { cache: "no-cache" });
  return response.ok ? new Uint8Array(await response.arrayBuffer()) : undefined;
}

function parse<Value>(path: string, bytes: Uint8Array, read: (text: string) => Parsed<Value>): Value {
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
export async function startInstalled(packed: GamePack, page: PageTools): Promise<Installed> {
  const downloadBytes = async (path: string): Promise<Uint8Array> =>
    new Uint8Array(await (await page.download(urlOf(path), "no-cache")).arrayBuffer());
  const [description, manifest] = await Promise.all([PACKAGE_PATH, MANIFEST_PATH].map(downloadBytes));
  const info = parse(PACKAGE_PATH, description, readPackageInfo);
  // With these three, the package's version starts without another request.
  const inMemory = new Map(packed.files)
    .set(MANIFEST_PATH, manifest)
    .set(PROTOCOL_PATH, byteTools.fromText(JSON.stringify(packed.schema)))
    .set(CLIENT_SETTINGS_PATH, byteTools.fromText(JSON.stringify(packed.settings)));
  const read = async (path: string): Promise<Uint8Array | undefined> =>
    inMemory.get(path) ?? downloadOnce(path);

  /** While the game waits to try again, the newer package that it needs may be uploaded. */
  async function reloadIfReplaced(): Promise<void> {
    const latest = await downloadOnce(PACKAGE_PATH).catch(() => undefined);
    const parsed = latest && readPackageInfo(byteTools.toText(latest));
    if (parsed?.ok === true && parsed.value.order > info.order) location.reload();
  }

  async function restart(restartState: RestartState): Promise<void> {
    swapRestartState(restartState);
    await updates.close("closed");
    // A reload without a network would end on the browser's own error page.
    await downloadBytes(PACKAGE_PATH).catch(() => undefined);
    location.reload();
  }

  const updates: Updates = new Updates({
    device: browserDevice({
      name: `${info.game} ${root.pathname}`,
      urlOf,
      read,
      packed: packed.files,
      fetchNow: page.fetchNow,
    }),
    info: { ...info, updatesUrl: info.updatesUrl && new URL(info.updatesUrl, root).href },
    manifest: parse(MANIFEST_PATH, manifest, readManifest),
    restartState: swapRestartState(undefined),
    log: page.log,
    hasPlayer: true,
    show: page.showBanner,
    onWaiting: () => void reloadIfReplaced(),
    onRestart: (restartState) => void restart(restartState),
  });
  const pack = await updates.start();
  findAssetsWith((path) => updates.files?.urlOf(path));
  return {
    pack: { ...pack, hasHost: packed.hasHost },
    updates,
    serverUrl: info.serverUrl,
    gameId: info.game,
  };
}
