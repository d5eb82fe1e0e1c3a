import { readFileSync } from "node:fs";
import { InputError } from "../../core/js/input-error.js";
import type { Log } from "../../core/log.js";
import { CLIENT_SETTINGS_PATH, type Manifest, PROTOCOL_PATH } from "../../core/update/format.js";
import { tableFilesOf, walkGameFolder } from "../../game/folder.js";
import {
  createGame,
  type Game,
  isHostFile,
  isPlayerFile,
  isScript,
  protocolSources,
} from "../../game/game.js";
import { isClientMain } from "../../game/page.js";
import { clientSettings, SETTINGS_FILE } from "../../game/settings.js";
import { clientLuaProblems } from "../../game/syntax/client-lua.js";
import { stateTypesIn } from "../../protocol/state-renamings.js";
import { luaModule } from "../../vm/node.js";
import { luaSource } from "../../vm/source.js";
import { Vm } from "../../vm/vm.js";
import { pack, sha256 } from "./content.js";
import { assetPaths, nameProblems } from "./names.js";

export const HOST_SOURCE = /\.[cm]?[jt]sx?$/i;
const COMPILER_LIMITS = { runSeconds: 60, memoryBytes: 1024 * 1024 * 1024 };

export interface SourceFile {
  path: string;
  hash: string;
  size: number;
  read: () => Uint8Array;
}

/** A game that is fit to publish. It holds its files' hashes, and reads their bytes again when they are needed. */
export interface ScannedGame extends Omit<Game, "files"> {
  /** The files that a manifest lists, in its order. */
  released: SourceFile[];
  /** The text of each script among them, by its path. */
  scripts: Map<string, string>;
  hostFiles: SourceFile[];
  /** The TypeScript and JavaScript of `shared/`, if the host imports from that folder. */
  sharedHostFiles: SourceFile[];
  /** The messages that its scripts name as entities' states. */
  stateTypes: string[];
}

function fileOnDisk(onDisk: string, path: string, hash: string, size: number): SourceFile {
  function read(): Uint8Array {
    const bytes = readFileSync(onDisk);
    if (sha256(bytes) === hash) return bytes;
    throw new InputError(`${path} changed while it was being published. Run the command again.`);
  }
  return { path, hash, size, read };
}

function jsonFile(path: string, value: unknown): SourceFile {
  return fileInMemory(path, Buffer.from(JSON.stringify(value)));
}

function fileInMemory(path: string, bytes: Uint8Array): SourceFile {
  return { path, hash: sha256(bytes), size: bytes.length, read: () => bytes };
}

function compileProblems(vm: Vm, path: string, bytes: Uint8Array): string[] {
  try {
    vm.load(luaSource(bytes), `@${path}`);
    vm.api.lua_settop(vm.L, 0);
    return [];
  } catch (error) {
    const { message } = error as Error;
    // Lua shortens a long path, and names none for a binary chunk.
    return [message.startsWith(path) ? message : `${path}: ${message}`];
  }
}

export function readFiles(files: SourceFile[]): Map<string, Uint8Array> {
  return new Map(files.map(({ path, read }) => [path, read()]));
}

/** Includes the packed sizes, so that it equals a release's `file` lines to the byte and the manifest's deltas apply to it. */
export function packageManifest(released: SourceFile[]): Manifest {
  return { files: released.map(({ path, read }) => ({ path, ...pack(read()).content })), deltas: [] };
}

function refuse(problems: string[]): void {
  if (problems.length > 0) throw new InputError(`Nothing was written.\n${problems.join("\n")}`);
}

export function scanGame(folder: string, log: Log): ScannedGame {
  const vm = new Vm(luaModule(), COMPILER_LIMITS);
  const files: SourceFile[] = [];
  const problems: string[] = [];
  const scripts = new Map<string, string>();
  const stateTypes: string[] = [];
  walkGameFolder(folder, log, (path, bytes, onDisk) => {
    stateTypes.push(...stateTypesIn(path, bytes));
    files.push(fileOnDisk(onDisk, path, sha256(bytes), bytes.length));
    if (!isPlayerFile(path) || !isScript(path)) return;
    problems.push(...compileProblems(vm, path, bytes));
    scripts.set(path, new TextDecoder().decode(bytes));
  });
  const forPlayers = files.filter(({ path }) => isPlayerFile(path) && !isHostFile(path));
  problems.push(...nameProblems(forPlayers.map(({ path }) => path)));
  if (!forPlayers.some(({ path }) => isClientMain(path)))
    problems.push(`${folder} has no client/main.lua, so players could not start it.`);
  refuse(problems);

  const sources = protocolSources(files.map(({ path }) => path));
  const needed = [SETTINGS_FILE, ...tableFilesOf(folder)];
  const { settings, protocol, tables } = createGame(
    readFiles(files.filter(({ path }) => needed.includes(path) || sources.test(path))),
  );
  const clientTables = [...tables!].filter(([path]) => isPlayerFile(path));
  refuse(nameProblems(clientTables.map(([path]) => path)));
  refuse([...scripts].flatMap(([path, text]) => clientLuaProblems(settings, path, text)));
  const decomposedScripts = [...scripts.values()].filter((text) => text !== text.normalize());
  const released = forPlayers.flatMap((file) =>
    file.path.startsWith("assets/")
      ? assetPaths(file.path, decomposedScripts).map((path) => ({ ...file, path }))
      : [file],
  );
  released.push(
    ...clientTables.map(([path, bytes]) => fileInMemory(path, bytes)),
    jsonFile(PROTOCOL_PATH, protocol.schema),
    jsonFile(CLIENT_SETTINGS_PATH, clientSettings(settings)),
  );
  released.sort((first, second) => (first.path < second.path ? -1 : 1));
  const hostFiles = files.filter(({ path }) => isHostFile(path));
  const importsShared = hostFiles.some(
    ({ path, read }) => HOST_SOURCE.test(path) && Buffer.from(read()).includes("../shared/"),
  );
  const sharedHostFiles = files.filter(
    ({ path }) => importsShared && path.startsWith("shared/") && HOST_SOURCE.test(path),
  );
  return { settings, protocol, stateTypes, released, scripts, hostFiles, sharedHostFiles };
}
