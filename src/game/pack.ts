import { createHash } from "node:crypto";
import { packGame, type GamePack } from "../core/js/game-pack.js";
import { CLIENT_TABLES } from "../services/tables/portable/compiled-table.js";
import { changedPaths, type Game, isScript, playerFiles } from "./game.js";
import { CLIENT_HOST } from "./host-bundle.js";
import { clientSettings } from "./settings.js";

/** Assets that scripts are likely to read, and that are small enough to make every player wait for. */
const DATA_ASSET = /^assets\/.*\.(json|csv|tsv|txt|lua|xml|ya?ml|ini|toml)$/i;
const LARGEST_PACKED_ASSET = 1024 * 1024;

const BYTE_ORDER_MARKS = [
  [0xef, 0xbb, 0xbf],
  [0xfe, 0xff],
  [0xff, 0xfe],
];

export function isPacked(path: string, bytes: Uint8Array): boolean {
  if (!path.startsWith("assets/")) return isScript(path) || path.startsWith(CLIENT_TABLES);
  // A page reads other assets with a synchronous request, which would decode these as text and lose bytes.
  if (BYTE_ORDER_MARKS.some((mark) => mark.every((byte, at) => bytes[at] === byte))) return true;
  return DATA_ASSET.test(path) && bytes.length <= LARGEST_PACKED_ASSET;
}

const packs = new WeakMap<Game, GamePack>();

export function wholePack(game: Game): GamePack {
  const known = packs.get(game);
  if (known !== undefined) return known;
  const files = [...playerFiles(game)].filter(([path, bytes]) => isPacked(path, bytes));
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

/** The changes that bring a client from one version of the game to the next. */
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
