// What lua/standalone/ needs besides src/core/native.ts. It is separate, so that the library for an engine's own RPCs stays small.

import { GameClient, type GameClientOptions, type GameScript, type ReadEdit } from "./game-client.js";
import { Installation, type InstallationOptions } from "../../services/updates/portable/installation.js";
import { type Edit, Snapshot } from "../../core/client/snapshot.js";
import type { Releases } from "../../services/updates/portable/script-updates.js";
import type { ByteTools } from "../../core/codec/adapter.js";
import { Protocol } from "../../core/codec/protocol.js";
import { LinkContext } from "../../core/link/context.js";
import type { ClientManager } from "../../core/rpc/client-manager.js";
import type { Scheduler } from "../../core/time/scheduler.js";
import type { UpdateHost } from "../../core/update/host.js";

export {
  CLIENT_SETTINGS_PATH,
  MANIFEST_PATH,
  PACKAGE_PATH,
  PROTOCOL_PATH,
  readManifest,
  readPackageInfo,
} from "../../core/update/format.js";

export function createSnapshot({ files, schema }: Edit<string>): Snapshot<string> {
  return new Snapshot(files, new Protocol(schema!), "client");
}

export function createLinkContext(scheduler: Scheduler, tools: ByteTools<string>): LinkContext<string> {
  return new LinkContext(scheduler, tools);
}

export function createInstallation(
  host: UpdateHost<string>,
  options: InstallationOptions<string, Edit<string>>,
): Installation<string, Edit<string>> {
  return new Installation(host, options);
}

export function createGameClient<Value>(
  script: GameScript<Value, string>,
  manager: ClientManager<Value, string, number>,
  releases: Releases<string>,
  readEdit: ReadEdit<string>,
  options: GameClientOptions<string>,
): GameClient<Value, string> {
  return new GameClient(script, manager, releases, readEdit, options);
}
