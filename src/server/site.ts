import { readFileSync } from "node:fs";
import { packGame } from "../core/js/game-pack.js";
import { type Game, isScript, playerFiles } from "../game/game.js";
import { bundleClientHost, CLIENT_HOST } from "../game/host-bundle.js";
import { clientSettings } from "../game/settings.js";
import { builtFile } from "../vm/node.js";

const BOOT_SCRIPT = '\n<script type="module" src="tidewire/page.js"></script>\n';

const PLAIN_PAGE = `<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>tidewire</title>
<link rel="icon" href="data:,">
<pre id="tidewire-output"></pre>`;

/** Everything that the server's port serves, by path. A request can reach nothing else. */
export async function buildSite(game: Game, folder: string): Promise<Map<string, Uint8Array>> {
  const files = [...playerFiles(game)];
  const site = new Map<string, Uint8Array>();
  const schema = game.protocol.schema;
  for (const [path, bytes] of files) {
    if (!isScript(path) || path.startsWith("assets/")) site.set(path.replace(/^client\//, ""), bytes);
  }
  site.set("tidewire/protocol.json", Buffer.from(JSON.stringify(schema)));

  const scripts = new Map(files.filter(([path]) => isScript(path) && !path.startsWith("assets/")));
  if (![...scripts.keys()].some((path) => /^client\/main\.lua$/i.test(path))) return site;

  const hasHost = game.files.has(CLIENT_HOST);
  if (hasHost) site.set("tidewire/host.js", await bundleClientHost(folder));
  site.set(
    "tidewire/game.bin",
    Buffer.concat(packGame({ schema, settings: clientSettings(game.settings), hasHost, scripts })),
  );
  for (const name of ["page.js", "lua.wasm"]) site.set(`tidewire/${name}`, readFileSync(builtFile(name)));
  // After the page's own end, where a browser still runs it, so that the game's HTML is never parsed here.
  site.set(
    "index.html",
    Buffer.concat([site.get("index.html") ?? Buffer.from(PLAIN_PAGE), Buffer.from(BOOT_SCRIPT)]),
  );
  return site;
}
