import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { generateReleaseKey } from "../../src/tools/publish/keygen.js";
import { writeOutputFolder } from "../../src/tools/publish/output-folder.js";
import { packageFiles } from "../../src/tools/publish/package.js";
import { itemTable, largeScript, model, png, smallScript } from "./content.js";

export const SCRIPT = "client/combat.lua";
export const MODEL = "assets/models/terrain.bin";
export const TEXTURE = "assets/textures/ground.png";

const PROTO = `syntax = "proto3"; message Move { float x = 1; } message Packet { oneof payload { Move move = 1; } }`;

/** A quarter each of scripts and tables, and half small pictures. */
function ordinaryFile(index: number): [string, string | Uint8Array] {
  const group = `group_${Math.floor(index / 100)}`;
  if (index % 4 === 0) return [`client/${group}/module_${index}.lua`, smallScript(index / 4)];
  if (index % 4 === 1) return [`assets/data/${group}/items_${index}.json`, itemTable(index)];
  return [`assets/icons/${group}/icon_${index}.png`, png(24, index)];
}

/** A game, its key, its releases, its package and one device's store, in a temporary folder. */
export class Project {
  readonly root = mkdtempSync(join(tmpdir(), "tidewire-bench-"));
  readonly game = join(this.root, "game");
  readonly key = join(this.root, "key");
  readonly updates = join(this.root, "updates");
  readonly installed = join(this.root, "package");
  readonly data = join(this.root, "data");

  fill(count: number): void {
    const special = {
      "proto/game.proto": PROTO,
      "client/main.lua": "Modules = {}",
      [SCRIPT]: largeScript(0),
      [MODEL]: model(false),
      [TEXTURE]: png(512, 0),
    };
    for (const [path, content] of Object.entries(special)) this.write(path, content);
    for (let index = Object.keys(special).length; index < count; index++) this.write(...ordinaryFile(index));
    generateReleaseKey(this.game, this.key);
  }

  write(path: string, content: string | Uint8Array): void {
    mkdirSync(dirname(join(this.game, path)), { recursive: true });
    writeFileSync(join(this.game, path), content);
  }

  async build(updatesUrl: string): Promise<void> {
    writeOutputFolder(this.installed, await packageFiles(this.game, { updatesUrl }, () => undefined));
  }

  remove(): void {
    rmSync(this.root, { recursive: true, force: true });
  }
}
