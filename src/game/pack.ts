import { createHash } from "node:crypto";
import { packGame, type GamePack } from "../core/js/game-pack.js";
import { changedPaths, type Game, isScript, playerFiles } from "./game.js";
import { CLIENT_HOST } from "./host-bundle.js";
import { clientSettings } from "./settings.js";

/** Assets that scripts are likely to read, and that are small enough to make every player wait for. */
const DATA_ASSET = /^assets\/.*\.(json|csv|tsv|txt|lua|xml|ya?ml|ini|toml)$/i;
const LARGEST_PACKED_ASSET = 1024 * 1024;

export function isPacked(path: string, size: number): boolean {
  return path.startsWith("assets/") ? DATA_ASSET.test(path) && size <= LARGEST_PACKED_ASSET : isScript(path);
}

const packs = new WeakMap<Game, GamePack>();

export function wholePack(game: Game): GamePack {
  const known = packs.get(game);
  if (known !== undefined) return known;
  const files = [...playerFiles(game)].filter(([path, bytes]) => isPacked(path, bytes.length));
  const pack: GamePack = {
    version: "",
    settings: clientSettings(game.settings),
    hasHost: game.files.has(CLIENT_HOST),
    schema: game.protocol.schema,
    files: new Map(files),
  };
  pack.version = packGame(pack)
    .reduce((hash, part) => hash.update(part), createHash("sha256"))
    .digest("base64url");
  packs.set(game, pack);
  return pack;
}

/** What a client of one version needs to have the next. */
export function editPack(before: Game, after: Game): GamePack {
  const pack = wholePack(after);
  const changed = changedPaths(wholePack(before).files, pack.files);
  return {
    ...pack,
    schema: before.protocol === after.protocol ? undefined : pack.schema,
    files: new Map(changed.flatMap((path) => (pack.files.has(path) ? [[path, pack.files.get(path)!]] : []))),
    removed: changed.filter((path) => !pack.files.has(path)),
  };
}
