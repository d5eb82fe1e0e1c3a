import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  MANIFEST_PATH,
  PACKAGE_PATH,
  type Parsed,
  readManifest,
  readPackageInfo,
} from "../../src/core/update/format.js";
import { type Outcome, Updater } from "../../src/core/update/updater.js";
import { ReleaseFolder } from "../../src/tools/publish/release-folder.js";
import { publish } from "../../src/tools/publish/release.js";
import { scanGame } from "../../src/tools/publish/scan.js";
import { createUpdateHost } from "../../src/services/updates/devices/host.js";
import { nodeDevice } from "../../src/services/updates/devices/node-device.js";
import { ReleaseFiles } from "../../src/services/updates/devices/release-files.js";
import type { Project } from "./project.js";

export type Places = Pick<Project, "game" | "key" | "updates" | "installed" | "data">;

function valueOf<Value>(parsed: Parsed<Value>): Value {
  if (!parsed.ok) throw new Error(`A file of the package ${parsed.problem}`);
  return parsed.value;
}

export function release({ game, key, updates }: Places): void {
  const log = (): void => undefined;
  publish(new ReleaseFolder(game, { key: [key], out: updates, first: true }, log), scanGame(game, log), {});
}

/** All that a device does before `main.lua`, and its clean-up afterwards. */
export async function startDevice({ installed, data }: Places): Promise<ReleaseFiles> {
  const read = (path: string): Buffer => readFileSync(join(installed, path));
  const info = valueOf(readPackageInfo(read(PACKAGE_PATH).toString()));
  const manifest = valueOf(readManifest(read(MANIFEST_PATH).toString()));
  const device = nodeDevice(data, read);
  const updater = new Updater(createUpdateHost(device, info.updatesUrl!), { info, manifest });
  const { version, problem } = await new Promise<Outcome<Uint8Array>>((resolve) => updater.start(resolve));
  if (version === undefined || problem !== undefined)
    throw new Error(`The device did not update: ${problem}`);
  const files = await ReleaseFiles.open(device, version);
  await new Promise<void>((resolve) => updater.started(resolve));
  await new Promise<void>((resolve) => updater.close("closed", resolve));
  return files;
}
