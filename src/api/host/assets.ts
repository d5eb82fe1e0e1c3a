/** Gives the address of a path that starts with `assets/`, if there is such a file. */
type FindAsset = (path: string) => string | undefined;

// A page's host is bundled with its own copy of this module, so the two copies share the function through a global.
const FINDER = Symbol.for("tidewire.findAsset");
const shared = globalThis as { [FINDER]?: FindAsset };

/** An address that fails to load, as a missing file's does. */
const MISSING_URL = "about:invalid";

export function findAssetsWith(find: FindAsset): void {
  shared[FINDER] = find;
}

/** Escapes a path for use in a URL. */
export function encodePath(path: string): string {
  return path.split("/").map(encodeURIComponent).join("/");
}

/**
 * The address of a file in `assets/`, as the running release has it. The path may name that folder too.
 * A whole address comes back as it is, so this fits three.js's `LoadingManager.setURLModifier`.
 */
export function assetUrl(path: string): string {
  if (/^(https?|blob|data):/i.test(path)) return path;
  const asset = `assets/${path.replace(/^(\.\/)?(assets\/)?/, "").normalize()}`;
  const find = shared[FINDER];
  // The host's bundle is in `tidewire/`.
  return find === undefined
    ? new URL(`../${encodePath(asset)}`, import.meta.url).href
    : (find(asset) ?? MISSING_URL);
}
