import type { GamePack } from "../../core/js/game-pack.js";
import type { Log } from "../../core/log.js";
import { showBanner } from "./banner.js";
import type { Installed, startInstalled } from "./installed.js";
import { download, fetchNow, preloadModule } from "./network.js";

export const isPackage = document.querySelector('meta[name="tidewire-package"]') !== null;

/** Resolves with nothing in a page from `serve`, so that such a page never downloads the updater. */
export async function startPackage(
  packed: GamePack,
  log: Log,
): Promise<(Installed & { hostUrl: URL | undefined }) | undefined> {
  if (!isPackage) return undefined;
  // The host is downloaded before the update, so that the game can start even if the network fails during the update.
  const [updaterUrl, hostUrl] = await Promise.all([
    preloadModule(new URL("updater.js", import.meta.url)),
    packed.hasHost ? preloadModule(new URL("host.js", import.meta.url)) : undefined,
  ]);
  const updater = (await import(updaterUrl.href)) as { startInstalled: typeof startInstalled };
  return { ...(await updater.startInstalled(packed, { log, showBanner, download, fetchNow })), hostUrl };
}
