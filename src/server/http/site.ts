import { createHash, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { packGame } from "../../core/js/game-pack.js";
import { type Game, isScript, playerFiles } from "../../game/game.js";
import { bundleClientHost } from "../../game/host-bundle.js";
import { wholePack } from "../../game/pack.js";
import { bootingPage, GAME_PACK, HOST_BUNDLE, isClientMain, PAGE_FILES } from "../../game/page.js";
import { CLIENT_TABLES } from "../../services/tables/portable/compiled-table.js";
import { builtFile } from "../../vm/node.js";

function versionOf(files: Map<string, Uint8Array>): string {
  const hash = createHash("sha256");
  for (const [path, bytes] of files) if (path.startsWith("tidewire/")) hash.update(bytes);
  return hash.digest("hex").slice(0, 16);
}

/**
 * Returns the tag with which a page shows its errors in full. A page that has stopped compares the tag's revision
 * with the file's, and loads again when they differ.
 */
function addRevision(files: Map<string, Uint8Array>): string {
  const revision = randomUUID();
  files.set("tidewire/revision.txt", Buffer.from(revision));
  return `\n<meta name="tidewire-dev" content="${revision}">`;
}

/** Everything that the server's port serves, by path. A request can reach nothing else. */
export class Site {
  files = new Map<string, Uint8Array>();
  /** A hash of the files in `tidewire/`, which work only together. It is empty unless the process is in a cluster. */
  version = "";

  constructor(
    private readonly folder: string,
    private readonly options: { isShared: boolean; isDev: boolean },
  ) {}

  /** Builds a game's site, and returns the function that puts it in place of the present one. */
  async prepare(game: Game, changed: string[]): Promise<() => void> {
    const files = new Map<string, Uint8Array>();
    for (const [path, bytes] of playerFiles(game)) {
      if (!isScript(path) || path.startsWith("assets/")) files.set(path.replace(/^client\//, ""), bytes);
    }
    files.set("tidewire/protocol.json", Buffer.from(JSON.stringify(game.protocol.schema)));
    const tables = [...files.keys()].filter((path) => path.startsWith(CLIENT_TABLES));
    files.set("tidewire/tables.json", Buffer.from(JSON.stringify(tables)));

    const pack = wholePack(game);
    let version = "";
    if ([...pack.files.keys()].some(isClientMain)) {
      if (pack.hasHost) {
        const kept = changed.every((path) => isScript(path) || path.startsWith("proto/"))
          ? this.files.get(HOST_BUNDLE)
          : undefined;
        files.set(HOST_BUNDLE, kept ?? (await bundleClientHost(this.folder)));
      }
      files.set(GAME_PACK, Buffer.concat(packGame(pack)));
      for (const name of PAGE_FILES) {
        files.set(`tidewire/${name}`, this.files.get(`tidewire/${name}`) ?? readFileSync(builtFile(name)));
      }
      if (this.options.isShared) version = versionOf(files);
      const tags = this.options.isDev ? addRevision(files) : "";
      files.set("index.html", bootingPage(files.get("index.html"), tags, version && `?v=${version}`));
    }
    return () => void Object.assign(this, { files, version });
  }
}
