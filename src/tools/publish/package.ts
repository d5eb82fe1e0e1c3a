import { readFileSync } from "node:fs";
import { packGame } from "../../core/js/game-pack.js";
import { InputError } from "../../core/js/input-error.js";
import type { Log } from "../../core/log.js";
import { MANIFEST_PATH, PACKAGE_PATH, writeManifest, writePackageInfo } from "../../core/update/format.js";
import { bundleClientHost, CLIENT_HOST } from "../../game/host-bundle.js";
import { isPacked, wholePack } from "../../game/pack.js";
import { bootingPage, GAME_PACK, HOST_BUNDLE, PAGE_FILES } from "../../game/page.js";
import type { Settings } from "../../game/settings.js";
import { builtFile } from "../../vm/node.js";
import { sha256 } from "./content.js";
import { libraryFeatures } from "./library/features.js";
import { nameProblems } from "./names.js";
import type { OutputFile } from "./output-folder.js";
import { packageManifest, readFiles, type SourceFile, type ScannedGame, scanGame } from "./scan.js";

export interface Addresses extends Pick<Settings, "serverUrl" | "updatesUrl"> {
  /** Lets a native package join another machine without TLS. */
  allowCleartext?: boolean;
}

/** The files of a package that a manifest's hashes or `game.bin`'s sizes describe. */
export const HASHED_FILES = ["/tidewire/**", "/client/**", "/shared/**", "/assets/**"];

const PACKAGE_TAG = `\n<meta name="tidewire-package" content="${PACKAGE_PATH}">`;
const OWN_PAGE = "client/index.html";
/** lua/standalone/streams.lua has the same rule, for the addresses that a client gets as it runs. */
const IS_SAFE_FOR_TOKENS = /^(tls:|wss:|\w+:\/\/(localhost|127\.\d+\.\d+\.\d+|\[::1\])(:\d+)?([/?]|$))/;

function describePackage(settings: Settings & Addresses, manifest: Uint8Array, log: Log): Uint8Array {
  const { gameId = "", releaseKeys = [], hostVersion, serverUrl, updatesUrl } = settings;
  if (releaseKeys.length === 0 || gameId === "")
    log(
      "warn",
      "This package will never take an update: it needs the key and id that `tidewire keygen` writes.",
    );
  else if (updatesUrl === undefined)
    log("warn", 'This package will look for no updates: set "updatesUrl", or pass --updates-url.');
  return Buffer.from(
    writePackageInfo({
      game: gameId,
      order: Date.now(),
      hostVersion,
      manifest: sha256(manifest),
      keys: releaseKeys,
      features: libraryFeatures(),
      serverUrl,
      allowsCleartext: settings.allowCleartext,
      updatesUrl: updatesUrl?.replace(/\/?$/, "/"),
    }),
  );
}

/** The released files, with the manifest and the description by which an updater knows them. */
function describedFiles(
  { settings, released }: ScannedGame,
  addresses: Addresses,
  log: Log,
): Map<string, OutputFile> {
  const manifest = Buffer.from(writeManifest(packageManifest(released)));
  return new Map<string, OutputFile>(released.map(({ path, read }) => [path, read]))
    .set(MANIFEST_PATH, manifest)
    .set(PACKAGE_PATH, describePackage({ ...settings, ...addresses }, manifest, log));
}

/** Puts the page's files at the package's root, as `serve` does. TypeScript is left out, being in the host's bundle. */
function addPageFiles(files: Map<string, OutputFile>, hostFiles: SourceFile[]): void {
  const problems: string[] = [];
  // An asset that is published in both Unicode forms is one file, and no clash.
  const paths = [...new Set([...files.keys()].map((path) => path.normalize()))];
  for (const { path, read } of hostFiles) {
    if (path === OWN_PAGE || /\.[cm]?tsx?$/i.test(path)) continue;
    const placed = path.slice("client/".length);
    if (files.has(placed)) problems.push(`${path} would be written over the package's ${placed}. Rename it.`);
    files.set(placed, read);
    paths.push(placed);
  }
  problems.push(...nameProblems(paths));
  if (problems.length > 0) throw new InputError(`Nothing was written.\n${problems.join("\n")}`);
}

/** The files of `tidewire build`, by path. */
export async function packageFiles(
  folder: string,
  addresses: Addresses,
  log: Log,
): Promise<Map<string, OutputFile>> {
  const game = scanGame(folder, log);
  const { settings, protocol, released, hostFiles } = game;
  const files = describedFiles(game, addresses, log);

  const host = hostFiles.filter(({ path }) => path === CLIENT_HOST);
  if (host.length > 0) files.set(HOST_BUNDLE, await bundleClientHost(folder));
  const packed = readFiles([...host, ...released.filter(({ path, read }) => isPacked(path, read()))]);
  files.set(GAME_PACK, Buffer.concat(packGame(wholePack({ files: packed, settings, protocol }))));
  for (const name of [...PAGE_FILES, "updater.js"])
    files.set(`tidewire/${name}`, readFileSync(builtFile(name)));
  files.set("index.html", bootingPage(hostFiles.find(({ path }) => path === OWN_PAGE)?.read(), PACKAGE_TAG));
  addPageFiles(files, hostFiles);
  return files;
}

/** The files of `tidewire build --target native`, by path. */
export function nativePackageFiles(
  game: ScannedGame,
  addresses: Addresses,
  log: Log,
): Map<string, OutputFile> {
  const { updatesUrl } = { ...game.settings, ...addresses };
  // The setting serverUrl is for pages. Its WebSocket would be of no use to a host that has only TCP.
  const { serverUrl = "" } = addresses;
  if (!/^((tcp|tls):\/\/[^\s/@?#]+:\d+\/?|wss?:\/\/[^\s/?#][^\s#]*)$/.test(serverUrl)) {
    throw new InputError(
      "A native package needs --server-url tcp://host:port or tls://host:port, with the server's --tcp-port. " +
        "For an engine that has WebSockets, it can be ws://host or wss://host.",
    );
  }
  if (!IS_SAFE_FOR_TOKENS.test(serverUrl) && addresses.allowCleartext !== true) {
    const secure = serverUrl.startsWith("ws:") ? "wss://" : "tls://";
    throw new InputError(
      `On the way to ${serverUrl}, others could read a player's token. Use ${secure}, or pass --allow-cleartext.`,
    );
  }
  if (updatesUrl !== undefined && !/^https?:/.test(updatesUrl))
    throw new InputError(
      `A native package has no page for ${updatesUrl} to start from. Pass a whole --updates-url.`,
    );
  return describedFiles(game, addresses, log)
    .set("tidewire/client.lua", readFileSync(builtFile("client.lua")))
    .set("tidewire/luasocket.lua", readFileSync(builtFile("luasocket.lua")));
}
