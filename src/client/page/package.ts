import type { GamePack } from "../../core/js/game-pack.js";
import type { Log } from "../../core/log.js";
import type { Installed, startInstalled } from "./installed.js";

export const isPackage = document.querySelector('meta[name="tidewire-package"]') !== null;

/** Resolves with nothing in a page from `serve`, so that such a page never downloads the updater. */
export async function startPackage(packed: GamePack, log: Log): Promise<Installed | undefined> {
  if (!isPackage) return undefined;
  const updater = (await import(new URL("updater.js", import.meta.url).href)) as {
    startInstalled: typeof startInstalled;
  };
  return updater.startInstalled(packed, log);
}
