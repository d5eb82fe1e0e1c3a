import { posix } from "node:path";
import { refuse } from "../place.js";
import { parseProto } from "./parse.js";
import type { Import, ProtoFile } from "./syntax.js";
import { wellKnownSource } from "./well-known.js";

/** Each file, with the files whose types it may use: itself, its imports and their public imports. */
export type Visibility = Map<ProtoFile, Set<ProtoFile>>;

/** Parses the game's .proto files in order of path, then the well-known ones that they import. */
export function readProtoFiles(game: ReadonlyMap<string, Uint8Array>): Visibility {
  const sources = [...game].filter(([path]) => path.startsWith("proto/") && /\.proto$/i.test(path));
  sources.sort(([a], [b]) => (a < b ? -1 : 1));
  const files = new Map(sources.map(([path, bytes]) => [path, parseProto(path, bytes)]));

  function wellKnown(path: string): ProtoFile | undefined {
    const source = files.has(path) ? undefined : wellKnownSource(path);
    if (source) files.set(path, Object.assign(parseProto(path, Buffer.from(source)), { wellKnown: true }));
    return files.get(path);
  }

  function find({ path, place }: Import): ProtoFile {
    const file =
      files.get(posix.join("proto", path)) ??
      files.get(posix.join(posix.dirname(place.path), path)) ??
      wellKnown(posix.normalize(path));
    if (file) return file;
    const name = posix.basename(path.replaceAll("\\", "/")).toLowerCase();
    const similar = sources.find(([other]) => posix.basename(other).toLowerCase() === name)?.[0];
    const advice = similar ? `write "${posix.relative("proto", similar)}"` : "put that file under proto/";
    refuse(place, `cannot find the import "${path}"; ${advice}`);
  }

  function reveal(visible: Set<ProtoFile>, imports: Import[]): Set<ProtoFile> {
    for (const file of imports.map(find)) {
      if (visible.has(file)) continue;
      visible.add(file);
      const passedOn = file.imports.filter((entry) => entry.public);
      reveal(visible, passedOn);
    }
    return visible;
  }

  const visibility: Visibility = new Map();
  // The loop also meets the well-known files that it adds on the way.
  for (const file of files.values()) visibility.set(file, reveal(new Set([file]), file.imports));
  return visibility;
}
