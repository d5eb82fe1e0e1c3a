import { readFileSync } from "node:fs";
import { packGame } from "../core/js/game-pack.js";
import { type Game, isScript, playerFiles } from "../game/game.js";
import { bundleClientHost } from "../game/host-bundle.js";
import { wholePack } from "../game/pack.js";
import { builtFile } from "../vm/node.js";

const BOOT_SCRIPT = '\n<script type="module" src="tidewire/page.js"></script>\n';

const PLAIN_PAGE = `<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>tidewire</title>
<link rel="icon" href="data:,">
<pre id="tidewire-output"></pre>`;

const HOST_BUNDLE = "tidewire/host.js";

/** Everything that the server's port serves, by path. A request can reach nothing else. */
export class Site {
  files = new Map<string, Uint8Array>();

  constructor(private readonly folder: string) {}

  /** Builds a game's site, and returns the function that puts it in place of the present one. */
  async prepare(game: Game, changed: string[]): Promise<() => void> {
    const files = new Map<string, Uint8Array>();
    for (const [path, bytes] of playerFiles(game)) {
      if (!isScript(path) || path.startsWith("assets/")) files.set(path.replace(/^client\//, ""), bytes);
    }
    files.set("tidewire/protocol.json", Buffer.from(JSON.stringify(game.protocol.schema)));

    const pack = wholePack(game);
    if ([...pack.files.keys()].some((path) => /^client\/main\.lua$/i.test(path))) {
      if (pack.hasHost) {
        const kept = changed.every((path) => isScript(path) || path.startsWith("proto/"))
          ? this.files.get(HOST_BUNDLE)
          : undefined;
        files.set(HOST_BUNDLE, kept ?? (await bundleClientHost(this.folder)));
      }
      files.set("tidewire/game.bin", Buffer.concat(packGame(pack)));
      for (const name of ["page.js", "lua.wasm"]) {
        files.set(`tidewire/${name}`, this.files.get(`tidewire/${name}`) ?? readFileSync(builtFile(name)));
      }
      // After the page's own end, where a browser still runs it, so that the game's HTML is never parsed here.
      files.set(
        "index.html",
        Buffer.concat([files.get("index.html") ?? Buffer.from(PLAIN_PAGE), Buffer.from(BOOT_SCRIPT)]),
      );
    }
    return () => void (this.files = files);
  }
}
