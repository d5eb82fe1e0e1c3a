const PLAIN_PAGE = `<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>tidewire</title>
<link rel="icon" href="data:,">
<pre id="tidewire-output"></pre>`;

export const HOST_BUNDLE = "tidewire/host.js";
export const GAME_PACK = "tidewire/game.bin";
/** Built files that a page loads from `tidewire/`. */
export const PAGE_RUNTIME = ["page.js", "lua.wasm"];
/** Those, and the files that a page loads only if its game uses them. */
export const PAGE_FILES = [...PAGE_RUNTIME, "prediction.js", "tables.lua"];

export function isClientMain(path: string): boolean {
  return /^client\/main\.lua$/i.test(path);
}

/**
 * Appends our tags after the end of the game's HTML. Browsers still read them there, and we need not parse that
 * HTML.
 */
export function bootingPage(own: Uint8Array | undefined, tags = "", query = ""): Uint8Array {
  const boot = `\n<script type="module" src="tidewire/page.js${query}"></script>\n`;
  return Buffer.concat([own ?? Buffer.from(PLAIN_PAGE), Buffer.from(tags + boot)]);
}
