import type { Schema } from "../../core/codec/schema.js";
import { InputError } from "../../core/js/input-error.js";
import { type ManifestFile, PROTOCOL_PATH, writeManifest } from "../../core/update/format.js";
import { breakingChanges } from "../../protocol/compatibility.js";
import { formatBytes } from "../../core/update/size.js";
import { SETTINGS_FILE } from "../../game/settings.js";
import { hashOfFiles } from "./content.js";
import {
  allowedReleases,
  haveSameFiles,
  type History,
  type PastRelease,
  recentReleases,
  wasUndone,
} from "./history.js";
import { describePackageChanges, packageOnlyHashes } from "./package-changes.js";
import { addFileDeltas, addManifestDeltas } from "./release-deltas.js";
import type { ReleaseFolder } from "./release-folder.js";
import { describeRelease, describeAudience, describeNewFeatures } from "./summary.js";
import { setLeastRelease } from "./settings-file.js";
import { libraryFeatures, usedFeatures } from "./library/features.js";
import { HOST_SOURCE, type ScannedGame } from "./scan.js";

// Each action returns what to tell the user.

/** How many releases a new one has deltas from. Each adds up to two lines to the pointer, which every start fetches. */
const DELTA_BASES = 5;

/** Which devices get a release. */
export interface Audience {
  rollout?: number;
  leastHost?: number;
  required?: boolean;
  /** Also for packages whose library lacks something that the scripts mention. */
  anyLibrary?: boolean;
}

interface ReleaseSource {
  schema: Schema;
  stateTypes?: string[];
  leastHost: number;
  features: string[] | undefined;
  /** Writes the files into the folder. `known` has the files of the previous release, by hash. */
  store: (known: ReadonlyMap<string, ManifestFile>) => ManifestFile[];
}

function checkRollout(rollout: number, isRequired: boolean): void {
  if (isRequired && rollout < 100)
    throw new InputError(
      `A required release is for every device, so it cannot have a rollout of ${rollout}%. Pass --rollout 100.`,
    );
}

function readSchema({ objects }: ReleaseFolder, { protocol }: PastRelease): Schema {
  return JSON.parse(new TextDecoder().decode(objects.read(protocol))) as Schema;
}

function checkProtocol(folder: ReleaseFolder, { schema, stateTypes = [] }: ReleaseSource): void {
  const oldestFirst = allowedReleases(folder.history).toReversed();
  const problems = new Map<string, number>();
  for (const release of new Map(oldestFirst.map((past) => [past.protocol.hash, past])).values()) {
    const states = [...stateTypes, ...(release.stateTypes ?? [])];
    for (const problem of breakingChanges(readSchema(folder, release), schema, states))
      problems.set(problem, release.order);
  }
  if (problems.size === 0) return;
  const list = [...problems].map(([problem, order]) => `\n${problem} (against release ${order})`).join("");
  throw new InputError(
    `Nothing was written: the protocol breaks releases that players may still run. Undo that, or pass --required to make them update first.${list}`,
  );
}

/**
 * A device that cannot reach the update server never learns that a release is required, and a package from the first
 * released version plays on even when it knows. Only the game's server can stop those.
 */
function requireOnServer({ game, history: { required }, settings, log }: ReleaseFolder): string {
  if (settings.leastRelease >= required) return "";
  const setting = `"leastRelease" to ${required} in ${SETTINGS_FILE}`;
  try {
    setLeastRelease(game, required);
  } catch (error) {
    log(
      "warn",
      `Set ${setting}, so that the server refuses older games. That failed here: ${(error as Error).message}`,
    );
    return "";
  }
  return `\nSet ${setting}. Commit it and restart the server after the upload, so that it refuses older games.`;
}

function addRelease(folder: ReleaseFolder, source: ReleaseSource, audience: Audience): string {
  const { history, objects } = folder;
  const { rollout = 100, leastHost = source.leastHost, required = false } = audience;
  checkRollout(rollout, required);
  if (!required) checkProtocol(folder, source);

  const bases = recentReleases(history, DELTA_BASES).map((release) => ({
    release,
    manifest: objects.readManifest(release.manifest),
  }));
  const files = source.store(new Map(bases.at(0)?.manifest.files.map((file) => [file.hash, file])));
  const manifest = {
    files,
    deltas: addFileDeltas(
      objects,
      files,
      bases.map((base) => base.manifest),
    ),
  };
  const stored = objects.add(Buffer.from(writeManifest(manifest)));
  const { hash, size, packedSize } = files.find(({ path }) => path === PROTOCOL_PATH)!;
  const release: PastRelease = {
    order: Math.max(Date.now(), (history.releases.at(0)?.order ?? 0) + 1),
    leastHost,
    rollout,
    manifest: stored,
    protocol: { hash, size, packedSize },
    deltas: addManifestDeltas(
      objects,
      stored,
      bases.map((base) => base.release.manifest),
    ),
    isPruned: false,
    filesHash: hashOfFiles(files),
    stateTypes: source.stateTypes,
    features: audience.anyLibrary === true ? undefined : source.features,
  };
  history.releases.unshift(release);
  if (required) history.required = release.order;
  const pointerBytes = folder.commit();
  const summary = describeRelease({ release, manifest }, bases, pointerBytes);
  return `Published ${describeAudience(history)}\n${summary}${required ? requireOnServer(folder) : ""}`;
}

function featuresOf(game: ScannedGame): Map<string, string> {
  const { scripts, hostFiles, sharedHostFiles, protocol, settings } = game;
  const hostSources = [...hostFiles, ...sharedHostFiles]
    .filter(({ path }) => HOST_SOURCE.test(path))
    .map(({ read }) => new TextDecoder().decode(read()));
  const hasTables = Object.values(settings.tables).some(({ clients }) => clients);
  return usedFeatures({ scripts, hostSources, schema: protocol.schema, hasTables }, libraryFeatures());
}

export function publish(folder: ReleaseFolder, game: ScannedGame, audience: Audience): string {
  const { objects } = folder;
  const store: ReleaseSource["store"] = (known) =>
    game.released.map(({ path, hash, read }) => {
      const stored = known.get(hash);
      return { ...(stored !== undefined && objects.has(stored) ? stored : objects.add(read())), path };
    });
  const { history } = folder;
  const features = featuresOf(game);
  const before = history.packageOnly;
  history.packageOnly = packageOnlyHashes(game);
  const source = {
    schema: game.protocol.schema,
    stateTypes: game.stateTypes.length === 0 ? undefined : [...new Set(game.stateTypes)],
    leastHost: game.settings.hostVersion,
    features: features.size === 0 ? undefined : [...features.keys()],
    store,
  };
  const summary = addRelease(folder, source, audience);
  return (
    summary + describeNewFeatures(history, features) + describePackageChanges(before, history.packageOnly)
  );
}

const dated = ({ order }: PastRelease): string => `${order}, of ${new Date(order).toISOString()}`;

/** Why `previous` must not stand for this release, if there is a reason to think that it is bad. */
function doubtAbout(history: History, release: PastRelease): string | undefined {
  if (wasUndone(history, release)) return "was rolled back itself";
  return release.rollout === 0 ? "is paused" : undefined;
}

function findRelease(history: History, name: string): PastRelease {
  const { releases } = history;
  function refuse(reason: string): never {
    const list = releases
      .filter(({ isPruned }) => !isPruned)
      .map((release) => {
        const doubt = doubtAbout(history, release);
        return `\n${dated(release)}${doubt === undefined ? "" : `, which ${doubt}`}`;
      });
    throw new InputError(`--rollback ${name}: ${reason}. The folder has these:${list.join("")}`);
  }
  const found =
    name === "previous"
      ? (releases.slice(1).find((release) => !haveSameFiles(release, releases[0])) ?? releases.at(1))
      : releases.find(({ order }) => String(order) === name);
  if (found === undefined) refuse("there is no such release");
  if (found.isPruned) refuse("that release was pruned");
  const doubt = name === "previous" ? doubtAbout(history, found) : undefined;
  if (doubt !== undefined)
    refuse(`that is release ${found.order}, which ${doubt}. Name the release that you want by its number`);
  return found;
}

export function rollBack(folder: ReleaseFolder, name: string, audience: Audience): string {
  const old = findRelease(folder.history, name);
  const { files } = folder.objects.readManifest(old.manifest);
  // No device could finish a release that lacks a file.
  for (const file of files) folder.objects.read(file);
  const { leastHost, features, stateTypes } = old;
  const source = { schema: readSchema(folder, old), stateTypes, leastHost, features, store: () => files };
  return `${addRelease(folder, source, audience)}\nIt has the files of release ${dated(old)}.`;
}

export function amend(folder: ReleaseFolder, audience: Audience): string {
  const { history } = folder;
  const [newest] = history.releases;
  newest.rollout = audience.rollout ?? newest.rollout;
  newest.leastHost = audience.leastHost ?? newest.leastHost;
  if (audience.anyLibrary === true) newest.features = undefined;
  if (audience.required === true) history.required = newest.order;
  checkRollout(newest.rollout, history.required === newest.order);
  folder.commit();
  return `Signed ${describeAudience(history)}${audience.required === true ? requireOnServer(folder) : ""}`;
}

export function prune(folder: ReleaseFolder, count: number): string {
  const { history, objects } = folder;
  const kept = recentReleases(history, count);
  const needed = new Set(allowedReleases(history).map(({ protocol }) => protocol.hash));
  for (const release of kept) {
    const { files, deltas } = objects.readManifest(release.manifest);
    for (const { hash } of [release.manifest, ...release.deltas, ...files, ...deltas]) needed.add(hash);
  }
  history.releases = history.releases.map((release) =>
    kept.includes(release) ? release : { ...release, deltas: [], isPruned: true },
  );
  folder.commit();
  const freed = formatBytes(objects.keepOnly(needed));
  const risk =
    count === 1 ? " If the newest does not start, a new player has no release to fall back on." : "";
  return `Deleted ${freed}. Releases kept: ${kept.map(({ order }) => order).join(", ")}.${risk}`;
}
